#include "cli/common/op.h"

#include <inttypes.h>

#include "cli/common/terminal.h"

struct op_title op_title(const struct tape_op *op)
{
    static const char *const nouns[] = {
        [TAPE_OP_ALLOC] = "an allocation", [TAPE_OP_FREE] = "a free",
        [TAPE_OP_COPY] = "a copy",         [TAPE_OP_SET] = "a set",
        [TAPE_OP_SWEEP] = "a sweep",       [TAPE_OP_HOST_WRITE] = "a write by the host",
        [TAPE_OP_GAP] = "a gap",           [TAPE_OP_COLLECTIVE] = "a collective",
    };
    struct op_title title;
    if (op->type == TAPE_OP_LAUNCH)
        snprintf(title.text, sizeof title.text, "launch %s", text_count(op->launch.number).text);
    else
        snprintf(title.text, sizeof title.text, "%s (operation %s)", nouns[op->type],
                 text_count(op->id).text);
    return title;
}

struct op_title window_title(struct launch_window window)
{
    struct op_title title;
    if (window.first >= window.last)
        snprintf(title.text, sizeof title.text, "launch %s", text_count(window.last).text);
    else
        snprintf(title.text, sizeof title.text, "launches %.24s to %.24s",
                 text_count(window.first).text, text_count(window.last).text);
    return title;
}

struct op_title window_flag(struct launch_window window)
{
    struct op_title flag;
    if (!window.first || window.first >= window.last)
        snprintf(flag.text, sizeof flag.text, "%" PRIu64, window.last);
    else
        snprintf(flag.text, sizeof flag.text, "%" PRIu64 "-%" PRIu64, window.first, window.last);
    return flag;
}

static void print_dimensions(uint64_t x, uint64_t y, uint64_t z)
{
    if (y <= 1 && z <= 1)
        printf("%" PRIu64, x);
    else
        printf("(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", x, MAX(y, 1), MAX(z, 1));
}

static void print_shape(const struct tape_shape *shape)
{
    fputs(shape->grid_in_threads ? "global " : "<<<", stdout);
    print_dimensions(shape->grid[0], shape->grid[1], shape->grid[2]);
    if (shape->block[0]) {
        fputs(shape->grid_in_threads ? " local " : ", ", stdout);
        print_dimensions(shape->block[0], shape->block[1], shape->block[2]);
    }
    if (shape->shared_bytes)
        printf(", %" PRIu64, shape->shared_bytes);
    fputs(shape->grid_in_threads ? "" : ">>>", stdout);
}

static void print_place(uint32_t allocation, uint64_t offset)
{
    if (!allocation)
        fputs("the host", stdout);
    else
        printf("allocation %" PRIu32, allocation);
    if (allocation && offset)
        printf(" + 0x%" PRIx64, offset);
}

static uint64_t extent_bytes(struct tape_extent extent)
{
    return extent.width * extent.height * extent.depth;
}

static void print_changed_allocations(const struct tape_op *op)
{
    uint32_t previous = 0, listed = 0;
    for (uint32_t i = 0; i < op->scan_count && listed <= 4; i++) {
        if (!op->scans[i].changed_chunks || op->scans[i].allocation == previous)
            continue;
        previous = op->scans[i].allocation;
        fputs(listed ? ", " : " in ", stdout);
        if (listed++ < 4)
            print_place(previous, op->scans[i].changed.begin);
        else
            fputs("and more", stdout);
    }
}

static void print_sweep(const struct tape_op *op)
{
    static const char *const reasons[] = {
        [TAPE_SWEEP_ROUTINE] = "unexplained write",
        [TAPE_SWEEP_SETTLE] = "overlapped write",
        [TAPE_SWEEP_RESUME] = "write during the gap",
    };
    fputs(reasons[MIN(op->sweep.reason, TAPE_SWEEP_RESUME)], stdout);
    print_changed_allocations(op);
    struct launch_window window = {op->sweep.first_launch, op->sweep.last_launch};
    if (window.first && window.first <= window.last)
        printf(", during %s", window_title(window).text);
}

static void print_what(struct view *view, const struct tape_op *op)
{
    switch (op->type) {
    case TAPE_OP_LAUNCH:
        fputs(terminal_style(STYLE_STRONG), stdout);
        terminal_print_name(view_kernel_name(view, op));
        printf("%s  ", terminal_style(STYLE_PLAIN));
        print_shape(&op->launch.shape);
        break;
    case TAPE_OP_COPY:
        printf("copy %s from ", text_size(extent_bytes(op->copy.extent)).text);
        print_place(op->copy.from.allocation, op->copy.from.offset);
        fputs(" to ", stdout);
        print_place(op->copy.to.allocation, op->copy.to.offset);
        break;
    case TAPE_OP_SET:
        printf("set %s of ", text_size(extent_bytes(op->set.extent)).text);
        print_place(op->set.to.allocation, op->set.to.offset);
        fputs(op->set.pattern.size ? " to 0x" : "", stdout);
        for (size_t i = op->set.pattern.size; i-- > 0;)
            printf("%02x", op->set.pattern.data[i]);
        break;
    case TAPE_OP_COLLECTIVE:
        op_print_collective(view, op);
        break;
    case TAPE_OP_ALLOC:
    case TAPE_OP_FREE: {
        const struct tape_allocation *memory = tape_allocation(view->reader, op->allocation);
        printf("%s allocation %" PRIu32 ": %s%s", op->type == TAPE_OP_ALLOC ? "new" : "free",
               memory->id, text_size(memory->size).text, *memory->name ? ", " : "");
        terminal_print_name(memory->name);
        break;
    }
    case TAPE_OP_HOST_WRITE:
        fputs("the host wrote", stdout);
        print_changed_allocations(op);
        break;
    case TAPE_OP_SWEEP:
        print_sweep(op);
        break;
    case TAPE_OP_GAP:
        terminal_printf(STYLE_UNSURE, "gap: ");
        text_print_safe(stdout, op->gap.reason);
        break;
    }
}

void op_print(struct view *view, const struct tape_op *op)
{
    print_what(view, op);
    if (!op_is_work(op))
        return;
    printf("  stream %" PRIu32, op->stream);
    if (op->graph)
        printf("  graph %" PRIu32, op->graph);
    if (op->node)
        printf(" node %" PRIu32, op->node);
    struct buffer path = {0};
    view_range_path(view, op, &path);
    if (path.size) {
        fputs("  in ", stdout);
        text_print_safe(stdout, (const char *)path.data);
    }
    buffer_free(&path);
}

void op_print_buffer(const struct op_buffer *buffer)
{
    if (buffer->argument != NO_ARGUMENT)
        printf("argument %d %s", buffer->argument, *buffer->name ? "(" : "");
    if (*buffer->name) {
        terminal_print_name(buffer->name);
        fputs(buffer->argument != NO_ARGUMENT ? ") " : " ", stdout);
    }
    if (buffer->pointer && buffer->pointer->flags & TAPE_POINTER_INDIRECT)
        fputs("-> table ", stdout);
    if (buffer->argument != NO_ARGUMENT || *buffer->name)
        fputs("-> ", stdout);
    if (buffer->tensor && *buffer->tensor->name) {
        text_print_safe(stdout, buffer->tensor->name);
        fputs(", in ", stdout);
    }
    print_place(buffer->allocation, buffer->offset);
}

static void print_tensor_shape(const struct tape_tensor *tensor)
{
    putchar('[');
    for (uint32_t i = 0; i < tensor->rank; i++)
        printf("%s%" PRIu64, i ? ", " : "", tensor->shape[i]);
    putchar(']');
}

void op_print_type(const struct op_buffer *buffer)
{
    const struct tape_tensor *tensor = op_buffer_shaped(buffer);
    fputs(code_element_name(buffer->element).text, stdout);
    if (tensor)
        print_tensor_shape(tensor);
    if (buffer->source == TYPE_UNKNOWN && buffer->tensor) {
        fputs(" (", stdout);
        text_print_safe(stdout, buffer->tensor->type);
        print_tensor_shape(buffer->tensor);
        putchar(')');
    } else if (buffer->source == TYPE_UNKNOWN)
        fputs(" (type unknown)", stdout);
    else if (buffer->source != TYPE_FROM_FRAMEWORK)
        printf(" (%s%s)", buffer->source == TYPE_FROM_VALUES ? "" : "from ",
               op_buffer_type_source(buffer));
}

struct phrase buffer_element_text(const struct op_buffer *buffer, int64_t element, uint32_t lane)
{
    const struct tape_tensor *tensor = op_buffer_shaped(buffer);
    uint64_t index[TENSOR_MAX_RANK];
    bool is_inside = tensor && tensor_index(tensor, element, index);
    struct buffer text = {0};
    if (is_inside && tensor->rank)
        for (uint32_t i = 0; i < tensor->rank; i++)
            buffer_printf(&text, "%s%" PRIu64, i ? ", " : "", index[i]);
    else
        buffer_printf(&text, "%s%" PRId64, tensor && !is_inside ? "offset " : "", element);
    if (buffer->element.lanes > 1)
        buffer_printf(&text, ".%" PRIu32, lane);
    struct phrase out;
    snprintf(out.text, sizeof out.text, "%s", text.failed ? "?" : (const char *)text.data);
    buffer_free(&text);
    return out;
}

struct phrase element_text(const struct buffer_comparison *buffer, uint64_t index)
{
    uint32_t lane;
    int64_t element = buffer_comparison_element(buffer, index, &lane);
    struct op_buffer subject = buffer_comparison_subject(buffer);
    return buffer_element_text(&subject, element, lane);
}

uint64_t op_bytes_written(const struct tape_op *op)
{
    uint64_t bytes = 0;
    for (uint32_t i = 0; i < op->scan_count; i++)
        bytes += MIN((uint64_t)op->scans[i].changed_chunks * DIGEST_CHUNK_SIZE,
                     span_size(op->scans[i].changed));
    return bytes;
}

struct short_text process_flag(const struct view *view)
{
    struct short_text flag = {""};
    if (tape_process_count(view->tape) > 1)
        snprintf(flag.text, sizeof flag.text, "--process=%zu", view->index + 1);
    return flag;
}

void process_print(const struct view *view)
{
    printf("%s (pid %" PRIu32 " on ", process_title(view->tape, view->index).text,
           view->process->pid);
    text_print_safe(stdout, view->process->host);
    putchar(')');
}

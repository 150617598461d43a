#include "analysis/values/buffers.h"

#include <ctype.h>

#include "analysis/values/values.h"

enum {
    GUESS_SAMPLE = 32 * 1024,
    CONVINCING_SAMPLE = 1024, /* with less, the kernel's name is better evidence */
};

static void copy_trimmed(char *out, size_t room, const char *text, size_t length)
{
    for (; length && isspace((unsigned char)*text); length--)
        text++;
    while (length && isspace((unsigned char)text[length - 1]))
        length--;
    snprintf(out, room, "%.*s", (int)length, text);
}

bool type_overrides_parse(const char *text, struct type_overrides *types, struct error *error)
{
    for (;; text++) {
        size_t length = strcspn(text, ","), name_length = strcspn(text, ",=");
        size_t type_start = name_length < length ? name_length + 1 : 0;
        struct type_override entry = {0};
        char type[64];
        copy_trimmed(entry.argument, sizeof entry.argument, text, type_start ? name_length : 0);
        copy_trimmed(type, sizeof type, text + type_start, length - type_start);
        if (!code_element_parse(type, &entry.element, error))
            return error_prefix(error, "--type");
        if (!array_push(&types->list, entry))
            return error_no_memory(error);
        text += length;
        if (!*text)
            return true;
    }
}

void type_overrides_free(struct type_overrides *types)
{
    array_free(&types->list);
}

static void apply_overrides(const struct type_overrides *types, struct op_buffer *buffer)
{
    if (!types || !types->list.count)
        return;
    char index[16];
    snprintf(index, sizeof index, "%d", buffer->argument);
    bool named = false;
    array_each (entry, &types->list) {
        bool general = !*entry->argument;
        if (general
                ? named
                : strcmp(entry->argument, index) != 0 && strcmp(entry->argument, buffer->name) != 0)
            continue;
        named |= !general;
        buffer->element = entry->element;
        buffer->source = TYPE_FROM_USER;
    }
}

int kernel_argument_at(const struct tape_kernel *kernel, uint32_t position)
{
    for (uint32_t i = 0; kernel && i < kernel->parameter_count; i++)
        if (position - kernel->parameters[i].offset < kernel->parameters[i].size)
            return (int)i;
    return NO_ARGUMENT;
}

static enum code_scalar best_hint(const struct code_hints *hints)
{
    for (uint32_t i = 0; i < hints->count; i++)
        if (code_scalar_is_float(hints->scalars[i]))
            return hints->scalars[i];
    return hints->count ? hints->scalars[0] : CODE_UNTYPED;
}

static struct op_buffer buffer_at(const struct view *view, uint32_t allocation, uint64_t offset,
                                  uint64_t size)
{
    struct span extent = view_addresses(view, allocation, (struct span){offset, offset + size});
    return (struct op_buffer){.argument = NO_ARGUMENT,
                              .name = tape_allocation(view->reader, allocation)->name,
                              .allocation = allocation,
                              .offset = offset,
                              .extent = extent,
                              .share = extent};
}

static void apply_tensor(const struct view *view, uint32_t id, struct op_buffer *buffer)
{
    if (!(buffer->tensor = tape_tensor(view->reader, id)))
        return;
    buffer->element = tensor_element(buffer->tensor);
    buffer->source = buffer->element.scalar ? TYPE_FROM_FRAMEWORK : TYPE_UNKNOWN;
}

static struct op_buffer pointer_buffer(struct view *view, const struct tape_op *op,
                                       const struct tape_pointer *pointer)
{
    const struct code_signature *signature = view_signature(view, op);
    const struct code_argument *declared = code_signature_at(signature, pointer->position);
    struct op_buffer buffer = buffer_at(view, pointer->allocation, pointer->offset, pointer->after);
    buffer.pointer = pointer;
    buffer.argument =
        kernel_argument_at(tape_kernel(view->reader, op->launch.kernel), pointer->position);
    buffer.share.begin -= MIN(pointer->before, buffer.share.begin);
    buffer.name = declared ? declared->name : "";
    if (declared && declared->kind == TAPE_PARAMETER_POINTER &&
        !(pointer->flags & TAPE_POINTER_INDIRECT)) {
        buffer.read_only = declared->read_only;
        buffer.element = declared->element;
        buffer.evidence = declared->evidence;
    }
    if (buffer.element.scalar != CODE_UNTYPED) {
        buffer.source = TYPE_DECLARED;
    } else if (signature->hints.count) {
        buffer.element = (struct code_element){best_hint(&signature->hints), 1};
        buffer.source = TYPE_FROM_KERNEL_NAME;
    }
    apply_tensor(view, pointer->tensor, &buffer);
    return buffer;
}

/* Of pointers with one address, the first in this order gets the share. */
static int compare_claims(const void *left, const void *right)
{
    const struct op_buffer *a = *(struct op_buffer *const *)left;
    const struct op_buffer *b = *(struct op_buffer *const *)right;
    if (a->extent.begin != b->extent.begin)
        return a->extent.begin < b->extent.begin ? -1 : 1;
    if (a->read_only != b->read_only)
        return a->read_only - b->read_only;
    if (a->source != b->source)
        return (int)b->source - (int)a->source;
    return a < b ? -1 : 1;
}

/* Each byte goes to the nearest pointer at or below it. */
static bool divide_shares(struct op_buffers *buffers)
{
    ARRAY(struct op_buffer *) sorted = {0};
    if (!array_reserve(&sorted, buffers->list.count))
        return false;
    array_each (buffer, &buffers->list)
        sorted.items[sorted.count++] = buffer;
    array_sort(&sorted, compare_claims);
    struct op_buffer *below = NULL;
    array_each (entry, &sorted) {
        struct op_buffer *buffer = *entry;
        if (below && below->extent.begin == buffer->extent.begin) {
            buffer->share = (struct span){0};
            continue;
        }
        if (below) {
            below->share.end = MIN(below->share.end, buffer->extent.begin);
            buffer->share.begin = MAX(buffer->share.begin, below->share.end);
        }
        below = buffer;
    }
    array_free(&sorted);
    return true;
}

/* A variable, or other memory that was read or stored although no pointer leads to it. */
static bool add_unnamed(const struct view *view, uint32_t allocation, struct op_buffers *buffers)
{
    struct op_buffer whole =
        buffer_at(view, allocation, 0, tape_allocation(view->reader, allocation)->size);
    array_each (buffer, &buffers->list)
        if (span_overlaps(span_hull(buffer->extent, buffer->share), whole.extent))
            return true;
    return array_push(&buffers->list, whole);
}

static bool add_place(const struct view *view, const struct tape_place *place,
                      struct tape_extent extent, uint32_t tensor, struct op_buffers *buffers)
{
    if (!place->allocation)
        return true;
    struct op_buffer buffer =
        buffer_at(view, place->allocation, place->offset, tape_place_size(place, extent));
    apply_tensor(view, tensor, &buffer);
    return array_push(&buffers->list, buffer);
}

/* A tensor may begin where the part does and yet be more, or less, than the part. */
static bool add_part(const struct view *view, const struct tape_collective *collective,
                     const struct tape_part *part, struct op_buffers *buffers)
{
    if (!part->allocation)
        return true;
    struct op_buffer buffer = buffer_at(view, part->allocation, part->offset, part->size);
    const struct tape_tensor *tensor = tape_tensor(view->reader, part->tensor);
    uint64_t size = tensor ? code_element_size(tensor_element(tensor)) : 0;
    for (uint32_t i = 0; tensor && i < tensor->rank; i++)
        size *= tensor->shape[i];
    if (tensor && size == part->size)
        apply_tensor(view, part->tensor, &buffer);
    else if (code_element_parse(collective->element_type, &buffer.element, NULL))
        buffer.source = TYPE_FROM_FRAMEWORK;
    return array_push(&buffers->list, buffer);
}

static bool add_buffers(struct view *view, const struct tape_op *op, struct op_buffers *buffers)
{
    const struct tape_collective *collective = &op->collective;
    if (op->type == TAPE_OP_COLLECTIVE)
        return (collective->in_place || add_part(view, collective, &collective->output, buffers)) &&
               add_part(view, collective, &collective->input, buffers);
    if (op->type == TAPE_OP_COPY)
        return add_place(view, op->copy.to.allocation ? &op->copy.to : &op->copy.from,
                         op->copy.extent, op->copy.tensor, buffers);
    if (op->type == TAPE_OP_SET)
        return add_place(view, &op->set.to, op->set.extent, 0, buffers);
    bool ok = true;
    for (uint32_t i = 0; ok && op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count; i++)
        ok = array_push(&buffers->list, pointer_buffer(view, op, &op->launch.pointers[i]));
    ok = ok && divide_shares(buffers);
    for (uint32_t i = 0; ok && i < op->scan_count; i++)
        ok = !op->scans[i].changed_chunks || add_unnamed(view, op->scans[i].allocation, buffers);
    for (uint32_t i = 0; ok && i < op->snapshot_count; i++)
        ok = add_unnamed(view, op->snapshots[i].allocation, buffers);
    return ok;
}

bool op_buffers_find(struct view *view, const struct tape_op *op,
                     const struct type_overrides *types, struct op_buffers *buffers,
                     struct error *error)
{
    buffers->list.count = 0;
    if (!add_buffers(view, op, buffers))
        return error_no_memory(error);
    array_each (buffer, &buffers->list) {
        buffer->written = !span_is_empty(op_changed_span(view, op, buffer->share));
        buffer->element.lanes = MAX(buffer->element.lanes, 1);
        apply_overrides(types, buffer);
    }
    return true;
}

bool hints_mention(const struct code_hints *hints, enum code_scalar scalar)
{
    for (uint32_t i = 0; i < hints->count; i++)
        if (hints->scalars[i] == scalar)
            return true;
    return false;
}

bool op_buffer_guess_type(struct view *view, const struct tape_op *op, struct op_buffer *buffer,
                          struct error *error)
{
    if (buffer->source >= TYPE_DECLARED || buffer->tensor)
        return true;
    struct span wanted = span_intersect(buffer->extent, buffer->share);
    wanted = buffer->written ? op_changed_span(view, op, wanted) : wanted;
    wanted = span_is_empty(wanted) ? buffer->extent : wanted;
    enum tape_moment moment = TAPE_AFTER;
    if (span_is_empty(op_stored_span(view, op, moment, wanted)))
        moment = TAPE_BEFORE;
    struct span stored = op_stored_span(view, op, moment, wanted);
    uint8_t sample[GUESS_SAMPLE];
    size_t size = MIN(span_size(stored), sizeof sample);
    if (!op_read_memory(view, op, moment, (struct span){stored.begin, stored.begin + size}, sample,
                        error))
        return false;

    enum code_scalar guess = values_guess_type(bytes_of(sample, size));
    bool hinted = buffer->source == TYPE_FROM_KERNEL_NAME;
    if (hinted && hints_mention(&view_signature(view, op)->hints, guess)) {
        buffer->element.scalar = guess;
    } else if (guess != CODE_UNTYPED && (!hinted || size >= CONVINCING_SAMPLE)) {
        /* Widely spread bf16 looks like f16, but libraries also say f16 for either. */
        if (guess == CODE_F16 && hinted &&
            hints_mention(&view_signature(view, op)->hints, CODE_BF16))
            guess = CODE_BF16;
        buffer->element.scalar = guess;
        buffer->source = TYPE_FROM_VALUES;
    }
    return true;
}

void op_buffers_free(struct op_buffers *buffers)
{
    array_free(&buffers->list);
}

const struct tape_tensor *op_buffer_shaped(const struct op_buffer *buffer)
{
    if (!buffer->tensor)
        return NULL;
    struct code_element own = tensor_element(buffer->tensor);
    return own.scalar && code_element_size(own) == code_element_size(buffer->element)
               ? buffer->tensor
               : NULL;
}

const char *op_buffer_type_source(const struct op_buffer *buffer)
{
    static const char *const names[] = {
        [TYPE_UNKNOWN] = "unknown",
        [TYPE_FROM_VALUES] = "guessed from values",
        [TYPE_FROM_KERNEL_NAME] = "kernel name",
        [TYPE_FROM_FRAMEWORK] = "framework",
        [TYPE_FROM_USER] = "--type",
    };
    if (buffer->source == TYPE_FROM_FRAMEWORK && op_buffer_is_image(buffer))
        return "image format";
    return buffer->source == TYPE_DECLARED ? code_evidence_name(buffer->evidence)
                                           : names[buffer->source];
}

/* Of the snapshots that hold part of `wanted`, the one whose part starts first. */
static const struct tape_snapshot *find_snapshot(const struct view *view, const struct tape_op *op,
                                                 enum tape_moment moment, struct span wanted,
                                                 struct span *part)
{
    const struct tape_snapshot *found = NULL;
    *part = (struct span){0};
    for (uint32_t i = 0; i < op->snapshot_count; i++) {
        const struct tape_snapshot *snapshot = &op->snapshots[i];
        struct span held =
            span_intersect(wanted, view_addresses(view, snapshot->allocation, snapshot->span));
        bool present = (moment == TAPE_BEFORE ? snapshot->before : snapshot->after).key;
        if (present && !span_is_empty(held) && (!found || held.begin < part->begin)) {
            found = snapshot;
            *part = held;
        }
    }
    return found;
}

struct span op_stored_span(const struct view *view, const struct tape_op *op,
                           enum tape_moment moment, struct span wanted)
{
    struct span stored, next;
    if (!find_snapshot(view, op, moment, wanted, &stored))
        return stored;
    while (find_snapshot(view, op, moment, (struct span){stored.end, wanted.end}, &next) &&
           next.begin == stored.end)
        stored.end = next.end;
    return stored;
}

bool op_read_memory(struct view *view, const struct tape_op *op, enum tape_moment moment,
                    struct span addresses, void *out, struct error *error)
{
    for (uint8_t *next = out; !span_is_empty(addresses);) {
        struct span part;
        const struct tape_snapshot *snapshot = find_snapshot(view, op, moment, addresses, &part);
        if (!snapshot || part.begin != addresses.begin)
            return error_set(error, "%s: that memory was not stored", tape_path(view->tape));
        uint64_t base = tape_allocation(view->reader, snapshot->allocation)->address;
        if (!tape_read_memory(view->reader, snapshot, moment,
                              (struct span){part.begin - base, part.end - base}, next, error))
            return false;
        next += span_size(part);
        addresses.begin = part.end;
    }
    return true;
}

struct span op_changed_span(const struct view *view, const struct tape_op *op, struct span within)
{
    struct span hull = {0};
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        if (scan->changed_chunks)
            hull = span_hull(hull, span_intersect(within, view_addresses(view, scan->allocation,
                                                                         scan->changed)));
    }
    return span_is_empty(hull) ? (struct span){0} : hull;
}

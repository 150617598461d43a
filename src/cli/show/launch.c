#include "cli/show/launch.h"

#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"

enum {
    MAX_SHOWN_BYTES = 32,
    MAX_SHOWN_MEMBERS = 24,
};

static struct bytes bytes_of_argument(const struct tape_op *op,
                                      const struct code_argument *argument)
{
    struct cursor block = cursor_over(op->launch.parameters);
    cursor_seek(&block, argument->offset);
    return cursor_take(&block, argument->size);
}

/* The scalar that the argument's own bytes are made of; untyped if that is not known. */
static enum code_scalar own_scalar(const struct code_argument *argument)
{
    if (argument->kind == TAPE_PARAMETER_LOCAL)
        return CODE_U64;
    bool whole = argument->size % code_scalar_size(argument->element.scalar) == 0;
    return argument->kind != TAPE_PARAMETER_POINTER && whole ? argument->element.scalar
                                                             : CODE_UNTYPED;
}

static void append_value(const struct tape_op *op, const struct code_argument *argument,
                         struct buffer *text)
{
    struct bytes bytes = bytes_of_argument(op, argument);
    enum code_scalar scalar = own_scalar(argument);
    size_t step = code_scalar_size(scalar), shown = MIN(bytes.size, MAX_SHOWN_BYTES * step);
    if (scalar == CODE_UNTYPED && bytes.size && bytes.size <= sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, bytes.data, bytes.size);
        buffer_printf(text, "0x%" PRIx64, word);
        return;
    }
    buffer_printf(text, "%s", bytes.size > step ? "{" : "");
    for (size_t at = 0; at + step <= shown; at += step) {
        uint64_t value = value_load(scalar, bytes.data + at);
        if (scalar == CODE_UNTYPED)
            buffer_printf(text, "%s%02" PRIx64, at && at % 4 == 0 ? " " : "", value);
        else
            buffer_printf(text, "%s%s", at ? ", " : "", value_text(scalar, value).text);
    }
    if (shown < bytes.size)
        buffer_printf(text, " ... %zu bytes", bytes.size);
    buffer_printf(text, "%s", bytes.size > step ? "}" : "");
}

static bool is_pointer_at(const struct launch_history *history, uint32_t position)
{
    array_each (buffer, &history->buffers.list)
        if (buffer->pointer && buffer->pointer->position == position &&
            !tape_image_is_indirect(buffer->pointer))
            return true;
    return false;
}

static void print_value(const struct tape_op *op, const struct code_argument *argument)
{
    struct buffer text = {0};
    append_value(op, argument, &text);
    printf(" = %s%s", text.size ? (const char *)text.data : "",
           argument->kind == TAPE_PARAMETER_LOCAL ? " bytes of local memory" : "");
    buffer_free(&text);
}

static void print_writer(struct launch_history *history, const struct last_writer *writer)
{
    if (!writer->op || history->view.process->level == TAPE_LEVEL_CALLS)
        return;
    fputs("        ", stdout);
    if (writer->op->type == TAPE_OP_ALLOC || writer->fresh) {
        bool given = !writer->fresh && history->view.process->fill != TAPE_NO_FILL &&
                     !tape_allocation(history->view.reader, writer->op->allocation)->filled;
        if (writer->before_gap && !writer->fresh)
            puts("no write to it was seen, but the tape has a gap before this launch");
        else if (given)
            puts("as the program gave it when it was allocated");
        else if (writer->fresh || !writer->last_user)
            puts("not written since it was allocated");
        else
            printf("unchanged since it was allocated; launch %s may have written the same bytes\n",
                   text_count(writer->last_user).text);
        return;
    }
    printf("last written by %s: ", op_title(writer->op).text);
    if (writer->op->type == TAPE_OP_LAUNCH)
        terminal_print_name(view_kernel_name(&history->view, writer->op));
    else
        op_print(&history->view, writer->op);
    puts(writer->overlapped ? ", or by an operation that overlapped it" : "");
}

static void print_changes(const struct buffer_comparison *changes)
{
    const struct value_differences *differences = &changes->differences;
    printf("        %s changed\n", text_counted(differences->differing, "value", "values").text);
    for (size_t i = 0; i < MIN(differences->differing, VALUE_SAMPLES); i++) {
        const struct value_pair *pair = &differences->samples[i];
        printf("          [%s]  %s -> %s\n", element_text(changes, pair->index).text,
               value_text(changes->element.scalar, pair->a).text,
               value_text(changes->element.scalar, pair->b).text);
    }
    if (differences->differing > VALUE_SAMPLES)
        puts("          ...");
}

/* A library kernel's one struct may hold the same address a dozen times. */
static bool repeats_earlier(const struct launch_history *history, const struct op_buffer *buffer)
{
    if (*buffer->name || buffer->written)
        return false;
    for (const struct op_buffer *other = history->buffers.list.items; other < buffer; other++)
        if (other->argument == buffer->argument && other->allocation == buffer->allocation &&
            other->offset == buffer->offset)
            return true;
    return false;
}

static bool print_buffers(struct launch_history *history, int argument, struct error *error)
{
    array_each (buffer, &history->buffers.list) {
        if (buffer->argument != argument || repeats_earlier(history, buffer))
            continue;
        struct buffer_comparison changes = {0};
        if (buffer->written &&
            !stored_changes(&history->view, history->op, buffer, &changes, error))
            return false;
        /* A write set is in whole chunks, which an input may share with the output. */
        bool untouched = changes.differences.compared && !changes.differences.differing;
        fputs(argument == NO_ARGUMENT ? "  " : "      ", stdout);
        struct op_buffer place = *buffer;
        place.argument = NO_ARGUMENT;
        if (buffer->pointer && buffer->pointer->flags & TAPE_POINTER_ARGUMENT)
            place.name = "";
        op_print_buffer(&place);
        printf(", %s of ", text_size(span_size(buffer->extent)).text);
        op_print_type(buffer);
        puts(untouched ? ", unchanged" : buffer->written ? ", written" : "");
        print_writer(history, &history->writers[buffer - history->buffers.list.items]);
        if (changes.differences.differing)
            print_changes(&changes);
    }
    return true;
}

static void print_members(const struct launch_history *history,
                          const struct code_argument *argument)
{
    for (uint32_t i = 0; i < MIN(argument->member_count, MAX_SHOWN_MEMBERS); i++) {
        const struct code_argument *member = &argument->members[i];
        if (is_pointer_at(history, member->offset))
            continue;
        fputs("      ", stdout);
        if (*member->name)
            text_print_safe(stdout, member->name);
        else
            printf("at byte %" PRIu32, member->offset - argument->offset);
        print_value(history->op, member);
        putchar('\n');
    }
    if (argument->member_count > MAX_SHOWN_MEMBERS)
        printf("      ... %" PRIu32 " members in all\n", argument->member_count);
}

bool show_launch_arguments(struct launch_history *history, struct error *error)
{
    const struct code_signature *signature = view_signature(&history->view, history->op);
    if (op_is_whole_graph(history->op))
        puts("  It stands for a whole graph, whose nodes were given this memory.");
    else if (!tape_kernel(history->view.reader, history->op->launch.kernel)->layout_known)
        puts("  The layout of its arguments is unknown.");
    for (uint32_t i = 0; i < signature->argument_count; i++) {
        const struct code_argument *argument = &signature->arguments[i];
        printf("  argument %" PRIu32 "%s", i, *argument->name ? " " : "");
        text_print_safe(stdout, argument->name);
        fputs(*argument->type ? ": " : "", stdout);
        terminal_print_name(argument->type);
        bool is_buffer = argument->size == 8 && is_pointer_at(history, argument->offset);
        if (!is_buffer && !argument->member_count)
            print_value(history->op, argument);
        putchar('\n');
        print_members(history, argument);
        if (!print_buffers(history, (int)i, error))
            return false;
    }
    return print_buffers(history, NO_ARGUMENT, error);
}

static void print_status(const struct tape_op *op)
{
    if (op->status == TAPE_STATUS_FAULTED) {
        terminal_printf(STYLE_BAD, "  The device failed while it ran: ");
        text_print_safe(stdout, op->fault);
        putchar('\n');
    } else if (op->status != TAPE_STATUS_OBSERVED) {
        terminal_printf(STYLE_UNSURE, "  %s\n",
                        op->status == TAPE_STATUS_UNFINISHED ? "The tape ends before its result."
                                                             : "What it wrote was not observed.");
    }
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (op->scans[i].changed_chunks && op->scans[i].flags & TAPE_SCAN_SHARED) {
            printf("  It overlapped operation %s, and either may have written allocation %" PRIu32
                   "; record --serialize tells which.\n",
                   text_count(op->scans[i].shared_with).text, op->scans[i].allocation);
            break;
        }
}

bool report_launch(struct launch_history *history, bool suggest, struct error *error)
{
    struct view *view = &history->view;
    const struct tape_op *op = history->op;
    terminal_printf(STYLE_STRONG, "Launch %s", text_count(op->launch.number).text);
    fputs("\n\n  ", stdout);
    op_print(view, op);
    putchar('\n');
    print_status(op);
    putchar('\n');
    if (!show_launch_arguments(history, error))
        return false;
    if (*op->stack) {
        struct buffer stack = {0};
        text_append_safe(&stack, bytes_of_text(op->stack), true);
        printf("\nLaunched from:\n%s\n", stack.size ? (const char *)stack.data : "");
        buffer_free(&stack);
    }
    if (!suggest || view->process->flags & TAPE_IMPORTED)
        return true;
    struct op_title number = window_flag((struct launch_window){.last = op->launch.number});
    putchar('\n');
    if (op->snapshot_count)
        terminal_suggest("To run it alone", "extract", tape_path(view->tape),
                         process_flag(view).text, "--launch", number.text, "-o", "repro", NULL);
    else
        terminal_suggest_rerun("To see the values", view->tape, "record", "--launch", number.text,
                               NULL);
    return true;
}

static json_t *argument_json(const struct tape_op *op, const struct code_argument *argument)
{
    static const char *const kinds[] = {"unknown", "pointer", "scalar",
                                        "struct",  "local",   "opaque"};
    json_t *object = json_object(), *members = argument->member_count ? json_array() : NULL;
    json_put_text(object, "name", argument->name);
    json_put_text(object, "declared_type", argument->type);
    json_put(object, "kind", json_string(kinds[MIN(argument->kind, TAPE_PARAMETER_OPAQUE)]));
    json_put(object, "position", json_count(argument->offset));
    json_put(object, "size", json_count(argument->size));
    json_put_text(object, "type_source", code_evidence_name(argument->evidence));
    struct bytes bytes = bytes_of_argument(op, argument);
    enum code_scalar scalar = own_scalar(argument);
    struct buffer text = {0};
    append_value(op, argument, &text);
    json_put(object, "value",
             scalar != CODE_UNTYPED && bytes.size == code_scalar_size(scalar)
                 ? value_json(scalar, value_load(scalar, bytes.data))
                 : json_text((const char *)text.data));
    buffer_free(&text);
    for (uint32_t i = 0; i < argument->member_count; i++)
        json_array_append_new(members, argument_json(op, &argument->members[i]));
    if (members)
        json_put(object, "members", members);
    return object;
}

static bool append_buffer_json(struct launch_history *history, const struct op_buffer *buffer,
                               json_t *list, struct error *error)
{
    struct buffer_comparison changes = {0};
    if (buffer->written && !stored_changes(&history->view, history->op, buffer, &changes, error))
        return false;
    json_t *object = json_object();
    buffer_put_json(object, buffer);
    json_put(object, "size", json_count(span_size(buffer->extent)));
    json_put(object, "written", json_boolean(buffer->written));
    const struct last_writer *writer = &history->writers[buffer - history->buffers.list.items];
    if (writer->op && !writer->fresh && history->view.process->level != TAPE_LEVEL_CALLS) {
        json_t *last = op_json_identity(&history->view, writer->op);
        json_put(last, "overlapped", json_boolean(writer->overlapped));
        json_put(object, "last_writer", last);
    }
    if (changes.differences.compared) {
        json_t *changed = json_object();
        differences_put_json(changed, &changes, (const char *[]){"before", "after"});
        json_put(object, "changes", changed);
    }
    json_array_append_new(list, object);
    return true;
}

json_t *show_arguments_json(struct view *view, const struct tape_op *op)
{
    const struct code_signature *signature = view_signature(view, op);
    json_t *arguments = json_array();
    for (uint32_t i = 0; i < signature->argument_count; i++)
        json_array_append_new(arguments, argument_json(op, &signature->arguments[i]));
    return arguments;
}

json_t *show_launch_json(struct launch_history *history, struct error *error)
{
    json_t *object = op_json(&history->view, history->op);
    json_t *buffers = json_array();
    process_put_json(object, &history->view);
    json_put_text(object, "stack", history->op->stack);
    json_put(object, "arguments", show_arguments_json(&history->view, history->op));
    json_put(object, "buffers", buffers);
    array_each (buffer, &history->buffers.list) {
        if (!append_buffer_json(history, buffer, buffers, error)) {
            json_decref(object);
            return NULL;
        }
    }
    return object;
}

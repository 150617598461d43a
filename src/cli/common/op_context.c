/* Where an operation came from, in the user's terms. */
#include <inttypes.h>

#include "cli/common/op.h"

/* Prints the separator before every part but the first. */
static void print_part(bool *printed, const char *separator, const char *lead, const char *text)
{
    if (!*text)
        return;
    printf("%s%s", *printed ? separator : "", lead);
    text_print_safe(stdout, text);
    *printed = true;
}

bool op_print_whereabouts(const struct view *view, const struct tape_op *op)
{
    static const char *const phases[] = {"", "the forward pass", "the backward pass",
                                         "the optimizer"};
    const struct tape_context *context = view_context(view, op);
    const char *phase = phases[context->phase < COUNT_OF(phases) ? context->phase : 0];
    bool printed = false;
    print_part(&printed, "", "in step ", op->step ? text_count(op->step).text : "");
    print_part(&printed, ", ", "in ", phase);
    if (*phase && context->phase != TAPE_PHASE_OPTIMIZER)
        print_part(&printed, " ", "of ", context->module);
    else
        print_part(&printed, ", ", "in ", context->module);
    return printed;
}

bool op_print_operator(const struct view *view, const struct tape_op *op)
{
    const struct tape_context *context = view_context(view, op);
    const char *name = *context->operator_name ? context->operator_name : context->library_call;
    text_print_safe(stdout, name);
    return *name;
}

bool op_print_line(const struct view *view, const struct tape_op *op)
{
    const struct tape_context *context = view_context(view, op);
    text_print_safe(stdout, basename(context->file));
    if (*context->file && context->line)
        printf(":%" PRIu32, context->line);
    return *context->file;
}

bool op_print_source(const struct view *view, const struct tape_op *op)
{
    const struct tape_context *context = view_context(view, op);
    bool printed = false;
    print_part(&printed, "", "", context->operator_name);
    /* An autograd node's name says no more than the phase and the operator do. */
    if (context->phase != TAPE_PHASE_BACKWARD)
        print_part(&printed, " in ", "", context->outer_operator);
    print_part(&printed, ", through ", "", context->library_call);
    if (*context->library_details) {
        print_part(&printed, " ", "(", context->library_details);
        putchar(')');
    }
    if (*context->file)
        fputs(printed ? ", from " : "from ", stdout);
    return op_print_line(view, op) || printed;
}

json_t *op_context_json(const struct view *view, const struct tape_op *op)
{
    const struct tape_context *context = view_context(view, op);
    json_t *object = json_object();
    if (op->step)
        json_put(object, "step", json_count(op->step));
    json_put_text(object, "phase", phase_name(context->phase));
    json_put_text(object, "module", context->module);
    json_put_text(object, "operator", context->operator_name);
    json_put_text(object, "outer_operator", context->outer_operator);
    json_put_text(object, "library_call", context->library_call);
    json_put_text(object, "library_details", context->library_details);
    json_put_text(object, "file", context->file);
    if (context->line)
        json_put(object, "line", json_count(context->line));
    if (json_object_size(object))
        return object;
    json_decref(object);
    return NULL;
}

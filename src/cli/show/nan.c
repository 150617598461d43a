/* The origins of NaNs, as text and as JSON. */
#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"

#define MOST_SHOWN 10

enum exit_status report_nan_status(const struct nan_result *result)
{
    if (result->decisive && result->decisive->nan.op)
        return EXIT_DIFFERENT;
    return result->decisive && !*result->decisive->unobserved ? EXIT_SAME : EXIT_INCONCLUSIVE;
}

static void print_finding(struct view *view, const struct nan_finding *finding, const char *one,
                          const char *many)
{
    fputs("  ", stdout);
    if (op_print_source(view, finding->op))
        fputs("\n  ", stdout);
    op_print(view, finding->op);
    fputs("\n  ", stdout);
    op_print_buffer(&finding->buffer);
    printf(": %s", text_counted(finding->count, one, many).text);
    if (finding->has_element)
        printf(", %s [%s]", finding->count == 1 ? "at" : "from",
               buffer_element_text(&finding->buffer, finding->element, 0).text);
    fputs(", read as ", stdout);
    if (finding->reached_launch)
        printf("%s (as launch %s reads it)", code_element_name(finding->buffer.element).text,
               text_count(finding->reached_launch).text);
    else
        op_print_type(&finding->buffer);
    printf(": %s\n", nan_confidence_name(finding->confidence));
    if (finding->window.first < finding->window.last)
        printf("  Any of %s may have written it.\n", window_title(finding->window).text);
    if (finding->after_drop)
        puts("  It may have been handed them: what it was given changed in the part that the ring "
             "dropped.");
    else if (finding->over_nan_bits && finding->op->type == TAPE_OP_LAUNCH)
        puts("  Those bytes were NaNs before it ran: it read memory that nothing had set, or left "
             "some unwritten.");
    else if (finding->shows_late && finding->op->type == TAPE_OP_LAUNCH)
        puts("  The NaNs show only later. This is the last writer there, and it may have been "
             "handed them.");
}

static void print_heading(struct nan_process *process, const struct tape_op *op, enum style style,
                          const char *what)
{
    const struct tape_context *context = view_context(&process->view, op);
    bool has_whereabouts = op->step || context->phase || *context->module;
    printf("%s%s ", terminal_style(style), what);
    op_print_whereabouts(&process->view, op);
    printf("%sat %s%s", has_whereabouts ? ", " : "", op_title(op).text,
           terminal_style(STYLE_PLAIN));
    if (op->type == TAPE_OP_LAUNCH)
        printf(" of %s", text_count(process->launches).text);
    if (tape_process_count(process->view.tape) > 1) {
        fputs(", in ", stdout);
        process_print(&process->view);
    }
    fputs("\n\n", stdout);
}

/* "launch 12: aten::mul, step 3, model.py:88", with no newline. */
static void print_briefly(struct view *view, const struct tape_op *op)
{
    const struct tape_context *context = view_context(view, op);
    bool to_host = op->type == TAPE_OP_COPY && !view_is_device_place(view, &op->copy.to);
    fputs(to_host ? "a copy to the host" : op_title(op).text, stdout);
    if (*context->operator_name || *context->library_call || op->type == TAPE_OP_LAUNCH)
        fputs(": ", stdout);
    if (!op_print_operator(view, op) && op->type == TAPE_OP_LAUNCH)
        terminal_print_name(view_kernel_name(view, op));
    if (op->step)
        printf(", step %s", text_count(op->step).text);
    fputs(*context->file ? ", " : "", stdout);
    op_print_line(view, op);
}

static void print_operand(struct view *view, const struct nan_origin *origin)
{
    if (!origin->operand.op || !origin->maker ||
        (origin->operand_is_unset && origin->finding.over_nan_bits &&
         origin->operand.buffer.argument == origin->finding.buffer.argument))
        return;
    fputs("  It was given ", stdout);
    fputs(origin->operand_is_unset ? "unset memory, filled with NaNs, in " : "infinities in ",
          stdout);
    op_print_buffer(&origin->operand.buffer);
    if (origin->maker->id != origin->finding.op->id) {
        fputs(",\n  from ", stdout);
        print_briefly(view, origin->maker);
    }
    puts(".");
}

static const char *fate_text(const struct nan_origin *origin)
{
    static const char *const texts[][2] = {
        [NAN_REACHED_HOST] = {"may reach the host", "reaches the host"},
        [NAN_LIVE] = {"may stay in memory", "stays in memory"},
        [NAN_DISCARDED] = {"may be discarded", "is discarded"},
    };
    if (origin->fate != NAN_INTENDED)
        return texts[origin->fate][origin->fate_is_sure];
    return origin->purpose == NAN_FILL ? "fills unset memory" : "is in a skipped step";
}

static void print_path(struct view *view, const struct nan_origin *origin)
{
    if (origin->purpose == NAN_SKIPPED_STEP)
        puts("  The loss scaler skips that step.");
    if (origin->sender)
        printf("  It was given NaNs in %s.\n",
               process_title(view->tape, origin->sender->view.index).text);
    printf("  The NaN %s", fate_text(origin));
    if (origin->fate_in)
        printf(" in %s", process_title(view->tape, origin->fate_in->view.index).text);
    puts(origin->path.length ? ", by way of" : ".");
    for (uint64_t i = 0; i < MIN(origin->path.length, NAN_PATH_KEPT); i++) {
        if (i == NAN_PATH_KEPT / 2 && origin->path.length > NAN_PATH_KEPT)
            printf("    %s\n", text_counted(origin->path.length - NAN_PATH_KEPT, "more operation",
                                            "more operations")
                                   .text);
        fputs("    ", stdout);
        print_briefly(view, origin->path_ops[i]);
        putchar('\n');
    }
    const struct tape_op *rival = nan_rival_origin(origin);
    if (!rival)
        return;
    fputs("  Or that is another NaN, made by ", stdout);
    if (rival->type == TAPE_OP_SWEEP)
        fputs(window_title(
                  (struct launch_window){rival->sweep.first_launch, rival->sweep.last_launch})
                  .text,
              stdout);
    else
        print_briefly(view, rival);
    puts(".");
}

static void print_repeats(const struct nan_origin *origin)
{
    printf("%s", text_counted(origin->repeats, "more like it", "more like it").text);
    if (origin->last_step)
        printf(", up to step %s", text_count(origin->last_step).text);
}

static void print_other_origins(struct nan_process *process)
{
    uint64_t shown = 0, left_out = process->origins.left_out;
    array_each (origin, &process->origins.list) {
        if (origin == process->lead)
            continue;
        if (shown == MOST_SHOWN) {
            left_out += 1 + origin->repeats;
            continue;
        }
        if (!shown++)
            puts(process->lead ? "\nOther origins" : "\nNaNs that are intended");
        printf("  %-21s ", fate_text(origin));
        print_briefly(&process->view, origin->finding.op);
        if (origin->sender)
            printf("; given NaNs in %s",
                   process_title(process->view.tape, origin->sender->view.index).text);
        if (origin->repeats) {
            fputs("; ", stdout);
            print_repeats(origin);
        }
        putchar('\n');
    }
    if (left_out)
        printf("  and %s more\n", text_count(left_out).text);
}

static void suggest_next(struct nan_process *process)
{
    const struct view *view = &process->view;
    const struct nan_finding *nan = &process->nan;
    const char *path = tape_path(view->tape);
    bool several = nan->window.first < nan->window.last;
    if (nan->op && nan->op->type == TAPE_OP_LAUNCH && !several)
        terminal_suggest("To see its inputs and who wrote them", "show", path,
                         process_flag(view).text, "--launch", window_flag(nan->window).text, NULL);
    if (nan->op && nan->op->type == TAPE_OP_LAUNCH && nan->op->snapshot_count && !several)
        terminal_suggest("To extract it", "extract", path, process_flag(view).text, "--launch",
                         window_flag(nan->window).text, "-o", "repro", NULL);
    else if (nan->op)
        terminal_suggest_rerun(several ? "To find the very launch" : "To extract it", view->tape,
                               "hunt", "--nan", NULL);
    else if (view->process->level == TAPE_LEVEL_CALLS)
        terminal_suggest_rerun("To look for one", view->tape, "record", NULL);
    else if (process->lacks_values && !(view->process->flags & TAPE_HAS_SKETCHES))
        terminal_suggest_rerun("To count them", view->tape, "record", "--sketch", NULL);
    else if (process->lacks_values)
        terminal_suggest_rerun("To store them", view->tape, "record", "--level", "full", NULL);
    else if (*process->unobserved && !process->lacks_type)
        terminal_suggest("To see what the tape covers", "show", path, process_flag(view).text,
                         "--summary", NULL);
    else if (process->possible.op)
        terminal_suggest("If those are floats", "show", path, "--nan", "--type",
                         code_element_name(process->possible.buffer.element).text, NULL);
}

static void print_lead(struct nan_process *process)
{
    const struct nan_origin *lead = process->lead;
    print_heading(process, process->nan.op, STYLE_BAD,
                  lead == process->origins.list.items ? "First NaN" : "First NaN that matters");
    print_finding(&process->view, &process->nan, "NaN", "NaNs");
    print_operand(&process->view, lead);
    print_path(&process->view, lead);
    if (lead->repeats) {
        fputs("  Later there ", stdout);
        fputs(lead->repeats == 1 ? "is " : "are ", stdout);
        print_repeats(lead);
        puts(".");
    }
}

void report_nan(struct nan_result *result, bool suggest)
{
    struct nan_process *process = result->decisive;
    if (!process) {
        puts("The program made no GPU call.");
        return;
    }
    if (process->nan.op) {
        print_lead(process);
    } else {
        uint64_t launches = 0;
        for (size_t i = 0; i < result->process_count; i++)
            launches += result->processes[i].observed_launches;
        terminal_printf(*process->unobserved ? STYLE_UNSURE : STYLE_GOOD, "No NaN %s in %s\n",
                        process->origins.list.count ? "that matters" : "found",
                        text_counted(launches, "launch", "launches").text);
    }
    if (*process->unobserved) {
        fputs(process->nan.op ? "  An earlier one may have been missed: " : "Inconclusive: ",
              stdout);
        text_print_safe(stdout, process->unobserved);
        puts(".");
    }
    if (process->lacks_type) {
        putchar('\n');
        print_finding(&process->view, &process->possible, "NaN", "NaNs");
    }
    print_other_origins(process);
    if (process->infinity.op) {
        putchar('\n');
        print_heading(process, process->infinity.op, STYLE_STRONG, "First infinity");
        print_finding(&process->view, &process->infinity, "infinity", "infinities");
        puts("  Masks and initial values hold infinities on purpose.");
    }
    if (process->possible.op && !process->lacks_type)
        printf("\nPassed over: %s, from %s on, wrote bytes that are NaNs only under "
               "a type that nothing supports.\n",
               text_counted(process->possible_count, "operation", "operations").text,
               op_title(process->possible.op).text);
    if (suggest && (process->nan.op || process->possible.op || *process->unobserved)) {
        putchar('\n');
        suggest_next(process);
    }
}

static json_t *finding_json(struct view *view, const struct nan_finding *finding)
{
    if (!finding->op)
        return json_null();
    json_t *object = op_json_identity(view, finding->op);
    buffer_put_json(object, &finding->buffer);
    json_put(object, "count", json_count(finding->count));
    json_put(object, "confidence", json_string(nan_confidence_name(finding->confidence)));
    if (finding->has_element) {
        json_put(object, "element", json_integer(finding->element));
        index_put_json(object, &finding->buffer, finding->element);
    }
    if (finding->window.first)
        json_put(object, "window", window_json(finding->window));
    if (finding->reached_launch)
        json_put(object, "reached_launch", json_count(finding->reached_launch));
    if (finding->after_drop)
        json_put(object, "after_drop", json_true());
    if (finding->shows_late)
        json_put(object, "shows_late", json_true());
    if (finding->over_nan_bits)
        json_put(object, "over_nan_bits", json_true());
    return object;
}

static json_t *origin_json(struct view *view, const struct nan_origin *origin,
                           const struct nan_finding *finding)
{
    json_t *object = finding_json(view, finding), *path = json_array();
    json_put(object, "fate", json_string(nan_fate_name(origin->fate)));
    json_put(object, "fate_certain", json_boolean(origin->fate_is_sure));
    json_put_text(object, "purpose", nan_purpose_name(origin->purpose));
    const struct nan_process *others[] = {origin->sender, origin->fate_in};
    for (size_t i = 0; i < COUNT_OF(others); i++) {
        if (!others[i])
            continue;
        json_t *other = json_object();
        process_put_json(other, &others[i]->view);
        json_put(object, i ? "fate_in" : "from", other);
    }
    json_put(object, "repeats", json_count(origin->repeats));
    for (uint64_t i = 0; i < MIN(origin->path.length, NAN_PATH_KEPT); i++)
        json_array_append_new(path, op_json_identity(view, origin->path_ops[i]));
    json_put(object, "path", path);
    json_put(object, "path_length", json_count(origin->path.length));
    if (nan_rival_origin(origin))
        json_put(object, "or_made_by", op_json_identity(view, nan_rival_origin(origin)));
    if (origin->operand.op && origin->maker) {
        json_t *operand =
            json_pack("{ss}", "holds", origin->operand_is_unset ? "unset" : "infinity");
        buffer_put_json(operand, &origin->operand.buffer);
        json_put(operand, "from", op_json_identity(view, origin->maker));
        json_put(object, "operand", operand);
    }
    return object;
}

json_t *report_nan_json(struct nan_result *result)
{
    enum exit_status status = report_nan_status(result);
    json_t *object = json_pack("{ssss}", "type", "nan", "verdict",
                               status == EXIT_DIFFERENT ? "found"
                               : status == EXIT_SAME    ? "none"
                                                        : "inconclusive");
    struct nan_process *process = result->decisive;
    if (!process) {
        json_put_text(object, "reason", "the program made no GPU call");
        return object;
    }
    process_put_json(object, &process->view);
    json_put(object, "launches", json_count(process->launches));
    json_put(object, "observed_launches", json_count(process->observed_launches));
    json_put(object, "nan",
             process->lead ? origin_json(&process->view, process->lead, &process->nan)
                           : json_null());
    json_t *origins = json_array();
    array_each (origin, &process->origins.list)
        json_array_append_new(origins, origin_json(&process->view, origin, &origin->finding));
    json_put(object, "origins", origins);
    json_put(object, "origins_left_out", json_count(process->origins.left_out));
    json_put(object, "infinity", finding_json(&process->view, &process->infinity));
    json_put(object, "passed_over", json_count(process->possible_count));
    json_put(object, "first_passed_over", finding_json(&process->view, &process->possible));
    json_put_text(object, "reason", process->unobserved);
    return object;
}

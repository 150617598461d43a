/* The first NaN, as text and as JSON. */
#include <inttypes.h>

#include "cli/common/op.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"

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
    op_print(view, finding->op);
    fputs("\n  ", stdout);
    op_print_buffer(&finding->buffer);
    printf(": %s", text_counted(finding->count, one, many).text);
    if (finding->has_element)
        printf(", %selement %" PRId64, finding->count == 1 ? "" : "from ", finding->element);
    fputs(", read as ", stdout);
    if (finding->reached_launch)
        printf("%s (as launch %s reads it)", code_element_name(finding->buffer.element).text,
               text_count(finding->reached_launch).text);
    else
        op_print_type(&finding->buffer);
    printf(": %s\n", nan_confidence_name(finding->confidence));
    if (finding->window.first < finding->window.last)
        printf("  Any of %s may have written it.\n", window_title(finding->window).text);
}

static void print_heading(struct nan_process *process, const struct nan_finding *finding,
                          enum style style, const char *what)
{
    terminal_printf(style, "First %s at %s", what, op_title(finding->op).text);
    if (finding->op->type == TAPE_OP_LAUNCH)
        printf(" of %s", text_count(process->launches).text);
    if (tape_process_count(process->view.tape) > 1) {
        fputs(", in ", stdout);
        process_print(&process->view);
    }
    fputs("\n\n", stdout);
}

static void suggest_next(struct nan_process *process)
{
    const struct view *view = &process->view;
    const struct nan_finding *nan = &process->nan;
    const char *path = tape_path(view->tape), *command = tape_run(view->tape)->command;
    bool several = nan->window.first < nan->window.last;
    if (nan->op && nan->op->type == TAPE_OP_LAUNCH && !several)
        terminal_suggest("To see its inputs and who wrote them", "show", path,
                         process_flag(view).text, "--launch", window_flag(nan->window).text, NULL);
    if (nan->op)
        terminal_suggest_run(several ? "To find the very launch" : "To extract it", command, "hunt",
                             "--nan", NULL);
    else if (view->process->level == TAPE_LEVEL_CALLS)
        terminal_suggest_run("To look for one", command, "record", NULL);
    else if (*process->unobserved)
        terminal_suggest("To see what the tape covers", "show", path, process_flag(view).text,
                         "--summary", NULL);
    else if (process->possible.op)
        terminal_suggest("If those are floats", "show", path, "--nan", "--type",
                         code_element_name(process->possible.buffer.element).text, NULL);
}

void report_nan(struct nan_result *result, bool suggest)
{
    struct nan_process *process = result->decisive;
    if (!process) {
        puts("The program made no GPU call.");
        return;
    }
    if (process->nan.op) {
        print_heading(process, &process->nan, STYLE_BAD, "NaN");
        print_finding(&process->view, &process->nan, "NaN", "NaNs");
    } else {
        uint64_t launches = 0;
        for (size_t i = 0; i < result->process_count; i++)
            launches += result->processes[i].launches;
        terminal_printf(*process->unobserved ? STYLE_UNSURE : STYLE_GOOD, "No NaN found in %s\n",
                        text_counted(launches, "launch", "launches").text);
    }
    if (*process->unobserved) {
        fputs(process->nan.op ? "  An earlier one may have been missed: " : "Inconclusive: ",
              stdout);
        text_print_safe(stdout, process->unobserved);
        puts(".");
    }
    if (process->infinity.op) {
        putchar('\n');
        print_heading(process, &process->infinity, STYLE_STRONG, "infinity");
        print_finding(&process->view, &process->infinity, "infinity", "infinities");
        puts("  Masks and initial values hold infinities on purpose.");
    }
    if (process->possible.op)
        printf("\nPassed over: %s%s, from %s on, wrote bytes that are NaNs only under "
               "a type that nothing supports.\n",
               text_counted(process->possible_count, "operation", "operations").text,
               process->nan.op ? " before it" : "", op_title(process->possible.op).text);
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
    if (finding->has_element)
        json_put(object, "element", json_integer(finding->element));
    if (finding->window.first)
        json_put(object, "window", window_json(finding->window));
    if (finding->reached_launch)
        json_put(object, "reached_launch", json_count(finding->reached_launch));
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
    json_put(object, "nan", finding_json(&process->view, &process->nan));
    json_put(object, "infinity", finding_json(&process->view, &process->infinity));
    json_put(object, "passed_over", json_count(process->possible_count));
    json_put(object, "first_passed_over", finding_json(&process->view, &process->possible));
    json_put_text(object, "reason", process->unobserved);
    return object;
}

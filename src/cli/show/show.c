#include "cli/common/report.h"
#include "cli/html/page.h"
#include "cli/show/calls.h"
#include "cli/show/launch.h"
#include "cli/show/list.h"
#include "cli/show/states.h"
#include "cli/show/watch.h"

static const struct command_option show_options[] = {
    {"launch", 0, "N", "one launch in full: arguments, last writers and changed values"},
    {"nan", 0, NULL, "the first operation that wrote a NaN, and the first infinity"},
    {"steps", 0, NULL, "a line for each step of the program, which a large run gets anyway"},
    {"step", 0, "N", "the operations of one step"},
    {"summary", 0, NULL, "the totals alone"},
    {"all", 0, NULL,
     "every operation of a large run; of a watched one, every kernel and hot spot too"},
    {"json", 0, NULL, "one JSON object a line"},
    {0},
};

static int show_one_launch(const struct tape *tape, size_t process,
                           const struct arguments *arguments, const struct type_overrides *types)
{
    struct error error;
    uint64_t number;
    if (!text_parse_count(arguments_get(arguments, "launch"), &number, &error))
        return command_failf("--launch: %s", error.message);
    struct launch_history history;
    bool ok = launch_history_read(tape, process, number, types, &history, &error);
    if (ok && arguments_get(arguments, "json")) {
        json_t *object = show_launch_json(&history, &error);
        ok = object;
        if (ok)
            json_print_line(object);
    } else if (ok) {
        ok = report_launch(&history, true, &error);
    }
    launch_history_free(&history);
    return ok ? EXIT_SAME : command_fail(&error);
}

static bool print_nan(void *result, struct error *error __attribute__((unused)))
{
    report_nan(result, true);
    return true;
}

static int show_nan(const struct tape *tape, size_t process, const struct arguments *arguments,
                    const struct type_overrides *types)
{
    struct error error;
    int status;
    if (show_nan_in_states(tape, process, types, arguments, &status))
        return status;
    struct nan_result result = {0};
    bool ok =
        html_check_path(arguments, &error) && nan_search(tape, process, types, &result, &error);
    if (ok && arguments_get(arguments, "json"))
        json_print_line(report_nan_json(&result));
    else if (ok)
        report_nan(&result, true);
    struct html_subject subject = {report_nan_status(&result), .nan = &result, .print = print_nan,
                                   .context = &result};
    ok = ok && html_write(arguments, &subject, &error);
    status = ok ? (int)report_nan_status(&result) : command_fail(&error);
    nan_result_free(&result);
    return status;
}

static int show_list(const struct tape *tape, size_t process, const struct arguments *arguments)
{
    struct error error;
    const char *step = arguments_get(arguments, "step");
    struct list_request request = {.contents = step                                  ? LIST_ONE_STEP
                                               : arguments_get(arguments, "steps")   ? LIST_STEPS
                                               : arguments_get(arguments, "summary") ? LIST_SUMMARY
                                               : arguments_get(arguments, "all")     ? LIST_ALL
                                                                                 : LIST_DEFAULT};
    if (step && !text_parse_count(step, &request.step, &error))
        return command_failf("--step: %s", error.message);
    if (step && !request.step)
        return command_failf("--step: steps count from 1");
    bool ok = (arguments_get(arguments, "json") ? show_list_json : show_list_text)(tape, process,
                                                                                   request, &error);
    return ok ? EXIT_SAME : command_fail(&error);
}

static bool asks_for_calls(const struct arguments *arguments)
{
    for (const struct command_option *option = show_calls_options; option->name; option++)
        if (arguments_get(arguments, option->name))
            return true;
    return false;
}

static int asks_for_steps(const struct arguments *arguments)
{
    return !!arguments_get(arguments, "steps") + !!arguments_get(arguments, "step");
}

static int show_process(const struct tape *tape, size_t process, const struct arguments *arguments,
                        const struct type_overrides *types)
{
    if (asks_for_calls(arguments))
        return show_calls(tape, process, arguments);
    if (tape_process(tape, process)->level == TAPE_LEVEL_WATCH && !asks_for_steps(arguments))
        return show_watch(tape, process, arguments);
    if (arguments_get(arguments, "launch"))
        return show_one_launch(tape, process, arguments, types);
    return show_list(tape, process, arguments);
}

static int show_tape(const struct tape *tape, const struct arguments *arguments,
                     const struct type_overrides *types)
{
    struct error error;
    size_t chosen, count = tape_process_count(tape);
    bool json = arguments_get(arguments, "json"), one_launch = arguments_get(arguments, "launch");
    if (!process_from_arguments(arguments, tape, &chosen, &error))
        return command_fail(&error);
    if (arguments_get(arguments, "nan"))
        return show_nan(tape, chosen, arguments, types);
    if (!count && one_launch)
        return command_failf("%s: the program made no GPU call", tape_path(tape));
    if (!count)
        fputs("The program made no GPU call.\n", json ? stderr : stdout);
    if (chosen != EVERY_PROCESS)
        return show_process(tape, chosen, arguments, types);
    if (count > 1 && one_launch)
        return command_failf("%s has %zu processes: choose one with --process or --rank",
                             tape_path(tape), count);
    int status = EXIT_SAME;
    for (size_t i = 0; i < count && status == EXIT_SAME; i++) {
        if (i && !json)
            putchar('\n');
        status = show_process(tape, i, arguments, types);
    }
    return status;
}

static int run_show(const struct arguments *arguments)
{
    if (!!arguments_get(arguments, "nan") + asks_for_calls(arguments) + asks_for_steps(arguments) +
            !!arguments_get(arguments, "launch") >
        1)
        return command_failf("show: give only one of --launch, --calls, --nan, --steps and --step");
    if (arguments_get(arguments, "html") && !arguments_get(arguments, "nan"))
        return command_failf("show: --html goes with --nan");
    struct error error;
    struct type_overrides types = {0};
    struct tape *tape = reading_from_arguments(arguments, &types, &error)
                            ? (arguments_get(arguments, "nan") ? tape_open_job : tape_open)(
                                  arguments->words[0], &error)
                            : NULL;
    int status = tape ? show_tape(tape, arguments, &types) : command_fail(&error);
    if (tape)
        tape_close(tape);
    type_overrides_free(&types);
    return status;
}

COMMAND(show) = {
    .name = "show",
    .order = 20,
    .usage = "TAPE [--steps] [--step N] [--launch N] [--calls] [--nan] [--json]",
    .summary = "list a tape's operations, one launch, the calls or the first NaN",
    .description = "Lists every operation with what it wrote, or the steps of a large run, then "
                   "the totals and any fault. With --nan it "
                   "exits 1 if it finds a NaN, and 3 if it finds none but the tape has gaps.",
    .example = "kerntape show run.tape --launch 798",
    .options = {show_options, html_options, reading_options, process_options, show_calls_options},
    .min_words = 1,
    .max_words = 1,
    .run = run_show,
};

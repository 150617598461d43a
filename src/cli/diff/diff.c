#include "cli/common/terminal.h"
#include "cli/diff/options.h"
#include "cli/diff/states.h"
#include "cli/html/page.h"

static const struct command_option diff_options[] = {
    {"json", 0, NULL, "one JSON object"},
    {0},
};

static void show_progress(uint64_t operations, void *context __attribute__((unused)))
{
    terminal_progress("Comparing: %s operations", text_count(operations).text);
}

static bool print_report(void *result, struct error *error __attribute__((unused)))
{
    report_diff(result, true);
    return true;
}

static int compare(struct tape *a, struct tape *b, const struct diff_options *options,
                   const struct arguments *arguments)
{
    struct error error;
    struct diff_result result;
    int status;
    if (diff_states(a, b, options, arguments, &status))
        return status;
    bool ok = diff_tapes(a, b, options, &result, &error);
    terminal_progress_clear();
    if (ok && arguments_get(arguments, "json"))
        json_print_line(report_diff_json(&result));
    else if (ok)
        report_diff(&result, true);
    ok =
        ok && html_write(arguments,
                         &(struct html_subject){report_diff_status(&result), options->types,
                                                &result, .print = print_report, .context = &result},
                         &error);
    status = ok ? (int)report_diff_status(&result) : command_fail(&error);
    diff_result_free(&result);
    return status;
}

static int run_diff(const struct arguments *arguments)
{
    struct error error;
    struct type_overrides types = {0};
    struct diff_options options = {.types = &types, .progress = show_progress};
    struct tape *a = NULL, *b = NULL;
    bool ok = diff_options_from_arguments(arguments, &options, &error) &&
              reading_from_arguments(arguments, &types, &error) &&
              html_check_path(arguments, &error) &&
              (a = tape_open_job(arguments->words[0], &error)) &&
              (b = tape_open_job(arguments->words[1], &error));
    int status = ok ? compare(a, b, &options, arguments) : command_fail(&error);
    tape_close(a);
    tape_close(b);
    diff_options_free(&options);
    type_overrides_free(&types);
    return status;
}

COMMAND(diff) = {
    .name = "diff",
    .order = 30,
    .usage = "A B [--rtol X] [--atol X] [--ignore REGEX] [--json] [--html FILE]",
    .summary = "name the operations at which two runs begin to differ, and their causes",
    .description = "Aligns two tapes and compares what each operation wrote. Where both stored "
                   "values, it names the element. It exits 0 if the runs are the same, 1 if they "
                   "differ, and 3 if something was not observed.",
    .example = "kerntape diff good.tape bad.tape --rtol 1e-5",
    .options = {diff_options, diff_choice_options, html_options, tolerance_options,
                reading_options},
    .min_words = 2,
    .max_words = 2,
    .run = run_diff,
};

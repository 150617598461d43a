#include "cli/common/report.h"
#include "cli/drift/report.h"
#include "cli/html/page.h"

static const struct command_option drift_options[] = {
    {"json", 0, NULL, "one JSON object"},
    {0},
};

static bool print_report(void *drift, struct error *error __attribute__((unused)))
{
    report_drift(drift, true);
    return true;
}

bool drift_write_page(const struct arguments *arguments, struct drift *drift,
                      bool (*print)(void *context, struct error *error), void *context,
                      struct error *error)
{
    if (!arguments_get(arguments, "html"))
        return true;
    json_t *result = report_drift_json(drift);
    struct html_subject subject = {
        .status = report_drift_status(drift),
        .command = "drift",
        .result = result,
        .tapes = {drift->pairs.runs[0].view.tape, drift->pairs.runs[1].view.tape},
        .print = print,
        .context = context};
    bool written = html_write(arguments, &subject, error);
    json_decref(result);
    return written;
}

static int compare(struct tape *a, struct tape *b, const struct drift_options *options,
                   const struct arguments *arguments)
{
    struct error error;
    struct drift drift;
    bool ok = drift_tapes(a, b, options, &drift, &error);
    if (ok && arguments_get(arguments, "json"))
        json_print_line(report_drift_json(&drift));
    else if (ok)
        report_drift(&drift, true);
    ok = ok && drift_write_page(arguments, &drift, print_report, &drift, &error);
    int status = ok ? (int)report_drift_status(&drift) : command_fail(&error);
    drift_free(&drift);
    return status;
}

static int run_drift(const struct arguments *arguments)
{
    struct error error;
    struct type_overrides types = {0};
    struct drift_options options = {.types = &types};
    struct tape *a = NULL, *b = NULL;
    bool ok = reading_from_arguments(arguments, &types, &error) &&
              html_check_path(arguments, &error) && (a = tape_open(arguments->words[0], &error)) &&
              (b = tape_open(arguments->words[1], &error)) &&
              process_from_arguments(arguments, a, &options.processes[0], &error) &&
              process_from_arguments(arguments, b, &options.processes[1], &error);
    int status = ok ? compare(a, b, &options, arguments) : command_fail(&error);
    tape_close(a);
    tape_close(b);
    type_overrides_free(&types);
    return status;
}

COMMAND(drift) = {
    .name = "drift",
    .order = 32,
    .usage = "A B [--json] [--html FILE]",
    .summary = "compare runs that launch other kernels, and name where the error jumps",
    .description = "Matches the outputs of two tapes by content, and follows their error along "
                   "the run. The tapes need sketches, from record --sketch, or stored values. It "
                   "exits 0 if the runs are identical or close, 1 if the error jumps beyond what "
                   "inputs and rounding explain, and 3 if too little was matched.",
    .example = "kerntape drift eager.tape compiled.tape",
    .options = {drift_options, html_options, process_options, reading_options},
    .min_words = 2,
    .max_words = 2,
    .run = run_drift,
};

#include "cli/common/running.h"
#include "cli/common/terminal.h"
#include "cli/diff/options.h"
#include "cli/html/page.h"
#include "cli/hunt/drift.h"
#include "cli/hunt/report.h"
#include "cli/hunt/steps.h"
#include "cli/replay/report.h"

#define PROGRAM_SEPARATOR ":::"

static const struct command_option hunt_options[] = {
    {"output", 'o', "DIR", "the folder for tapes, logs and the reproducer (default: hunt-N)"},
    {"runs", 0, "N", "give up after N runs without a finding (default: 5, or 1 of each of two)"},
    {"nan", 0, NULL, "look for the first NaN, not for a difference"},
    {"level", 0, "LEVEL", "step: find the first bad step at that level, then record only it"},
    {"json", 0, NULL, "print one JSON object"},
    {0},
};

static bool split_programs(const struct arguments *arguments, struct hunt_options *options,
                           struct error *error)
{
    options->programs[0] = arguments->words;
    for (int i = 0; i < arguments->word_count; i++) {
        if (strcmp(arguments->words[i], PROGRAM_SEPARATOR) != 0)
            continue;
        if (options->programs[1] || i == 0 || i + 1 == arguments->word_count)
            return error_set(error, "hunt takes one program, or two with " PROGRAM_SEPARATOR
                                    " between them");
        arguments->words[i] = NULL;
        options->programs[1] = arguments->words + i + 1;
    }
    return true;
}

static bool read_options(const struct arguments *arguments, struct hunt_options *options,
                         struct type_overrides *types, struct error *error)
{
    if (!split_programs(arguments, options, error))
        return false;
    bool two_programs = options->programs[1];
    options->nan = arguments_get(arguments, "nan");
    uint64_t runs = two_programs ? 1 : HUNT_DEFAULT_RUNS;
    if (!count_from_arguments(arguments, "runs", HUNT_MAX_RUNS, &runs, error) ||
        !diff_options_from_arguments(arguments, &options->diff, error) ||
        !reading_from_arguments(arguments, types, error))
        return false;
    options->runs = runs;
    const char *level = arguments_get(arguments, "level");
    if (level && strcmp(level, "step") != 0)
        return error_set(error, "--level: a hunt starts at step, or without this option at digest");
    if (level &&
        (running_has_window(arguments) || options->diff.tolerance.given || options->diff.ignore))
        return error_set(error, "--level step takes no window, no tolerance and no --ignore");
    options->diff.within_windows |= running_has_window(arguments);
    if (arguments_get(arguments, "drift") &&
        (options->nan || options->diff.tolerance.given || options->diff.ignore || level ||
         arguments_get(arguments, "runs") || types->list.count))
        return error_set(error,
                         "--drift takes no --nan, --level, --runs, --ignore, --type or tolerance");
    if (options->nan && (two_programs || options->diff.tolerance.given || options->diff.ignore))
        return error_set(error, "--nan takes one program, no tolerance and no --ignore");
    return runs > 1 || options->nan || two_programs ||
           error_set(error, "--runs must be at least 2, to have runs to compare");
}

struct outcome {
    struct hunt *hunt;
    const struct hunt_options *options;
};

static bool print_outcome(void *context, struct error *error)
{
    const struct outcome *outcome = context;
    return report_hunt(outcome->hunt, outcome->options, error);
}

static bool write_page(const struct arguments *arguments, struct outcome outcome,
                       struct error *error)
{
    struct sighting *sighting = outcome.hunt->sighting;
    struct html_subject subject = {
        .status = report_hunt_status(outcome.hunt),
        .types = outcome.options->diff.types,
        .diff = sighting->tapes[1] ? &sighting->diff : NULL,
        .nan = sighting->tapes[1] || sighting->kind == SIGHTED_FAULT ? NULL : &sighting->nan,
        .view = sighting->views[0],
        .op = sighting->ops[0],
        .print = print_outcome,
        .context = &outcome,
    };
    return html_write(arguments, &subject, error);
}

static int hunt_for_launch(const struct arguments *arguments, struct hunt_options *options)
{
    struct error error;
    struct hunt hunt = {0};
    bool json = arguments_get(arguments, "json");
    int status = -1; /* until there is a report */
    bool done = arguments_get(arguments, "level")
                    ? hunt_from_steps(arguments, options, &hunt, &status, &error)
                    : hunt_run(options, &hunt, &error);
    if (done && status < 0) {
        status = (int)report_hunt_status(&hunt);
        if (json)
            json_print_line(report_hunt_json(&hunt));
        done = (json || report_hunt(&hunt, options, &error)) &&
               write_page(arguments, (struct outcome){&hunt, options}, &error);
    }
    status = done ? status : command_fail(&error);
    hunt_free(&hunt);
    return status;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    bool json = arguments_get(arguments, "json");
    struct buffer passed = {0};
    struct runner runner = {.progress = running_show_progress};
    struct type_overrides types = {0};
    struct hunt_options options = {
        .runner = &runner, .diff.types = &types, .sighted = json ? NULL : report_sighting};
    bool done = read_options(arguments, &options, &types, &error) &&
                running_pass_options(arguments, &passed, &error) &&
                hunt_pass_drift_options(arguments, &passed, &error);
    runner.options = buffer_bytes(&passed);
    done = done && runner_open(&runner, arguments_get(arguments, "output"), "hunt", &error) &&
           html_check_path(arguments, &error);
    int status = !done ? command_fail(&error)
                 : arguments_get(arguments, "drift")
                     ? hunt_for_drift(arguments, &runner, options.programs)
                     : hunt_for_launch(arguments, &options);
    runner_close(&runner);
    buffer_free(&passed);
    diff_options_free(&options.diff);
    type_overrides_free(&types);
    return status;
}

COMMAND(hunt) = {
    .name = "hunt",
    .order = 40,
    .usage = "[-o DIR] [--runs N] [--nan | --drift] -- PROGRAM... [::: PROGRAM...]",
    .summary = "find the first bad launch, and write a reproducer of it",
    .description =
        "Records the program until two runs differ, two programs differ, a NaN appears or a kernel "
        "faults. Then records again with a snapshot of that launch, shows its values and the "
        "host's stack, and writes DIR/repro. The program's output goes to DIR/run-N.log.",
    .example = "kerntape hunt -- python train.py",
    .options = {hunt_options, hunt_drift_options, html_options, running_passed_options,
                diff_choice_options, tolerance_options, reading_options},
    .min_words = 1,
    .runs_program = true,
    .run = run,
};

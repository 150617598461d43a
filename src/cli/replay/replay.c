#include <inttypes.h>

#include "base/clock.h"
#include "base/file.h"
#include "cli/common/terminal.h"
#include "cli/replay/report.h"
#include "replay/layout.h"

#define PROGRESS_INTERVAL (100 * MILLISECOND)

static const struct command_option replay_options[] = {
    {"launch", 0, "N", "run only this launch, from its snapshot"},
    {"repeat", 0, "N", "run it N times, and count the distinct results"},
    {"module", 0, "FILE", "take the kernels that this code object has from it"},
    {"json", 0, NULL, "print one JSON object for each process"},
    {0},
};

static void show_progress(uint64_t done, uint64_t total)
{
    static uint64_t shown;
    if (clock_now() - shown < PROGRESS_INTERVAL)
        return;
    shown = clock_now();
    terminal_progress("Replaying: %s of %s", text_count(done).text, text_count(total).text);
}

static void suggest(const struct tape *tape, const struct replay_options *options,
                    const struct replay_report *report)
{
    if (report->outcome == REPLAY_EQUAL || report->place.type != TAPE_OP_LAUNCH)
        return;
    char launch[24], process[32];
    snprintf(launch, sizeof launch, "%" PRIu64, report->place.launch);
    snprintf(process, sizeof process, "--process=%zu", options->process + 1);
    const char *chosen = tape_process_count(tape) > 1 ? process : NULL;
    putchar('\n');
    if (options->launch)
        terminal_suggest("To write a reproducer", "extract", tape_path(tape), "--launch", launch,
                         "-o", "repro", chosen, NULL);
    else if (tape_process(tape, options->process)->level == TAPE_LEVEL_FULL)
        terminal_suggest("To see the values", "replay", tape_path(tape), "--launch", launch, chosen,
                         NULL);
    else
        terminal_suggest_rerun("To run it alone, store it", tape, "record", "--launch", launch,
                               NULL);
}

static int replay_process(const struct tape *tape, const struct replay_options *options,
                          bool as_json)
{
    struct error error;
    static struct replay_report report;
    bool ran = replay_run(tape, options, &report, &error);
    terminal_progress_clear();
    if (!ran)
        return command_fail(&error);
    if (as_json) {
        json_t *object = report_replay_json(&report);
        json_put(object, "process", json_count(options->process + 1));
        json_print_line(object);
    } else {
        if (tape_process_count(tape) > 1)
            printf("Process %zu of %zu: ", options->process + 1, tape_process_count(tape));
        report_replay(&report, options);
        suggest(tape, options, &report);
    }
    return report_replay_status(&report);
}

static int replay_processes(const struct arguments *arguments, const struct tape *tape,
                            struct replay_options *options)
{
    struct error error;
    size_t chosen, count = tape_process_count(tape);
    if (!(options->launch || !count ? one_process_from_arguments
                                    : process_from_arguments)(arguments, tape, &chosen, &error))
        return command_fail(&error);
    int status = EXIT_SAME;
    for (size_t i = 0; i < count && (status == EXIT_SAME || status == EXIT_INCONCLUSIVE); i++) {
        options->process = i;
        if (chosen == EVERY_PROCESS || chosen == i)
            status = replay_process(tape, options, arguments_get(arguments, "json")) ?: status;
    }
    return status;
}

static bool read_options(const struct arguments *arguments, struct replay_options *options,
                         struct type_overrides *types, struct error *error)
{
    const char *module = arguments_get(arguments, "module");
    if (!count_from_arguments(arguments, "launch", UINT64_MAX, &options->launch, error) ||
        !count_from_arguments(arguments, "repeat", REPLAY_MAX_REPEAT, &options->repeat, error) ||
        !tolerance_from_arguments(arguments, &options->tolerance, error) ||
        !reading_from_arguments(arguments, types, error) ||
        (module && !file_map(module, &options->module, error)))
        return false;
    if (module && !options->module.size)
        return error_set(error, "%s: the file is empty", module);
    return options->launch || !options->tolerance.given ||
           error_set(error, "a tolerance needs --launch, since a whole tape is checked by digests");
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct type_overrides types = {0};
    struct replay_options options = {.repeat = 1, .types = &types, .progress = show_progress};
    struct tape *tape = read_options(arguments, &options, &types, &error)
                            ? tape_open(arguments->words[0], &error)
                            : NULL;
    if (tape)
        layout_keep_clear_of(tape);
    int status = tape ? replay_processes(arguments, tape, &options) : command_fail(&error);
    if (tape)
        tape_close(tape);
    file_unmap(options.module);
    type_overrides_free(&types);
    return status;
}

COMMAND(replay) = {
    .name = "replay",
    .order = 50,
    .usage = "TAPE [--launch N] [--repeat N] [--module FILE]",
    .summary = "run a tape or one launch again, and check the results",
    .description =
        "Runs a tape that was recorded with --level replay or full, without the program, and "
        "reports the first write set that differs. With --launch, runs one launch from its "
        "snapshot and compares the values. Memory goes back at its recorded addresses where the "
        "runtime allows it.",
    .example = "kerntape replay run.tape --launch 798 --repeat 20",
    .options = {replay_options, tolerance_options, reading_options, process_options},
    .min_words = 1,
    .max_words = 1,
    .run = run,
};

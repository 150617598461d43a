#include <strings.h>

#include "base/text.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"
#include "tape/switch.h"

static bool is_running(const struct tape *tape, size_t process, bool *running, struct error *error)
{
    struct tape_reader *reader = tape_reader_open(tape, process, error);
    *running = reader && log_view_ending(tape_reader_log(reader)) == LOG_INTERRUPTED &&
               !tape_run(tape)->ended;
    tape_reader_close(reader);
    return reader;
}

static bool switch_processes(const struct tape *tape, size_t chosen, bool on, size_t *count,
                             struct error *error)
{
    for (size_t i = 0; i < tape_process_count(tape); i++) {
        bool running;
        if (chosen != EVERY_PROCESS && i != chosen)
            continue;
        if (!(tape_process(tape, i)->flags & TAPE_SWITCHED))
            return error_set(error, "%s has no switch: record with --on-demand or --level step",
                             tape_path(tape));
        if (!is_running(tape, i, &running, error) ||
            (running && !tape_switch_set(tape_process_folder(tape, i), on, error)))
            return false;
        *count += running;
    }
    return *count || error_set(error, "%s: %s", tape_path(tape),
                               tape_process_count(tape) || tape_run(tape)->ended
                                   ? "the program has ended"
                                   : "the program has made no GPU call yet");
}

static int run(const struct arguments *arguments)
{
    const char *position = arguments->words[1];
    bool on = strcasecmp(position, "on") == 0;
    if (!on && strcasecmp(position, "off") != 0)
        return command_failf("deep: '%s' is neither on nor off", position);
    struct error error;
    size_t chosen, count = 0;
    struct tape *tape = tape_open(arguments->words[0], &error);
    bool done = tape && process_from_arguments(arguments, tape, &chosen, &error) &&
                switch_processes(tape, chosen, on, &count, &error);
    if (done)
        printf("Deep recording is %s in %s, from the next step on.\n", on ? "on" : "off",
               text_counted(count, "process", "processes").text);
    tape_close(tape);
    return done ? EXIT_SAME : command_fail(&error);
}

COMMAND(deep) = {
    .name = "deep",
    .order = 15,
    .usage = "TAPE on|off",
    .summary = "turn the recording of every operation on or off in a running job",
    .description = "For a job that is recorded with --level step or --on-demand. The change comes "
                   "at the start of the next step, or in a program with no steps, at its next "
                   "launch or copy.",
    .example = "kerntape deep run.tape on",
    .options = {process_options},
    .min_words = 2,
    .max_words = 2,
    .run = run,
};

#include "base/text.h"
#include "cli/command.h"
#include "tape/reader.h"

static const char *const ending_notes[] = {
    [LOG_FINISHED] = "",
    [LOG_INTERRUPTED] = "; it stops early: the process was killed, crashed or still runs",
    [LOG_DISK_FULL] = "; it stops early: the disk was full",
    [LOG_SIZE_LIMIT] = "; it stops early: the size limit was reached",
    [LOG_WRITE_FAILED] = "; it stops early: a write failed",
    [LOG_UNSWEPT] = "; it stops early: the process left by _exit or exec",
};

static int run(const struct arguments *arguments)
{
    struct error error;
    struct tape *tape = tape_open(arguments->words[0], &error);
    if (!tape)
        return command_fail(&error);
    int status = EXIT_SAME;
    for (size_t i = 0; i < tape_process_count(tape); i++) {
        struct tape_totals totals;
        if (!tape_verify(tape, i, &totals, &error)) {
            status = command_fail(&error);
            continue;
        }
        text_print_safe(stdout, tape_path(tape));
        printf(": process %zu (pid %u) is intact: %s, %s, %s (%s)%s\n", i + 1,
               tape_process(tape, i)->pid, text_counted(totals.records, "record", "records").text,
               text_counted(totals.operations, "operation", "operations").text,
               text_counted(totals.blobs, "blob", "blobs").text, text_size(totals.bytes).text,
               ending_notes[totals.ending]);
    }
    if (!tape_process_count(tape)) {
        text_print_safe(stdout, tape_path(tape));
        puts(": intact; the program made no GPU call");
    }
    tape_close(tape);
    return status;
}

COMMAND(check) = {
    .name = "check",
    .order = 120,
    .usage = "TAPE",
    .summary = "verify every record and blob of a tape",
    .description = "Reads all of a tape against its checksums. Exits 0 if it is intact, even where "
                   "its process was killed, and 2 if a file is damaged, cut off or missing.",
    .example = "kerntape check a.tape",
    .min_words = 1,
    .max_words = 1,
    .run = run,
};

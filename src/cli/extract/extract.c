#include "base/text.h"
#include "cli/common/terminal.h"
#include "cli/replay/report.h"
#include "workflow/shrink.h"

static const struct command_option extract_options[] = {
    {"launch", 0, "N", "the launch, which must have a snapshot"},
    {"output", 'o', "DIR", "the folder to write, which must be new or empty"},
    {"shrink", 0, NULL, "zero all the input that the fault does not need; this runs the kernel"},
    {"neighbours", 0, NULL, "keep the stored bytes beside each buffer, for reads out of bounds"},
    {0},
};

static void show_progress(unsigned trial, uint64_t size)
{
    terminal_progress("Shrinking, trial %u%s%s", trial, size ? ": " : "",
                      size ? text_size(size).text : "");
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct extract_options options = {.folder = arguments_get(arguments, "output"),
                                      .keeps_neighbours = arguments_get(arguments, "neighbours")};
    if (!count_from_arguments(arguments, "launch", UINT64_MAX, &options.launch, &error))
        return command_fail(&error);
    if (!options.launch || !options.folder || !*options.folder)
        return command_failf("extract needs --launch N and -o DIR");
    struct tape *tape = tape_open(arguments->words[0], &error);
    if (!tape)
        return command_fail(&error);
    struct extraction extraction = {0};
    bool written = one_process_from_arguments(arguments, tape, &options.process, &error) &&
                   (arguments_get(arguments, "shrink")
                        ? shrink_launch(tape, &options, show_progress, &extraction, &error)
                        : extract_launch(tape, &options, &extraction, &error));
    terminal_progress_clear();
    if (written)
        report_extraction(&extraction, tape, &options);
    extraction_free(&extraction);
    tape_close(tape);
    return written ? EXIT_SAME : command_fail(&error);
}

COMMAND(extract) = {
    .name = "extract",
    .order = 60,
    .usage = "TAPE --launch N -o DIR [--shrink]",
    .summary = "write one launch as a standalone reproducer",
    .description =
        "Writes a short C program with the kernel's code, its inputs and its recorded result. It "
        "needs a C compiler and the GPU runtime's library, and neither kerntape, the tape nor the "
        "original program. `make -C DIR run` exits 0 when it reproduces the recorded result.",
    .example = "kerntape extract run.tape --launch 798 -o repro",
    .options = {extract_options, process_options},
    .min_words = 1,
    .max_words = 1,
    .run = run,
};

#include "cli/command.h"
#include "cli/common/terminal.h"
#include "cli/ranks/report.h"

static const struct command_option ranks_options[] = {
    {"full-names", 0, NULL, "do not shorten kernel names"},
    {"json", 0, NULL, "one JSON object"},
    {0},
};

static int run(const struct arguments *arguments)
{
    struct error error;
    struct ranks_result result = {0};
    terminal_use_full_names(arguments_get(arguments, "full-names"));
    struct tape *tape = tape_open_job(arguments->words[0], &error);
    bool ok = tape && ranks_check(tape, &result, &error);
    if (ok && arguments_get(arguments, "json"))
        json_print_line(report_ranks_json(&result));
    else if (ok)
        report_ranks(&result);
    int status = !ok                      ? command_fail(&error)
                 : result.findings.count  ? EXIT_DIFFERENT
                 : result.unchecked.count ? EXIT_INCONCLUSIVE
                                          : EXIT_SAME;
    ranks_result_free(&result);
    tape_close(tape);
    return status;
}

COMMAND(ranks) = {
    .name = "ranks",
    .order = 37,
    .usage = "TAPE [--json]",
    .summary = "check the ranks of one job against each other",
    .description = "Needs no second run. It finds results and parameters that must be equal on "
                   "several ranks and are not, ranks that asked for different collectives, and in "
                   "a hung job, who waits in what and who never arrived. It exits 0 if it finds "
                   "nothing, 1 if it does, and 3 if a rank could not be checked.",
    .example = "kerntape ranks job.tape",
    .options = {ranks_options},
    .min_words = 1,
    .max_words = 1,
    .run = run,
};

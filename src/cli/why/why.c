#include "analysis/why.h"
#include "cli/common/op.h"
#include "cli/common/report.h"
#include "cli/common/terminal.h"

enum {
    DEFAULT_DEPTH = 3,
    MAX_DEPTH = 1000000,
    MAX_SHOWN = 200,
};

static const struct command_option why_options[] = {
    {"launch", 0, "N", "the launch to explain, from 1"},
    {"argument", 0, "K", "only what it reads through this argument, by index from 0 or by name"},
    {"depth", 0, "D", "how many operations back to go (default: 3)"},
    {"full-names", 0, NULL, "do not shorten kernel names"},
    {"json", 0, NULL, "one JSON object for each operation"},
    {0},
};

static void print_json(struct why *why)
{
    array_each (feeder, &why->feeders) {
        json_t *object = op_json(feeder->view, feeder->op);
        process_put_json(object, feeder->view);
        json_put(object, "depth", json_count(feeder->depth));
        if (feeder->argument != NO_ARGUMENT)
            json_put(object, "argument", json_integer(feeder->argument));
        json_put(object, "fed", op_json_identity(feeder->view, feeder->fed));
        json_put(object, "certain", json_boolean(!feeder->overlapped));
        if (!json_print_line(object))
            return;
    }
}

static void print_feeder(struct why *why, const struct feeder *feeder)
{
    printf("%5u  ", feeder->depth);
    if (feeder->view != why->view)
        printf("in %s, ", process_title(feeder->view->tape, feeder->view->index).text);
    printf("%s: ", op_title(feeder->op).text);
    op_print(feeder->view, feeder->op);
    fputs("\n       ", stdout);
    if (op_print_source(feeder->view, feeder->op))
        fputs("; ", stdout);
    fputs("feeds ", stdout);
    if (feeder->argument != NO_ARGUMENT)
        printf("argument %d of ", feeder->argument);
    printf("%s%s\n", op_title(feeder->fed).text,
           feeder->overlapped ? ", unless an operation that overlapped it does" : "");
}

static void print_text(struct why *why)
{
    terminal_printf(STYLE_STRONG, "Launch %s", text_count(why->op->launch.number).text);
    fputs("\n\n  ", stdout);
    op_print(why->view, why->op);
    puts("\n");
    if (why->feeders.count)
        terminal_printf(STYLE_FAINT, "depth  what it was given was last written by\n");
    else if (!*why->unobserved)
        puts(
            "Nothing had changed what it was given. A kernel that wrote the bytes that were there, "
            "such as zeros over the fill, does not show.");
    for (size_t i = 0; i < MIN(why->feeders.count, MAX_SHOWN); i++)
        print_feeder(why, &why->feeders.items[i]);
    if (why->feeders.count > MAX_SHOWN)
        printf("  ... %s in all; --json lists them\n", text_count(why->feeders.count).text);
    if (*why->unobserved) {
        terminal_printf(STYLE_UNSURE, "\nThe list may lack some: ");
        text_print_safe(stdout, why->unobserved);
        putchar('\n');
    }
}

static bool read_query(const struct arguments *arguments, const struct tape *tape,
                       struct why_query *query, struct error *error)
{
    const char *launch = arguments_get(arguments, "launch"),
               *depth = arguments_get(arguments, "depth");
    uint64_t steps = DEFAULT_DEPTH;
    if (!launch)
        return error_set(error, "why: say which launch, with --launch N");
    if (!text_parse_count(launch, &query->launch, error))
        return error_prefix(error, "--launch");
    if (depth && !text_parse_count(depth, &steps, error))
        return error_prefix(error, "--depth");
    if (!steps || steps > MAX_DEPTH)
        return error_set(error, "--depth: it counts from 1 to %s", text_count(MAX_DEPTH).text);
    query->depth = (uint32_t)steps;
    query->argument = arguments_get(arguments, "argument");
    if (!process_from_arguments(arguments, tape, &query->process, error))
        return false;
    if (query->process == EVERY_PROCESS && tape_process_count(tape) > 1)
        return error_set(error, "%s has %zu processes: choose one with --process or --rank",
                         tape_path(tape), tape_process_count(tape));
    query->process = query->process == EVERY_PROCESS ? 0 : query->process;
    return true;
}

static int run_why(const struct arguments *arguments)
{
    struct error error;
    struct why_query query;
    struct why why = {0};
    terminal_use_full_names(arguments_get(arguments, "full-names"));
    struct tape *tape = tape_open_job(arguments->words[0], &error);
    bool ok =
        tape && read_query(arguments, tape, &query, &error) && why_find(tape, &query, &why, &error);
    if (ok)
        (arguments_get(arguments, "json") ? print_json : print_text)(&why);
    int status = !ok ? command_fail(&error) : *why.unobserved ? EXIT_INCONCLUSIVE : EXIT_SAME;
    why_free(&why);
    tape_close(tape);
    return status;
}

COMMAND(why) = {
    .name = "why",
    .order = 35,
    .usage = "TAPE --launch N [--argument K] [--depth D] [--json]",
    .summary = "list the operations whose results fed a launch, nearest first",
    .description =
        "Goes back from a launch through the buffers that it was given, to the "
        "operations that last wrote them, and on from those, through collectives into other "
        "ranks too. It exits 3 if something before the launch was not observed, so that the list "
        "may lack some.",
    .example = "kerntape why run.tape --launch 798 --depth 2",
    .options = {why_options, process_options},
    .min_words = 1,
    .max_words = 1,
    .run = run_why,
};

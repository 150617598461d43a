#include "capture/options.h"
#include "cli/audit/report.h"
#include "cli/common/running.h"
#include "cli/html/page.h"

static const struct command_option audit_options[] = {
    {"output", 'o', "DIR", "the folder for the tape and the program's output (default: audit-N)"},
    {"check", 0, "NAMES", "any of nondeterministic, uninitialized, out_of_bounds and race (all)"},
    {"repeat", 0, "N", "how often to run a launch again from the same bytes (4)"},
    {"suppressions", 0, "FILE", "accept the findings that its lines of CHECK:PATTERN match"},
    {"reproduce", 0, NULL, "run the program once more, and write a reproducer of each finding"},
    {"json", 0, NULL, "print one JSON object"},
    {0},
};

static bool read_options(const struct arguments *arguments, struct audit_options *options,
                         struct suppressions *suppressions, struct error *error)
{
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *given = &arguments->options[i];
        uint32_t checks = 0;
        if (strcmp(given->name, "check") == 0 && !tape_checks_parse(given->value, &checks, error))
            return error_prefix(error, "--check");
        options->checks |= checks;
        if (strcmp(given->name, "suppressions") == 0 &&
            !suppressions_read(given->value, suppressions, error))
            return false;
    }
    return true;
}

static bool read_tape(const struct arguments *arguments, const struct audit_options *options,
                      struct audit_run *audit, struct error *error)
{
    if (arguments->word_count > 1)
        return error_set(error, "audit takes one tape, or a program after --");
    static const char *const of_runs[] = {"output", "repeat", "reproduce"};
    for (size_t i = 0; i < COUNT_OF(of_runs); i++)
        if (arguments_get(arguments, of_runs[i]))
            return error_set(error, "--%s needs a program to run, and not a tape", of_runs[i]);
    return html_check_path(arguments, error) &&
           (audit->tape = tape_open(arguments->words[0], error)) &&
           audit_tape(audit->tape, options, &audit->result, error);
}

static bool run_program(const struct arguments *arguments, const struct audit_options *options,
                        struct audit_run *audit, struct error *error)
{
    struct buffer passed = {0}, own = {0};
    struct runner runner = {.progress = running_show_progress};
    if (arguments_get(arguments, "repeat"))
        run_options_add(&own, "repeat", arguments_get(arguments, "repeat"));
    bool done = running_pass_options(arguments, &passed, error);
    runner.options = buffer_bytes(&passed);
    done = done && runner_open(&runner, arguments_get(arguments, "output"), "audit", error) &&
           html_check_path(arguments, error) &&
           audit_program(&runner, arguments->words, buffer_bytes(&own), options, audit, error) &&
           (!arguments_get(arguments, "reproduce") || audit_reproduce(&runner, audit, error));
    runner_close(&runner);
    buffer_free(&passed);
    buffer_free(&own);
    return done;
}

static bool print_text(void *audit, struct error *error)
{
    (void)error;
    report_audit(audit);
    return true;
}

static bool report(const struct arguments *arguments, const struct audit_options *options,
                   struct audit_run *audit, struct error *error)
{
    json_t *object = report_audit_json(audit);
    if (arguments_get(arguments, "json"))
        json_print_line(json_incref(object));
    else
        report_audit(audit);
    struct html_subject subject = {.status = report_audit_status(&audit->result),
                                   .command = "audit",
                                   .result = object,
                                   .tapes = {audit->tape},
                                   .types = options->types,
                                   .print = print_text,
                                   .context = audit};
    bool written = html_write(arguments, &subject, error);
    json_decref(object);
    return written;
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct suppressions suppressions = {0};
    struct type_overrides types = {0};
    struct audit_options options = {.suppressions = &suppressions, .types = &types};
    struct audit_run audit = {0};
    bool done =
        read_options(arguments, &options, &suppressions, &error) &&
        reading_from_arguments(arguments, &types, &error) &&
        (arguments->names_tape ? read_tape : run_program)(arguments, &options, &audit, &error) &&
        report(arguments, &options, &audit, &error);
    int status = done ? (int)report_audit_status(&audit.result) : command_fail(&error);
    audit_run_free(&audit);
    suppressions_free(&suppressions);
    type_overrides_free(&types);
    return status;
}

COMMAND(audit) = {
    .name = "audit",
    .order = 35,
    .usage = "[-o DIR] [--check NAMES] -- PROGRAM... | TAPE",
    .summary = "list nondeterministic kernels, races, stray writes and reads of unset memory",
    .description =
        "Runs the program once. A few launches of each kernel, shape and call site are run again "
        "on "
        "the device, from the same bytes and with unset bytes changed, and the program goes on "
        "from "
        "its own result. Its output goes to DIR/run-1.log. Given a tape, it lists the races there.",
    .example = "kerntape audit -- python train.py",
    .options = {audit_options, html_options, running_passed_options, reading_options},
    .min_words = 1,
    .runs_program = true,
    .takes_tape_instead = true,
    .run = run,
};

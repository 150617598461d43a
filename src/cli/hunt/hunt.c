#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"
#include "capture/options.h"
#include "cli/common/terminal.h"
#include "cli/html/page.h"
#include "cli/hunt/report.h"
#include "cli/replay/report.h"

#define PROGRAM_SEPARATOR ":::"
#define POLL_INTERVAL (10 * MILLISECOND)
#define POLLS_PER_PROGRESS 20

static const struct command_option hunt_options[] = {
    {"output", 'o', "DIR", "the folder for tapes, logs and the reproducer (default: hunt-N)"},
    {"runs", 0, "N", "give up after N runs without a finding (default: 5, or 1 of each of two)"},
    {"nan", 0, NULL, "look for the first NaN, not for a difference"},
    {"json", 0, NULL, "print one JSON object"},
    {0},
};

/* These go on to `record` as they are. */
static const struct command_option passed_options[] = {
    {"exact", 0, NULL, "read every reachable allocation whole, from the first run on"},
    {"serialize", 0, NULL, "wait after each operation, from the first run on"},
    {"fill", 0, "BYTE|none", "what new allocations are filled with"},
    {"max-size", 0, "SIZE", "the most that each tape may take"},
    {0},
};

struct runner {
    const struct arguments *arguments;
    char **programs[2];
    bool quiet;
    off_t input_position; /* -1 unless stdin is a file, which every run can read */
};

struct words {
    ARRAY(const char *) list;
    bool failed;
};

static void add_word(struct words *words, const char *word)
{
    words->failed |= !array_push(&words->list, word);
}

static void add_option(struct words *words, const char *flag, const char *value)
{
    if (*value) {
        add_word(words, flag);
        add_word(words, value);
    }
}

static void compose_command(const struct runner *runner, const struct hunt_recording *recording,
                            char flags[][32], struct words *words)
{
    add_word(words, "kerntape");
    add_word(words, "record");
    add_option(words, "-o", recording->tape);
    add_option(words, "--level", capture_level_name(recording->level));
    add_option(words, "--launch", recording->launches);
    add_option(words, "--sweep-launches", recording->sweep_launches);
    if (recording->exact)
        add_word(words, "--exact");
    if (recording->serialize)
        add_word(words, "--serialize");
    for (size_t i = 0; passed_options[i].name; i++) {
        const char *value = arguments_get(runner->arguments, passed_options[i].name);
        snprintf(flags[i], sizeof flags[i], "--%s", passed_options[i].name);
        if (value)
            add_word(words, flags[i]);
        if (value && passed_options[i].value_name)
            add_word(words, value);
    }
    add_word(words, "--");
    for (char **word = runner->programs[recording->program]; *word; word++)
        add_word(words, *word);
    add_word(words, NULL);
}

static _Noreturn void become_recorder(const struct runner *runner, int log, const char **words)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (runner->input_position < 0)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    else
        lseek(STDIN_FILENO, runner->input_position, SEEK_SET);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0)
        execv(self, (char **)words);
    perror("kerntape: cannot run itself");
    _exit(EXIT_BAD_INPUT);
}

static int wait_with_progress(pid_t child, const struct hunt_recording *recording)
{
    uint64_t start = clock_now();
    int status = 0;
    for (unsigned polls = 0; waitpid(child, &status, WNOHANG) == 0; polls++) {
        if (polls % POLLS_PER_PROGRESS == 0)
            terminal_progress("Run %u%s%s%s%s: %u s", recording->number,
                              *recording->launches ? ", storing launch " : "", recording->launches,
                              recording->exact ? ", exactly" : "",
                              recording->serialize ? ", serialized" : "",
                              (unsigned)((clock_now() - start) / SECOND));
        clock_sleep(POLL_INTERVAL);
    }
    terminal_progress_clear();
    return status;
}

/* When `record` cannot start the program, its one line is all that the log holds. */
static bool check_log(const char *path, struct error *error)
{
    static const char prefix[] = "kerntape: ";
    struct bytes log;
    if (!file_map(path, &log, error))
        return false;
    size_t skipped = strlen(prefix);
    bool refused = log.size > skipped && log.size < sizeof error->message &&
                   memcmp(log.data, prefix, skipped) == 0 &&
                   memchr(log.data, '\n', log.size) == log.data + log.size - 1;
    if (refused)
        error_format(error, "%.*s", (int)(log.size - skipped - 1), log.data + skipped);
    file_unmap(log);
    if (refused)
        unlink(path);
    return !refused;
}

static bool record(const struct hunt_recording *recording, void *context, struct error *error)
{
    const struct runner *runner = context;
    int log = open(recording->log, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (log < 0)
        return error_set_errno(error, "%s", recording->log);
    char flags[COUNT_OF(passed_options)][32];
    struct words words = {0};
    compose_command(runner, recording, flags, &words);
    fflush(NULL);
    pid_t child = words.failed ? -1 : fork();
    if (child == 0)
        become_recorder(runner, log, words.list.items);
    bool started = child > 0 || error_set_errno(error, "cannot start a run");
    close(log);
    array_free(&words.list);
    if (!started)
        return false;
    int status = wait_with_progress(child, recording);
    int code = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
    if (code == 128 + SIGINT || code == 128 + SIGTERM)
        return error_set(error, "run %u was interrupted", recording->number);
    return (code != EXIT_BAD_INPUT && code != 126 && code != 127) ||
           check_log(recording->log, error);
}

static void sighted(struct sighting *sighting, void *context)
{
    if (!((const struct runner *)context)->quiet)
        report_sighting(sighting);
}

static bool split_programs(const struct arguments *arguments, struct runner *runner,
                           struct error *error)
{
    runner->programs[0] = arguments->words;
    for (int i = 0; i < arguments->word_count; i++) {
        if (strcmp(arguments->words[i], PROGRAM_SEPARATOR) != 0)
            continue;
        if (runner->programs[1] || i == 0 || i + 1 == arguments->word_count)
            return error_set(error, "hunt takes one program, or two with " PROGRAM_SEPARATOR
                                    " between them");
        arguments->words[i] = NULL;
        runner->programs[1] = arguments->words + i + 1;
    }
    return true;
}

static bool read_options(const struct arguments *arguments, struct runner *runner,
                         struct hunt_options *options, struct type_overrides *types,
                         struct error *error)
{
    if (!split_programs(arguments, runner, error))
        return false;
    options->two_programs = runner->programs[1] != NULL;
    options->nan = arguments_get(arguments, "nan");
    uint64_t runs = options->two_programs ? 1 : HUNT_DEFAULT_RUNS;
    if (!count_from_arguments(arguments, "runs", HUNT_MAX_RUNS, &runs, error) ||
        !tolerance_from_arguments(arguments, &options->diff.tolerance, error) ||
        !reading_from_arguments(arguments, types, error))
        return false;
    options->runs = runs;
    if (options->nan && (options->two_programs || options->diff.tolerance.given))
        return error_set(error, "--nan takes one program, and no tolerance");
    return runs > 1 || options->nan || options->two_programs ||
           error_set(error, "--runs must be at least 2, to have runs to compare");
}

static bool make_folder(const char *given, char folder[PATH_MAX], struct error *error)
{
    if (given) {
        int length = (int)strlen(given);
        while (length > 1 && given[length - 1] == '/')
            length--;
        return path_format(folder, error, "%.*s", length, given) &&
               output_create_folder(folder, error);
    }
    struct stat status;
    unsigned number = 0;
    do
        snprintf(folder, PATH_MAX, "hunt-%u", ++number);
    while (lstat(folder, &status) == 0);
    return output_create_folder(folder, error);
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
    struct nan_process *searched = sighting->nan.decisive;
    struct html_subject subject = {
        .status = report_hunt_status(outcome.hunt),
        .types = outcome.options->diff.types,
        .diff = sighting->tapes[1] ? &sighting->diff : NULL,
        .view = searched ? &searched->view : sighting->views[0],
        .op = sighting->ops[0],
        .buffer = sighting->quarry == QUARRY_NAN && searched ? &searched->nan.buffer : NULL,
        .print = print_outcome,
        .context = &outcome,
    };
    return html_write(arguments, &subject, error);
}

static int run(const struct arguments *arguments)
{
    struct error error;
    struct stat input;
    bool input_is_file = fstat(STDIN_FILENO, &input) == 0 && S_ISREG(input.st_mode);
    struct runner runner = {.arguments = arguments,
                            .quiet = arguments_get(arguments, "json"),
                            .input_position =
                                input_is_file ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1};
    char folder[PATH_MAX] = "";
    struct type_overrides types = {0};
    struct hunt_options options = {.folder = folder,
                                   .diff.types = &types,
                                   .record = record,
                                   .sighted = sighted,
                                   .context = &runner};
    struct hunt hunt = {0};
    bool done = read_options(arguments, &runner, &options, &types, &error) &&
                make_folder(arguments_get(arguments, "output"), folder, &error) &&
                html_check_path(arguments, &error) && hunt_run(&options, &hunt, &error);
    if (done && runner.quiet)
        json_print_line(report_hunt_json(&hunt));
    else if (done)
        done = report_hunt(&hunt, &options, &error);
    done = done && write_page(arguments, (struct outcome){&hunt, &options}, &error);
    if (!done && !arguments_get(arguments, "output"))
        rmdir(folder); /* if no run began */
    int status = done ? (int)report_hunt_status(&hunt) : command_fail(&error);
    hunt_free(&hunt);
    type_overrides_free(&types);
    return status;
}

COMMAND(hunt) = {
    .name = "hunt",
    .order = 40,
    .usage = "[-o DIR] [--runs N] [--nan] -- PROGRAM... [::: PROGRAM...]",
    .summary = "find the first bad launch, and write a reproducer of it",
    .description =
        "Records the program until two runs differ, two programs differ, a NaN appears or a kernel "
        "faults. Then records again with a snapshot of that launch, shows its values and the "
        "host's stack, and writes DIR/repro. The program's output goes to DIR/run-N.log.",
    .example = "kerntape hunt -- python train.py",
    .options = {hunt_options, html_options, passed_options, tolerance_options, reading_options},
    .min_words = 1,
    .runs_program = true,
    .run = run,
};

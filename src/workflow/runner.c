#include "workflow/runner.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/output.h"

#define POLL_INTERVAL (10 * MILLISECOND)
#define POLLS_PER_PROGRESS 20
#define RECORD_REFUSED 2 /* the status of `record` when it cannot start the program */

struct words {
    ARRAY(const char *) list;
    bool failed;
};

void run_options_add(struct buffer *options, const char *flag, const char *value)
{
    buffer_printf(options, "--%s%s", flag, value ? "=" : "");
    buffer_string(options, value);
}

bool runner_open(struct runner *runner, const char *folder, const char *stem, struct error *error)
{
    struct stat status;
    bool input_is_file = fstat(STDIN_FILENO, &status) == 0 && S_ISREG(status.st_mode);
    runner->input_position = input_is_file ? lseek(STDIN_FILENO, 0, SEEK_CUR) : -1;
    runner->chose_folder = !folder;
    if (folder) {
        int length = (int)strlen(folder);
        while (length > 1 && folder[length - 1] == '/')
            length--;
        if (!path_format(runner->folder, error, "%.*s", length, folder))
            return false;
    } else {
        unsigned number = 0;
        do
            snprintf(runner->folder, sizeof runner->folder, "%s-%u", stem, ++number);
        while (lstat(runner->folder, &status) == 0);
    }
    return output_create_folder(runner->folder, error);
}

void runner_close(struct runner *runner)
{
    if (runner->chose_folder)
        rmdir(runner->folder);
}

static void add_word(struct words *words, const char *word)
{
    words->failed |= !array_push(&words->list, word);
}

static void add_options(struct words *words, struct bytes options)
{
    for (size_t at = 0; at < options.size; at += strlen((const char *)options.data + at) + 1)
        add_word(words, (const char *)options.data + at);
}

static void compose_command(const struct runner *runner, const struct run *run, struct words *words)
{
    add_word(words, "kerntape");
    add_word(words, "record");
    add_word(words, "-o");
    add_word(words, run->tape);
    add_options(words, runner->options);
    add_options(words, run->options);
    add_word(words, "--");
    for (char *const *word = run->program; *word; word++)
        add_word(words, *word);
    add_word(words, NULL);
}

static _Noreturn void become_recorder(const struct runner *runner, const struct run *run, int log,
                                      const char **words)
{
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    if (runner->input_position < 0)
        dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    else
        lseek(STDIN_FILENO, runner->input_position, SEEK_SET);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (run->variable)
        putenv((char *)run->variable);
    char self[PATH_MAX] = "";
    if (readlink("/proc/self/exe", self, sizeof self - 1) > 0)
        execv(self, (char **)words);
    perror("kerntape: cannot run itself");
    _exit(RECORD_REFUSED);
}

static int wait_with_progress(const struct runner *runner, const struct run *run, pid_t child)
{
    uint64_t start = clock_now();
    int status = 0;
    for (unsigned polls = 0; waitpid(child, &status, WNOHANG) == 0; polls++) {
        if (runner->progress && polls % POLLS_PER_PROGRESS == 0)
            runner->progress(run, (unsigned)((clock_now() - start) / SECOND));
        clock_sleep(POLL_INTERVAL);
    }
    if (runner->progress)
        runner->progress(NULL, 0);
    return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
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

bool runner_record(struct runner *runner, struct run *run, struct error *error)
{
    run->number = ++runner->runs;
    if (!path_format(run->tape, error, "%s/run-%u.tape", runner->folder, run->number) ||
        !path_format(run->log, error, "%s/run-%u.log", runner->folder, run->number))
        return false;
    int log = open(run->log, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (log < 0)
        return error_set_errno(error, "%s", run->log);
    struct words words = {0};
    compose_command(runner, run, &words);
    fflush(NULL);
    signal(SIGCHLD, SIG_DFL);
    pid_t child = words.failed ? -1 : fork();
    if (child == 0)
        become_recorder(runner, run, log, words.list.items);
    bool started = child > 0 || error_set_errno(error, "cannot start a run");
    close(log);
    array_free(&words.list);
    if (!started)
        return false;
    int status = wait_with_progress(runner, run, child);
    if (status == 128 + SIGINT || status == 128 + SIGTERM)
        return error_set(error, "run %u was interrupted", run->number);
    return (status != RECORD_REFUSED && status != 126 && status != 127) ||
           check_log(run->log, error);
}

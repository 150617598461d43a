#include "cli/common/program.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/text.h"
#include "capture/options.h"
#include "cli/common/output_tape.h"

const struct command_option program_output_options[] = {
    {"output", 'o', "TAPE", "the folder to write (PROGRAM-N.tape)"},
    {"force", 0, NULL, "replace a tape that is there"},
    {0},
};

static const int passed_signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
static volatile sig_atomic_t child;

bool program_find_library(const char *name, char path[PATH_MAX], struct error *error)
{
    char prefix[PATH_MAX];
    if (!realpath("/proc/self/exe", prefix))
        return error_set_errno(error, "/proc/self/exe");
    for (int up = 0; up < 2 && strrchr(prefix, '/'); up++)
        *strrchr(prefix, '/') = '\0';
    return path_format(path, error, "%s/" KERNTAPE_LIBRARY_FOLDER "/%s", prefix, name) &&
           (access(path, R_OK) == 0 || error_set_errno(error, "%s", path));
}

bool program_append_variable(const char *variable, const char *value, struct error *error)
{
    const char *old = getenv(variable) ?: "";
    size_t length = strlen(value);
    for (const char *found = old; (found = strstr(found, value)); found++)
        if ((found == old || found[-1] == ':') && (!found[length] || found[length] == ':'))
            return true;
    struct buffer joined = {0};
    buffer_printf(&joined, "%s%s%s", old, *old ? ":" : "", value);
    bool set = !joined.failed && setenv(variable, (const char *)joined.data, 1) == 0;
    buffer_free(&joined);
    return set || error_no_memory(error);
}

/* What the terminal sends has reached the program already. */
static void pass_on(int signal, siginfo_t *info, void *context)
{
    (void)context;
    int saved = errno;
    if (child > 0 && info->si_code <= 0 && info->si_pid != child)
        kill(child, signal);
    errno = saved;
}

static void become_program(char *const *words, const sigset_t *mask, int report)
{
    /* Killing kerntape stands for killing the program. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    sigprocmask(SIG_SETMASK, mask, NULL);
    execvp(words[0], words);
    int cause = errno;
    file_write_all(report, bytes_of(&cause, sizeof cause));
    _exit(EXIT_BAD_INPUT);
}

static bool wait_for_child(const struct output_tape *tape, int *status)
{
    pid_t ended = 0;
    while (output_tape_holds_earlier(tape) && !(ended = waitpid(child, status, WNOHANG)))
        clock_sleep(20 * MILLISECOND);
    return (ended ?: waitpid(child, status, 0)) > 0;
}

static bool run_to_end(char *const *words, const struct output_tape *tape, int *status,
                       struct error *error)
{
    int report[2], cause = 0;
    if (pipe2(report, O_CLOEXEC) != 0)
        return error_set_errno(error, "cannot run %s", words[0]);
    sigset_t all, mask;
    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &mask);
    signal(SIGCHLD, SIG_DFL);
    child = fork();
    if (child == 0)
        become_program(words, &mask, report[1]);
    cause = child < 0 ? errno : 0;
    struct sigaction action = {.sa_sigaction = pass_on, .sa_flags = SA_SIGINFO | SA_RESTART};
    for (size_t i = 0; i < COUNT_OF(passed_signals); i++)
        sigaction(passed_signals[i], &action, NULL);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    close(report[1]);
    if (child > 0 && (read(report[0], &cause, sizeof cause) < 0 || !wait_for_child(tape, status)))
        cause = errno;
    child = 0;
    close(report[0]);
    *status = WIFSIGNALED(*status) ? 128 + WTERMSIG(*status) : WEXITSTATUS(*status);
    errno = cause;
    return !cause || error_set_errno(error, "cannot run %s", words[0]);
}

static void report_ending(enum output_tape_ending ending, const char *if_empty, const char *path)
{
    fputs("kerntape: ", stderr);
    switch (ending) {
    case OUTPUT_TAPE_WRITTEN:
        fputs("wrote ", stderr);
        break;
    case OUTPUT_TAPE_EMPTY:
        fprintf(stderr, "%s; nothing is on ", if_empty);
        break;
    case OUTPUT_TAPE_UNWRITABLE:
        fputs("the program's log could not be written; nothing is on ", stderr);
        break;
    case OUTPUT_TAPE_REMOVED:
        fputs("the tape was removed or moved during the run, so the recording is not in ", stderr);
        break;
    case OUTPUT_TAPE_NOT_REPLACED:
        fputs("the program failed before any GPU call; the earlier recording stays in ", stderr);
        break;
    }
    text_print_safe(stderr, path);
    fputc('\n', stderr);
}

int program_run_command(const struct arguments *arguments, const char *if_empty,
                        void (*review)(const char *tape))
{
    static struct output_tape tape;
    struct error error;
    int status = 0;
    if (!output_tape_claim(&tape, arguments_get(arguments, "output"),
                           arguments_get(arguments, "force"), arguments->words, &error))
        return command_fail(&error);
    setenv(CAPTURE_TAPE_VARIABLE, tape.absolute, 1);
    if (!run_to_end(arguments->words, &tape, &status, &error)) {
        output_tape_withdraw(&tape);
        return command_fail(&error);
    }
    enum output_tape_ending ending = output_tape_end(&tape, status);
    /* The program's status must survive a closed stderr. */
    signal(SIGPIPE, SIG_IGN);
    report_ending(ending, if_empty, tape.path);
    if (review && ending == OUTPUT_TAPE_WRITTEN)
        review(tape.path);
    return status;
}

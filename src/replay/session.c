#include "replay/session.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

bool session_open_machine(struct session *session, struct view *view,
                          const struct tape_device *device, const struct address_set *addresses,
                          struct error *error)
{
    session->machine = (struct machine){.replacement = session->options->module};
    if (!machine_open(&session->machine, view, device, addresses, error))
        return false;
    session->report->why_moved = session->machine.why_moved;
    return true;
}

void session_close_machine(struct session *session)
{
    session->report->guessed |= session->machine.guessed;
    session->report->guessed_handles |= session->machine.guessed_handles;
    machine_close(&session->machine);
    session->machine = (struct machine){0};
}

void session_arrive(struct session *session, const struct tape_op *op)
{
    struct replay_place *place = &session->report->place;
    place->type = op->type;
    place->id = op->id;
    place->faulted = op->status == TAPE_STATUS_FAULTED || op->status == TAPE_STATUS_UNFINISHED;
    if (op->type == TAPE_OP_SWEEP)
        place->window = (struct launch_window){op->sweep.first_launch, op->sweep.last_launch};
    if (op->type == TAPE_OP_LAUNCH) {
        place->launch = op->launch.number;
        snprintf(place->symbol, sizeof place->symbol, "%s", view_symbol(session->machine.view, op));
    }
}

static void note_fault(struct replay_report *report)
{
    report->outcome = report->place.faulted ? REPLAY_SAME_FAULT : REPLAY_NEW_FAULT;
}

bool session_launch(struct session *session, const struct tape_op *op, uint64_t *nanoseconds,
                    struct error *error)
{
    struct machine *machine = &session->machine;
    struct replay_report *report = session->report;
    if (!machine_prepare(machine, op, error) ||
        !machine->device->api->wait(machine->device, machine->queue, error))
        return false;
    report->guessed |= machine->guessed;
    report->is_running = true;
    enum launch_ending ending = machine_launch(machine, op, nanoseconds, error);
    report->is_running = false;
    if (ending == LAUNCH_FAULTED) {
        report->fault = *error;
        note_fault(report);
    } else if (report->place.faulted) {
        report->outcome = REPLAY_NO_FAULT;
        if (op->status == TAPE_STATUS_UNFINISHED)
            session_inconclusive(session, "the recording ends before this launch finished");
    }
    return ending != LAUNCH_REFUSED;
}

void session_progress(const struct session *session, uint64_t done, uint64_t total)
{
    if (session->options->progress)
        session->options->progress(done, total);
}

struct shared {
    struct replay_report report;
    struct error error;
    bool ended, succeeded;
};

static _Noreturn void run_child(const struct tape *tape, const struct replay_options *options,
                                struct shared *shared)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0});
    /* What kernels print must not mix with a report that a script reads. */
    dup2(STDERR_FILENO, STDOUT_FILENO);
    struct session session = {.tape = tape, .options = options, .report = &shared->report};
    shared->succeeded = options->launch ? session_replay_launch(&session, &shared->error)
                                        : session_replay_tape(&session, &shared->error);
    shared->ended = true;
    fflush(stdout);
    _exit(0);
}

static bool collect(const struct shared *shared, int status, struct replay_report *report,
                    struct error *error)
{
    *report = shared->report;
    const char *cause = WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "it exited";
    if (shared->ended && !shared->succeeded)
        return error_set(error, "%s", shared->error.message);
    if (!shared->ended) {
        if (!report->is_running || (WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL))
            return error_set(error, "the replay ended early: %s", cause);
        error_format(&report->fault, "%s", cause);
        note_fault(report);
    }
    if (report->outcome == REPLAY_EQUAL || report->distinct_results > 1 || report->doubt.message[0])
        return true;
    if (report->guessed_handles)
        error_format(&report->doubt, "a texture or surface could not have its recorded handle, and "
                                     "the tape does not say for certain which words hold that");
    else if (report->guessed)
        error_format(&report->doubt, "memory is not at its recorded addresses, and the tape does "
                                     "not say for certain which words point into it");
    return true;
}

bool replay_run(const struct tape *tape, const struct replay_options *options,
                struct replay_report *report, struct error *error)
{
    struct shared *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        return error_no_memory(error);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0)
        run_child(tape, options, shared);
    int status = 0;
    while (child > 0 && waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    bool done = child > 0 ? collect(shared, status, report, error)
                          : error_set_errno(error, "cannot start the replay");
    munmap(shared, sizeof *shared);
    return done || error_prefix(error, "%s", tape_path(tape));
}

#include "cli/common/output_tape.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/text.h"
#include "capture/identity.h"
#include "tape/space.h"
#include "tape/writer.h"

/* Where a tape waits while it is being replaced. Readers pass over hidden names. */
#define EARLIER_PATH "%s/.replaced"
/* With less free space than this, the new tape needs the earlier one's at once. */
#define ROOM_FOR_BOTH (64 * MIB)
/* A killed writer keeps its lock for a moment after it seems to have gone. */
#define TIME_TO_DIE (SECOND / 2)

/* How the names of a job's runs, and of this rank's run, begin. */
struct labels {
    char job[32], run[64];
};

static struct labels labels_of(int rank)
{
    static const char *const job_variables[] = {
        "SLURM_JOB_ID",         "SLURM_STEP_ID", "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid",
        "OMPI_COMM_WORLD_SIZE", "PMI_KVSNAME",   "PMI_SIZE",       "TORCHELASTIC_RUN_ID",
        "MASTER_ADDR",          "MASTER_PORT",   "WORLD_SIZE"};
    struct labels labels = {"", ""};
    if (rank == TAPE_NO_RANK)
        return labels;
    struct buffer job = {0};
    for (size_t i = 0; i < COUNT_OF(job_variables); i++)
        buffer_string(&job, getenv(job_variables[i]));
    snprintf(labels.job, sizeof labels.job, "job%08x-",
             (unsigned)tape_blob_of(buffer_bytes(&job)).key);
    snprintf(labels.run, sizeof labels.run, "%srank%d-", labels.job, rank);
    buffer_free(&job);
    return labels;
}

static bool starts_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

/* Ranks start and end together. Where the file system has no locks, only --force can race. */
static int lock_folder(const char *folder)
{
    int lock = open(folder, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    return lock;
}

static bool is_locked(const char *path)
{
    int log = open(path, O_RDONLY | O_CLOEXEC);
    uint64_t deadline = clock_now() + TIME_TO_DIE;
    bool locked;
    while ((locked = log >= 0 && flock(log, LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK) &&
           clock_now() < deadline)
        clock_sleep(TIME_TO_DIE / 100);
    if (log >= 0)
        close(log);
    return locked;
}

static bool any_log(const char *folder, const struct tape_listing *listing,
                    bool (*test)(const char *path))
{
    char path[PATH_MAX];
    array_each (name, &listing->runs)
        if (!path_format(path, NULL, "%s/%s", folder, *name) || test(path))
            return true;
    array_each (name, &listing->processes)
        if (!path_format(path, NULL, "%s/" TAPE_EVENTS_PATH, folder, *name) || test(path))
            return true;
    return false;
}

/* Moves a tape's own files to another folder, or with none removes them. */
static bool clear_tape(const char *folder, const struct tape_listing *listing, const char *to,
                       struct error *error)
{
    const __typeof__(listing->runs) *lists[] = {&listing->runs, &listing->processes,
                                                &listing->drafts, &listing->shared};
    char path[PATH_MAX];
    tape_space_remove(folder);
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        array_each (name, lists[i])
            if (to ? !folder_move_entry(folder, to, *name, error)
                   : !path_format(path, error, "%s/%s", folder, *name) ||
                         !folder_remove(path, error))
                return false;
    return true;
}

static bool set_aside(const char *folder, const struct tape_listing *listing, struct error *error)
{
    char earlier[PATH_MAX];
    struct statvfs disk;
    if (!path_format(earlier, error, EARLIER_PATH, folder))
        return false;
    bool has_room = statvfs(folder, &disk) != 0 || disk.f_bavail * disk.f_frsize >= ROOM_FOR_BOTH;
    /* One that a killed recorder left aside is worth more than a tape with no process. */
    if (listing->processes.count || !has_room)
        folder_remove(earlier, NULL);
    return clear_tape(folder, listing, has_room && mkdir(earlier, 0777) == 0 ? earlier : NULL,
                      error);
}

/*
 * Sets `taken` where an earlier recording is in the way. Only a tape's own files are touched. A
 * rank that finds its own run there is the first of a new job; the others then join that.
 */
static bool make_room(const char *folder, const struct tape_listing *listing,
                      const struct labels *labels, bool force, bool *taken, struct error *error)
{
    size_t skip = strlen(TAPE_RUN_PREFIX);
    bool joins = *labels->job && listing->runs.count;
    array_each (name, &listing->runs)
        joins &= starts_with(*name + skip, labels->job) && !starts_with(*name + skip, labels->run);
    bool has_logs = listing->runs.count || listing->processes.count;
    if (has_logs ? joins : !listing->other_entries && !listing->shared.count)
        return true;
    /* Other programs also name their files run-1.log and events.log. */
    const char *obstacle = !has_logs || any_log(folder, listing, log_is_foreign)
                               ? "the folder is not empty, and not a tape"
                           : any_log(folder, listing, is_locked)
                               ? "another recorder is writing this tape"
                           : !force ? "a tape is there already; --force replaces it"
                                    : NULL;
    *taken = obstacle;
    return obstacle ? error_set(error, "%s: %s", folder, obstacle)
                    : set_aside(folder, listing, error);
}

/* If no run is left in the folder, it becomes what it was before the first began. */
static void restore_if_unused(const char *folder)
{
    char earlier[PATH_MAX];
    struct tape_listing listing;
    if (tape_listing_read(&listing, folder, NULL) && !listing.runs.count &&
        !listing.processes.count && path_format(earlier, NULL, EARLIER_PATH, folder))
        folder_move_contents(earlier, folder, NULL);
    tape_listing_free(&listing);
    rmdir(folder);
}

static bool claim(struct output_tape *tape, bool force, const char *command, bool *taken,
                  struct error *error)
{
    if (!folder_create(tape->path, error)) {
        *taken = access(tape->path, F_OK) == 0;
        return false;
    }
    if (!realpath(tape->path, tape->absolute))
        return error_set_errno(error, "%s", tape->path);
    int lock = lock_folder(tape->path);
    struct labels labels = labels_of(identity_rank());
    struct tape_listing listing;
    bool claimed = tape_listing_read(&listing, tape->path, error) &&
                   make_room(tape->path, &listing, &labels, force, taken, error) &&
                   tape_run_begin(&tape->run, tape->absolute, labels.run, command, error);
    if (claimed) {
        tape->in_use = open(tape->run.path, O_RDWR | O_CLOEXEC);
        flock(tape->in_use, LOCK_EX | LOCK_NB);
    } else if (!*taken) {
        restore_if_unused(tape->absolute);
    }
    tape_listing_free(&listing);
    close(lock);
    return claimed;
}

bool output_tape_claim(struct output_tape *tape, const char *named, bool force, char *const *words,
                       struct error *error)
{
    struct buffer command = {0};
    text_append_quoted(&command, words[0]);
    for (char *const *word = words + 1; *word; word++) {
        buffer_printf(&command, " ");
        text_append_quoted(&command, *word);
    }
    bool claimed = false, taken = !command.failed || error_no_memory(error);
    for (unsigned number = 1; taken && (!named || number == 1); number++) {
        taken = false;
        claimed =
            (named ? path_format(tape->path, error, "%s", named)
                   : path_format(tape->path, error, "%s-%u.tape", basename(words[0]), number)) &&
            claim(tape, force && named, (const char *)command.data, &taken, error);
    }
    buffer_free(&command);
    return claimed;
}

bool output_tape_holds_earlier(const struct output_tape *tape)
{
    char earlier[PATH_MAX];
    if (!path_format(earlier, NULL, EARLIER_PATH, tape->absolute) || access(earlier, F_OK) != 0)
        return false;
    struct tape_listing listing;
    bool superseded = tape_listing_read(&listing, tape->absolute, NULL) &&
                      (listing.processes.count || listing.drafts.count);
    tape_listing_free(&listing);
    if (superseded)
        folder_remove(earlier, NULL);
    return !superseded;
}

void output_tape_withdraw(struct output_tape *tape)
{
    int lock = lock_folder(tape->absolute);
    tape_run_end(&tape->run, 0);
    close(tape->in_use);
    unlink(tape->run.path);
    restore_if_unused(tape->absolute);
    close(lock);
}

enum output_tape_ending output_tape_end(struct output_tape *tape, int exit_status)
{
    bool removed = access(tape->run.path, F_OK) != 0;
    if (!removed && exit_status && output_tape_holds_earlier(tape)) {
        output_tape_withdraw(tape);
        return OUTPUT_TAPE_NOT_REPLACED;
    }
    char earlier[PATH_MAX];
    if (!removed && path_format(earlier, NULL, EARLIER_PATH, tape->absolute))
        folder_remove(earlier, NULL);
    enum tape_outcome outcome = tape_run_end(&tape->run, exit_status);
    close(tape->in_use);
    return removed                         ? OUTPUT_TAPE_REMOVED
           : outcome == TAPE_HAS_PROCESSES ? OUTPUT_TAPE_WRITTEN
           : outcome == TAPE_IS_EMPTY      ? OUTPUT_TAPE_EMPTY
                                           : OUTPUT_TAPE_UNWRITABLE;
}

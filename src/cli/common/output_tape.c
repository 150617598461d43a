#include "cli/common/output_tape.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/text.h"
#include "capture/identity.h"
#include "tape/space.h"
#include "tape/writer.h"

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

/* Other programs also name their files run-1.log and events.log. */
static bool is_all_ours(const char *folder, const struct tape_listing *listing)
{
    char path[PATH_MAX];
    bool ours = true;
    array_each (name, &listing->runs)
        ours = ours && path_format(path, NULL, "%s/%s", folder, *name) && !log_is_foreign(path);
    array_each (name, &listing->processes)
        ours = ours && path_format(path, NULL, "%s/" TAPE_EVENTS_PATH, folder, *name) &&
               !log_is_foreign(path);
    return ours;
}

static bool remove_all(const char *folder, char *const *names, size_t count, struct error *error)
{
    char path[PATH_MAX];
    for (size_t i = 0; i < count; i++)
        if (!path_format(path, error, "%s/%s", folder, names[i]) || !folder_remove(path, error))
            return false;
    return true;
}

/*
 * Sets `taken` where an earlier recording is in the way. Only a tape's own files are removed. A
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
    if (has_logs ? joins : !listing->other_entries)
        return true;
    bool is_tape = has_logs && is_all_ours(folder, listing);
    *taken = !force || !is_tape;
    if (*taken)
        return is_tape
                   ? error_set(error, "%s: a tape is there already; --force replaces it", folder)
                   : error_set(error, "%s: the folder is not empty, and not a tape", folder);
    tape_space_remove(folder);
    return remove_all(folder, listing->runs.items, listing->runs.count, error) &&
           remove_all(folder, listing->processes.items, listing->processes.count, error) &&
           remove_all(folder, listing->drafts.items, listing->drafts.count, error);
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
    /* Ranks start together. Where the file system has no locks, only --force can race. */
    int lock = open(tape->path, O_RDONLY | O_CLOEXEC);
    flock(lock, LOCK_EX);
    struct labels labels = labels_of(identity_rank());
    struct tape_listing listing;
    bool claimed = tape_listing_read(&listing, tape->path, error) &&
                   make_room(tape->path, &listing, &labels, force, taken, error) &&
                   tape_run_begin(&tape->run, tape->absolute, labels.run, command, error);
    if (!claimed && !*taken)
        rmdir(tape->absolute);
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

void output_tape_withdraw(struct output_tape *tape)
{
    tape_run_end(&tape->run, 0);
    unlink(tape->run.path);
    rmdir(tape->absolute);
}

#include "tape/folder.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <unistd.h>

#include "base/buffer.h"
#include "base/file.h"
#include "tape/space.h"

static bool holds_a_log(const char *folder, const char *name, bool draft)
{
    char log[PATH_MAX];
    return path_format(log, NULL, draft ? "%s/" TAPE_DRAFT_PATH : "%s/" TAPE_EVENTS_PATH, folder,
                       name) &&
           access(log, F_OK) == 0;
}

static bool add_entry(struct tape_listing *listing, const char *folder, const char *name)
{
    if (name[0] == '.')
        return true;
    const char *extension = strrchr(name, '.');
    bool run = strncmp(name, TAPE_RUN_PREFIX, strlen(TAPE_RUN_PREFIX)) == 0 && extension &&
               strcmp(extension, ".log") == 0;
    __typeof__(listing->runs) *names = run                                ? &listing->runs
                                       : holds_a_log(folder, name, false) ? &listing->processes
                                       : holds_a_log(folder, name, true)  ? &listing->drafts
                                       : !strcmp(name, TAPE_CODE_FOLDER)  ? &listing->shared
                                                                          : NULL;
    if (!names) {
        listing->other_entries++;
        return true;
    }
    char *copy = strdup(name);
    if (copy && array_push(names, copy))
        return true;
    free(copy);
    return false;
}

bool tape_listing_read(struct tape_listing *listing, const char *folder, struct error *error)
{
    *listing = (struct tape_listing){0};
    struct dirent **entries;
    int count = scandir(folder, &entries, NULL, alphasort);
    if (count < 0)
        return error_set_errno(error, "%s", folder);
    bool whole = true;
    for (int i = 0; i < count; i++) {
        whole = whole && add_entry(listing, folder, entries[i]->d_name);
        free(entries[i]);
    }
    free(entries);
    return whole || error_no_memory(error);
}

void tape_listing_free(struct tape_listing *listing)
{
    array_each (name, &listing->runs)
        free(*name);
    array_each (name, &listing->processes)
        free(*name);
    array_each (name, &listing->drafts)
        free(*name);
    array_each (name, &listing->shared)
        free(*name);
    array_free(&listing->shared);
    array_free(&listing->drafts);
    array_free(&listing->runs);
    array_free(&listing->processes);
}

void tape_host_name(char name[64])
{
    memset(name, 0, 64);
    gethostname(name, 63);
    for (char *letter = name; *letter; letter++)
        if (!isalnum((unsigned char)*letter) && *letter != '-')
            *letter = '_';
}

bool tape_run_begin(struct tape_run_writer *run, const char *folder, const char *label,
                    const char *command, struct error *error)
{
    char host[64], *path = run->path;
    tape_host_name(host);
    *run = (struct tape_run_writer){.folder = folder};
    if (!path_format(path, error, "%s/" TAPE_RUN_PREFIX "%s%s-%d.log", folder, label, host,
                     getpid()))
        return false;
    if (access(path, F_OK) == 0)
        return error_set(error, "%s: %s", path, strerror(EEXIST));
    if ((run->file = log_file_create(path, NULL, error))) {
        run->lane = log_lane_open(run->file, LOG_LANE_EVENTS);
        if (log_append(&run->lane, RUN_RECORD_START, bytes_of(command, strlen(command) + 1)))
            return true;
        error_format(error, "%s: %s", path, log_file_failure(run->file));
        log_file_close(run->file);
    }
    unlink(path);
    return false;
}

enum tape_outcome tape_run_end(struct tape_run_writer *run, int exit_status)
{
    struct tape_listing listing;
    tape_listing_read(&listing, run->folder, NULL);
    struct buffer record = {0};
    buffer_varint(&record, (uint64_t)exit_status);
    array_each (name, &listing.processes)
        buffer_string(&record, *name);
    if (!record.failed && log_append(&run->lane, RUN_RECORD_END, buffer_bytes(&record)))
        log_file_finish(run->file);
    enum tape_outcome outcome = listing.processes.count ? TAPE_HAS_PROCESSES
                                : listing.drafts.count  ? TAPE_HAS_ONLY_DRAFTS
                                                        : TAPE_IS_EMPTY;
    buffer_free(&record);
    tape_listing_free(&listing);
    log_lane_close(&run->lane);
    log_file_close(run->file);
    tape_space_remove(run->folder);
    return outcome;
}

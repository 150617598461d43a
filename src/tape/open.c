/* Finding a tape's runs and processes. */
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "tape/checksum.h"
#include "tape/codec.h"
#include "tape/folder.h"
#include "tape/import.h"
#include "tape/reader_state.h"
#include "tape/ring/reader.h"

struct part {
    const char *folder;
    struct tape_process process;
    struct log_view *log; /* kept where it may change, so that every pass reads the same */
    uint64_t first_launch;
};

struct tape {
    const char *path;
    struct tape_run run;
    ARRAY(struct part) parts;
    ARRAY(const char *) losses;
    struct map lost; /* by a hash of the text, since every rank's `record` lists every log */
    struct arena arena;
    const char *temporary; /* the folder that another tool's file was converted into */
};

static void *keep(struct tape *tape, struct bytes bytes)
{
    void *copy = arena_take(&tape->arena, bytes.size + 1);
    return copy && bytes.size ? memcpy(copy, bytes.data, bytes.size) : copy;
}

static bool note_loss(struct tape *tape, const struct error *cause, struct error *error)
{
    struct bytes text = bytes_of_text(cause->message);
    if (map_get(&tape->lost, checksum_of(text, 0)))
        return true;
    const char *kept = keep(tape, text);
    return (kept && array_push(&tape->losses, kept) &&
            map_put(&tape->lost, checksum_of(text, 0), true)) ||
           error_no_memory(error);
}

static bool read_process(struct tape *tape, struct log_view *log, struct tape_process *process,
                         struct error *error)
{
    struct log_cursor cursor = log_view_lane(log, LOG_LANE_EVENTS, 0);
    struct log_record record;
    enum read_status status = log_next(&cursor, &record, error);
    if (status == READ_FAILED)
        return false;
    if (status == READ_ITEM && record.type == RECORD_PROCESS) {
        const void *copy = keep(tape, record.payload);
        struct codec codec = {.in = cursor_over(bytes_of(copy, copy ? record.payload.size : 0))};
        codec_process(&codec, process);
        if (!codec.in.failed)
            return true;
    }
    return error_set(error, "%s: does not describe a process", log_view_path(log));
}

static bool add_process(struct tape *tape, const char *folder, struct error *error)
{
    struct part part = {.folder = keep(tape, bytes_of_text(folder))};
    struct log_view *log = ring_open_log(folder, error);
    bool added = log && read_process(tape, log, &part.process, error) &&
                 ((part.folder && array_push(&tape->parts, part)) || error_no_memory(error));
    if (added && (log_view_ending(log) == LOG_INTERRUPTED || log_view_segment_count(log)))
        tape->parts.items[tape->parts.count - 1].log = log;
    else
        log_view_close(log);
    return added;
}

static int by_name(const void *name, const void *listed)
{
    return strcoll(name, *(char *const *)listed);
}

static bool read_run_end(struct tape *tape, const struct tape_listing *listing,
                         struct cursor *record, struct error *error)
{
    int status = (int)cursor_varint(record);
    tape->run.exit_status = tape->run.exit_status ?: status;
    while (cursor_left(record)) {
        const char *name = cursor_string(record);
        if (listing->processes.count &&
            bsearch(name, listing->processes.items, listing->processes.count, sizeof name, by_name))
            continue;
        struct error cause;
        error_format(&cause, "%s/" TAPE_EVENTS_PATH ": this process's log is missing", tape->path,
                     name);
        if (!note_loss(tape, &cause, error))
            return false;
    }
    return true;
}

static bool add_run(struct tape *tape, const struct tape_listing *listing, const char *path,
                    struct error *error)
{
    struct log_view *log = log_view_open(path, error);
    uint64_t records = 0;
    bool whole = log && log_view_verify(log, &records, error);
    if (whole) {
        tape->run.ended &= log_view_ending(log) == LOG_FINISHED;
        struct log_cursor cursor = log_view_lane(log, LOG_LANE_EVENTS, 0);
        struct log_record record;
        while (whole && log_next(&cursor, &record, error) == READ_ITEM) {
            struct cursor fields = cursor_over(record.payload);
            if (record.type == RUN_RECORD_START)
                tape->run.command = keep(tape, record.payload) ?: "";
            if (record.type == RUN_RECORD_END)
                whole = read_run_end(tape, listing, &fields, error);
        }
    }
    log_view_close(log);
    return whole;
}

static int by_rank_then_start(const void *left, const void *right)
{
    const struct tape_process *a = &((const struct part *)left)->process;
    const struct tape_process *b = &((const struct part *)right)->process;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return (a->start_date > b->start_date) - (a->start_date < b->start_date);
}

static bool read_folder(struct tape *tape, const char *folder, struct error *error)
{
    char path[PATH_MAX];
    if (path_format(path, NULL, TAPE_EVENTS_PATH, folder) && access(path, F_OK) == 0)
        return add_process(tape, folder, error);
    struct tape_listing listing;
    bool whole = tape_listing_read(&listing, folder, error) &&
                 (listing.runs.count || listing.processes.count ||
                  error_set(error, "%s: not a tape: the folder holds no kerntape log", folder));
    tape->run.ended = listing.runs.count > 0;
    struct error cause;
    array_each (name, &listing.runs)
        whole = whole && path_format(path, error, "%s/%s", folder, *name) &&
                (add_run(tape, &listing, path, &cause) || note_loss(tape, &cause, error));
    array_each (name, &listing.processes)
        whole = whole && path_format(path, error, "%s/%s", folder, *name) &&
                (add_process(tape, path, &cause) || note_loss(tape, &cause, error));
    tape_listing_free(&listing);
    array_sort(&tape->parts, by_rank_then_start);
    return whole;
}

static bool read_file(struct tape *tape, struct error *error)
{
    struct bytes file;
    if (!file_map(tape->path, &file, error))
        return false;
    bool recognized = tape_import_recognizes(file);
    file_unmap(file);
    if (!recognized)
        return error_set(error, "%s: not a tape, which is a folder, nor a HipInterceptLayer trace",
                         tape->path);
    const char *parent = getenv("TMPDIR");
    char name[PATH_MAX];
    if (!path_format(name, error, "%s/kerntape-XXXXXX", parent && *parent ? parent : "/tmp"))
        return false;
    char *folder = keep(tape, bytes_of_text(name));
    if (!folder || !(tape->temporary = mkdtemp(folder)))
        return error_set_errno(error, "%s: cannot convert it in %s", tape->path, name);
    return tape_import(tape->path, folder, error) && read_folder(tape, folder, error);
}

static bool read_path(struct tape *tape, struct error *error)
{
    struct stat status;
    if (stat(tape->path, &status) != 0)
        return error_set_errno(error, "%s", tape->path);
    if (S_ISDIR(status.st_mode))
        return read_folder(tape, tape->path, error);
    return read_file(tape, error);
}

/* One process alone is no job, so with a damaged note of its command it is refused too. */
static bool can_bear_losses(const struct tape *tape, bool as_job, struct error *error)
{
    return !tape->losses.count ||
           (as_job && tape->parts.count &&
            (tape->parts.count > 1 || tape->parts.items[0].process.rank != TAPE_NO_RANK)) ||
           error_set(error, "%s", tape->losses.items[0]);
}

static struct tape *open_tape(const char *path, bool as_job, struct error *error)
{
    struct tape *tape = calloc(1, sizeof *tape);
    if (!((tape && (tape->path = keep(tape, bytes_of_text(path)))) || error_no_memory(error)) ||
        !read_path(tape, error) || !can_bear_losses(tape, as_job, error)) {
        tape_close(tape);
        return NULL;
    }
    if (!tape->run.command)
        tape->run.command = tape->parts.count ? tape->parts.items[0].process.command : "";
    return tape;
}

struct tape *tape_open(const char *path, struct error *error)
{
    return open_tape(path, false, error);
}

struct tape *tape_open_job(const char *path, struct error *error)
{
    return open_tape(path, true, error);
}

size_t tape_loss_count(const struct tape *tape)
{
    return tape->losses.count;
}

const char *tape_loss(const struct tape *tape, size_t index)
{
    return tape->losses.items[index];
}

void tape_close(struct tape *tape)
{
    if (!tape)
        return;
    if (tape->temporary)
        folder_remove(tape->temporary, NULL);
    array_each (part, &tape->parts)
        log_view_close(part->log);
    array_free(&tape->parts);
    array_free(&tape->losses);
    map_free(&tape->lost);
    arena_free(&tape->arena);
    free(tape);
}

const char *tape_path(const struct tape *tape)
{
    return tape->path;
}

const struct tape_run *tape_run(const struct tape *tape)
{
    return &tape->run;
}

size_t tape_process_count(const struct tape *tape)
{
    return tape->parts.count;
}

const struct tape_process *tape_process(const struct tape *tape, size_t index)
{
    return &tape->parts.items[index].process;
}

const char *tape_process_folder(const struct tape *tape, size_t index)
{
    return tape->parts.items[index].folder;
}

struct log_view *reader_open_log(const struct tape *tape, size_t process, uint64_t *first_launch,
                                 struct error *error)
{
    const struct part *part = &tape->parts.items[process];
    *first_launch = part->first_launch;
    return part->log ? log_view_hold(part->log) : ring_open_log(part->folder, error);
}

uint64_t tape_first_kept_launch(const struct tape *tape, size_t process)
{
    struct log_view *log = tape->parts.items[process].log;
    return log ? ring_first_launch(log) : 0;
}

void tape_drop_before(struct tape *tape, size_t process, uint64_t launch)
{
    tape->parts.items[process].first_launch = launch;
}

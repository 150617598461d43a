/*
 * The log file: checksummed records in lanes. Each lane fills blocks of its own, so writers on
 * different lanes never wait for one another. Blocks are mapped, so a record survives SIGKILL as
 * soon as it is appended. No descriptor stays open for the program to close.
 */
#pragma once

#include "base/cursor.h"
#include "base/error.h"

#define LOG_FORMAT_VERSION 2
#define LOG_MAX_RECORD ((1 << 24) - 1)

/* Each kind has record types of its own, from 1 to 127. */
enum log_lane_kind {
    LOG_LANE_EVENTS,  /* one a process */
    LOG_LANE_CALLS,   /* one a thread */
    LOG_LANE_SAMPLES, /* from `watch` */
    LOG_LANE_KINDS
};

struct log_file;
struct log_pager;
struct tape_space;

/* One thread at a time may use a lane. */
struct log_lane {
    struct log_file *file;
    enum log_lane_kind kind;
    uint32_t number;
    uint8_t *block;
    uint64_t block_offset;
    size_t block_size, used;
    uint8_t *run; /* the last record, if log_append_small may add to it */
    uint64_t run_sum;
    struct log_pager *pager;
};

/* Fails if the file exists. The space may be null. */
struct log_file *log_file_create(const char *path, struct tape_space *space, struct error *error);
/* Why appending has stopped, or null while it works. The first failure stops every lane. */
const char *log_file_failure(struct log_file *file);
/* Stops every lane, for the cause that this errno names. */
void log_file_stop(struct log_file *file, int cause);
/* Before any other thread uses the file. */
bool log_file_rename(struct log_file *file, const char *path, struct error *error);
/* Notes in the header that the writer reached its end. Lanes may go on appending. */
void log_file_finish(struct log_file *file);
/* The file then takes one more log_file_close. */
struct log_file *log_file_hold(struct log_file *file);
void log_file_close(struct log_file *file);
/* The errno of its failure, or 0. */
int log_file_cause(struct log_file *file);
uint64_t log_file_length(struct log_file *file);
/* The length from which it counts as full. It grows in small steps, and still takes records then.
 */
void log_file_set_quota(struct log_file *file, uint64_t quota);
bool log_file_is_full(struct log_file *file);

struct log_lane log_lane_open(struct log_file *file, enum log_lane_kind kind);
bool log_append(struct log_lane *lane, uint8_t type, struct bytes payload);
/* The same to a reader. Small records of one type in a row share a header, and take less room. */
bool log_append_small(struct log_lane *lane, uint8_t type, struct bytes payload);
void log_lane_close(struct log_lane *lane);

/* Where its last record ends, for log_move_to. */
static inline uint64_t log_lane_place(const struct log_lane *lane)
{
    return lane->block_offset + lane->used;
}

enum log_ending {
    LOG_FINISHED,
    LOG_INTERRUPTED, /* the process was killed, crashed, or still runs */
    LOG_DISK_FULL,
    LOG_SIZE_LIMIT,
    LOG_WRITE_FAILED,
    LOG_UNSWEPT, /* the process left by _exit or exec, with no last sweep of memory */
};

/* Notes any ending, as log_file_finish does. A failure's ending stays. */
void log_file_set_ending(struct log_file *file, enum log_ending ending);
/* Of the ring that this log heads. Without it, a ring that lost its end would look whole. */
void log_file_set_newest_segment(struct log_file *file, uint64_t number);

struct log_record {
    uint8_t type;
    struct bytes payload; /* valid until the view closes */
};

struct log_view;

/* A place in one lane. */
struct log_cursor {
    struct log_view *view;
    enum log_lane_kind kind;
    uint32_t lane;
    size_t next_block;
    struct cursor block;
    struct cursor run;   /* the pieces of the last record, if that was a run */
    uint64_t run_header; /* as it was read */
};

enum read_status {
    READ_ITEM,
    READ_END,
    READ_FAILED
};

/* Whether the file is neither a log nor what a crash leaves of one. */
bool log_is_foreign(const char *path);
/*
 * Refuses a file that is foreign, from a newer release, or shorter than its header says. Where a
 * writer is at work, the events end where they did at this moment.
 */
struct log_view *log_view_open(const char *path, struct error *error);
/* The view then takes one more log_view_close. Threads may share it. */
struct log_view *log_view_hold(struct log_view *view);
void log_view_close(struct log_view *view);
/* Takes over a ring's next segment. Its lanes of calls count as further ones of the view's. */
bool log_view_add_segment(struct log_view *view, struct log_view *segment);
/* The number that the header gives, whichever segments were found; 0 if this is no ring. */
uint64_t log_view_newest_segment(const struct log_view *view);
size_t log_view_segment_count(const struct log_view *view);
struct log_view *log_view_segment(const struct log_view *view, size_t index);
/* Lets go of the pages that have been read. They come back when they are needed. */
void log_view_rest(const struct log_view *view);
const char *log_view_path(const struct log_view *view);
enum log_ending log_view_ending(const struct log_view *view);
uint32_t log_view_lane_count(const struct log_view *view, enum log_lane_kind kind);
struct log_cursor log_view_lane(struct log_view *view, enum log_lane_kind kind, uint32_t lane);
enum read_status log_next(struct log_cursor *cursor, struct log_record *record,
                          struct error *error);
/* Moves on past records of these types, a bit for each, without checking them. */
void log_pass_over(struct log_cursor *cursor, uint64_t types);
/* Moves forward to a place in its lane. False if the view has no such place. */
bool log_move_to(struct log_cursor *cursor, uint64_t place);
/* Checks every byte of every lane. */
bool log_view_verify(struct log_view *view, uint64_t *records, struct error *error);

/* Reads a tape: a folder with a part for each process that used a GPU. */
#pragma once

#include "base/buffer.h"
#include "tape/checks.h"
#include "tape/events.h"
#include "tape/log.h"

/* How the recorded command ended, where `record` lived to see it. */
struct tape_run {
    const char *command;
    bool ended;
    int exit_status; /* 128 plus the signal, if one ended it */
};

struct tape;
struct tape_reader;

/* Also takes one process's folder, or a file that tape/import understands. */
struct tape *tape_open(const char *path, struct error *error);
/* The same, but while one process can be read, a log that is missing or unreadable is a loss. */
struct tape *tape_open_job(const char *path, struct error *error);
size_t tape_loss_count(const struct tape *tape);
const char *tape_loss(const struct tape *tape, size_t index); /* names the log, and the cause */
void tape_close(struct tape *tape);
const char *tape_path(const struct tape *tape);
const struct tape_run *tape_run(const struct tape *tape);
/* 0 if the run made no GPU call. Processes are in order of rank, then of start. */
size_t tape_process_count(const struct tape *tape);
const struct tape_process *tape_process(const struct tape *tape, size_t index);
const char *tape_process_folder(const struct tape *tape, size_t index);

/* Of a ring: the first launch after which it has dropped nothing. 0 if it has dropped nothing. */
uint64_t tape_first_kept_launch(const struct tape *tape, size_t process);
/* Readers that are opened from now on take all before this launch as dropped. 0 undoes that. */
void tape_drop_before(struct tape *tape, size_t process, uint64_t launch);

/* A pass over one process from its start. Readers are independent of one another. */
struct tape_reader *tape_reader_open(const struct tape *tape, size_t process, struct error *error);
void tape_reader_close(struct tape_reader *reader);
/*
 * Before the first event: moves to the last checkpoint that comes before both this operation and
 * this launch, if there is one. Definitions are all there, but their events are passed over.
 */
bool tape_reader_seek(struct tape_reader *reader, uint64_t op, uint64_t launch,
                      struct error *error);
/* The id of the operation that it has come to, or 0. */
uint64_t tape_reader_last_op(const struct tape_reader *reader);
/* Gives back the memory that only reading on would use. The reader stays valid. */
void tape_reader_rest(struct tape_reader *reader);
struct log_view *tape_reader_log(const struct tape_reader *reader);

/* Readers on this thread then tell now and then how many operations they have passed. */
void tape_report_progress(void (*report)(uint64_t operations));

enum tape_event_type {
    TAPE_EVENT_OP,
    TAPE_EVENT_DEVICE,
    TAPE_EVENT_SOURCE,
    TAPE_EVENT_MODULE,
    TAPE_EVENT_RANGE,
    TAPE_EVENT_RANGE_END,
    TAPE_EVENT_ORDER,
    TAPE_EVENT_RELEASE,
    TAPE_EVENT_NOTE,
    TAPE_EVENT_STATE, /* in `op`, though it is no part of the flow of data */
    TAPE_EVENT_CHECK,
};

struct tape_event {
    enum tape_event_type type;
    union {
        const struct tape_op *op; /* valid until the next event; tape_op_copy keeps it */
        const struct tape_device *device;
        const struct tape_source *source;
        const struct tape_module *module;
        const struct tape_range *range;
        const struct tape_order *order;     /* valid until the next event */
        const struct tape_release *release; /* likewise */
        const struct tape_note *note;
        const struct tape_check *check; /* valid until the next event */
    };
};

/*
 * The next event in the order of issue, an operation with its result already joined to it. Every id
 * in it has been checked, and its scans and snapshots lie inside their allocations.
 */
enum read_status tape_next(struct tape_reader *reader, struct tape_event *event,
                           struct error *error);
/* The same, skipping all but operations. */
enum read_status tape_next_op(struct tape_reader *reader, const struct tape_op **op,
                              struct error *error);
/* The marks made just before the latest operation, or before the end, from 0. Null past them. */
const struct tape_mark *tape_recent_mark(const struct tape_reader *reader, size_t index);
/* One block to free(). Its strings last as long as the reader. Null when memory runs out. */
struct tape_op *tape_op_copy(const struct tape_op *op);
/* The same into the caller's memory, of that size and aligned as a pointer is. */
size_t tape_op_size(const struct tape_op *op);
struct tape_op *tape_op_copy_to(const struct tape_op *op, void *room);

/* What has been defined so far, valid until the reader closes. Null for 0 and unknown ids. */
const struct tape_device *tape_device(const struct tape_reader *reader, uint32_t id);
const struct tape_source *tape_source(const struct tape_reader *reader, uint32_t id);
const struct tape_module *tape_module(const struct tape_reader *reader, uint32_t id);
const struct tape_kernel *tape_kernel(const struct tape_reader *reader, uint32_t id);
const struct tape_allocation *tape_allocation(const struct tape_reader *reader, uint32_t id);
const struct tape_range *tape_range(const struct tape_reader *reader, uint32_t id);
const struct tape_context *tape_context(const struct tape_reader *reader, uint32_t id);
const struct tape_tensor *tape_tensor(const struct tape_reader *reader, uint32_t id);
const struct tape_image *tape_image(const struct tape_reader *reader, uint32_t id);
const struct tape_communicator *tape_communicator(const struct tape_reader *reader, uint32_t id);

/* Replaces the buffer's contents, and keeps a NUL after them. */
bool tape_read_blob(struct tape_reader *reader, struct tape_blob blob, struct buffer *contents,
                    struct error *error);

enum tape_moment {
    TAPE_BEFORE,
    TAPE_AFTER
};

/* Copies part of a snapshot's span to `out`. Memory use does not depend on the span's size. */
bool tape_read_memory(struct tape_reader *reader, const struct tape_snapshot *snapshot,
                      enum tape_moment moment, struct span part, void *out, struct error *error);

struct tape_totals {
    uint64_t records, operations, blobs, bytes;
    enum log_ending ending;
};

/* Verifies every record and blob of one process, and that each blob it names is there. */
bool tape_verify(const struct tape *tape, size_t process, struct tape_totals *totals,
                 struct error *error);

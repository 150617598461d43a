/*
 * Writes one process's part of a tape. Callers choose the ids, counting from 1 without holes, and
 * make one call at a time; only tape_write_blob, tape_write_chunks and the log's other lanes are
 * safe from any thread. After a failure, writes do nothing and tape_writer_failure says why.
 */
#pragma once

#include "base/buffer.h"
#include "tape/checks.h"
#include "tape/events.h"
#include "tape/log.h"

struct tape_writer;

/* Adds a process to the tape at `folder`, creating that if need be. A max_size of 0 is no cap. */
struct tape_writer *tape_writer_create(const char *folder, const struct tape_process *process,
                                       uint64_t max_size, struct error *error);
/* Before anything else is written: keeps only the end of the log, in this much. */
void tape_writer_make_ring(struct tape_writer *writer, uint64_t size);

enum tape_keeping {
    TAPE_KEEP_NAN,
    TAPE_KEEP_POSSIBLE_NAN, /* in memory of no known type */
    TAPE_KEEP_UPLOADED_NAN, /* or bits that may be one */
    TAPE_KEEP_CAUGHT,       /* from here on, the latest is kept in any case */
    TAPE_KEEP_SELECTED,
    TAPE_KEEPINGS
};

/*
 * Before an operation's result. For each reason, a ring never drops the first such operation, nor
 * the latest that came after a stretch with none.
 */
void tape_writer_keep(struct tape_writer *writer, uint64_t op, enum tape_keeping reason);
/* The log for new lanes of calls, to close. Such a lane moves on to the next when that is full. */
struct log_file *tape_writer_hold_call_log(struct tape_writer *writer);
/* Marks the log as finished. Later writes are still kept. */
void tape_writer_finish(struct tape_writer *writer);
void tape_writer_close(struct tape_writer *writer);
const char *tape_writer_failure(struct tape_writer *writer);
struct log_file *tape_writer_log(struct tape_writer *writer);
/* The process's own folder, for files in other formats. */
const char *tape_writer_folder(const struct tape_writer *writer);

void tape_write_device(struct tape_writer *writer, const struct tape_device *device);
void tape_write_source(struct tape_writer *writer, const struct tape_source *source);
void tape_write_module(struct tape_writer *writer, const struct tape_module *module);
void tape_write_kernel(struct tape_writer *writer, const struct tape_kernel *kernel);
void tape_write_allocation(struct tape_writer *writer, const struct tape_allocation *allocation);
void tape_write_range(struct tape_writer *writer, const struct tape_range *range);
void tape_write_range_end(struct tape_writer *writer, uint32_t range, uint64_t time);
void tape_write_order(struct tape_writer *writer, const struct tape_order *order);
void tape_write_release(struct tape_writer *writer, const struct tape_release *release);
void tape_write_mark(struct tape_writer *writer, const struct tape_mark *mark);
void tape_write_context(struct tape_writer *writer, const struct tape_context *context);
void tape_write_tensor(struct tape_writer *writer, const struct tape_tensor *tensor);
void tape_write_image(struct tape_writer *writer, const struct tape_image *image);
void tape_write_note(struct tape_writer *writer, const struct tape_note *note);
void tape_write_communicator(struct tape_writer *writer,
                             const struct tape_communicator *communicator);
/* Any time after its operation. One operation may have several. */
void tape_write_check(struct tape_writer *writer, const struct tape_check *check);

/* An operation as it is issued; then, in any order, its snapshots and sketches, and at last its
 * result. */
void tape_write_op(struct tape_writer *writer, const struct tape_op *op);
/*
 * Its snapshots and stack. Writing them again replaces them, so inputs can go out before a crash.
 */
void tape_write_snapshots(struct tape_writer *writer, const struct tape_op *op);
void tape_write_sketches(struct tape_writer *writer, const struct tape_op *op);
/* Its status, scans, values, fault and device times. FREE and GAP have no result. */
void tape_write_result(struct tape_writer *writer, const struct tape_op *op);

/* The name that these bytes have on any tape. */
struct tape_blob tape_blob_of(struct bytes contents);
/* Stores the bytes once. Gives no blob if they are empty or could not be stored. */
struct tape_blob tape_write_blob(struct tape_writer *writer, struct bytes contents);
/* The same for a module or a source, which the ranks of a job store once between them. */
struct tape_blob tape_write_code(struct tape_writer *writer, struct bytes contents);

#define TAPE_MAX_BUNDLE_CHUNKS 64

/* A key is claimed the first time that it is offered: the caller must then store that chunk. */
void tape_claim_chunks(struct tape_writer *writer, const uint64_t *keys, size_t count,
                       bool *claimed);
/* Takes back a claim. */
void tape_unclaim_chunk(struct tape_writer *writer, uint64_t key);
/* Stores claimed chunks that lie back to back. Only the last may be short. */
bool tape_write_chunks(struct tape_writer *writer, const uint64_t *keys, struct bytes chunks);
/* Why blobs are no longer stored, or null. The log goes on without them. */
const char *tape_writer_blob_failure(struct tape_writer *writer);
/* Stores memory that is on the host, and gives the list for a tape_snapshot. */
struct tape_blob tape_write_memory(struct tape_writer *writer, struct bytes memory);
/* The same for whole chunks of it, whose keys it appends to the list. */
void tape_write_part_of_memory(struct tape_writer *writer, struct bytes memory,
                               struct buffer *keys);

#include "tape/writer.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "tape/checksum.h"
#include "tape/codec.h"
#include "tape/folder.h"
#include "tape/pack.h"
#include "tape/ring/writer.h"

struct tape_writer {
    char folder[PATH_MAX];
    struct tape_space space;
    struct log_file *log;
    struct log_lane events;
    struct pack_writer *packs;
    struct buffer record;
    struct parameter_history history;
    struct checkpoint_writer checkpoints;
    struct ring_writer *ring; /* null unless it is one */
    bool has_rank;
};

/* A record that could not be built stops the log: later ones may depend on it. */
static void append(struct tape_writer *writer, enum record_type type, const struct tape_op *op)
{
    writer->checkpoints.has_definitions |= !op && type != RECORD_ORDER && type != RECORD_RELEASE;
    if (writer->record.failed)
        log_file_stop(writer->log, ENOMEM);
    else if (writer->ring)
        ring_writer_append(writer->ring, (struct log_record){type, buffer_bytes(&writer->record)},
                           op);
    else
        log_append(&writer->events, type, buffer_bytes(&writer->record));
    buffer_clear(&writer->record);
}

#define WRITE(writer, type, encode, event)                                                         \
    do {                                                                                           \
        struct codec codec = {.out = &(writer)->record, .history = &(writer)->history};            \
        encode(&codec, (void *)(event));                                                           \
        append(writer, type, _Generic(event, const struct tape_op * : (event), default : NULL));   \
    } while (0)

/* A process id comes back after an exec, and in each container on one host. */
static bool create_process_folder(struct tape_writer *writer, const char *folder,
                                  const struct tape_process *process, struct error *error)
{
    char host[64], rank[32] = "", again[16] = "";
    tape_host_name(host);
    if (process->rank != TAPE_NO_RANK)
        snprintf(rank, sizeof rank, "rank%d-", process->rank);
    writer->has_rank = process->rank != TAPE_NO_RANK;
    for (unsigned attempt = 2;; attempt++) {
        if (!path_format(writer->folder, error, "%s/%s%s-%u%s", folder, rank, host, process->pid,
                         again))
            return false;
        if (mkdir(writer->folder, 0777) == 0)
            return true;
        if (errno != EEXIST)
            return error_set_errno(error, "%s", writer->folder);
        snprintf(again, sizeof again, "-%u", attempt);
    }
}

/* The log gets its name once it describes its process, so that a kill leaves no nameless one. */
static bool create_log(struct tape_writer *writer, const struct tape_process *process,
                       struct error *error)
{
    char draft[PATH_MAX], path[PATH_MAX];
    if (!path_format(draft, error, TAPE_DRAFT_PATH, writer->folder) ||
        !path_format(path, error, TAPE_EVENTS_PATH, writer->folder) ||
        !(writer->log = log_file_create(draft, &writer->space, error)))
        return false;
    writer->events = log_lane_open(writer->log, LOG_LANE_EVENTS);
    WRITE(writer, RECORD_PROCESS, codec_process, process);
    if (log_file_failure(writer->log))
        return error_set(error, "%s: %s", path, log_file_failure(writer->log));
    return log_file_rename(writer->log, path, error);
}

struct tape_writer *tape_writer_create(const char *folder, const struct tape_process *process,
                                       uint64_t max_size, struct error *error)
{
    struct tape_writer *writer = calloc(1, sizeof *writer);
    char absolute[PATH_MAX]; /* The program may change its working folder. */
    if ((writer || error_no_memory(error)) && folder_create(folder, error) &&
        (realpath(folder, absolute) || error_set_errno(error, "%s", folder)) &&
        create_process_folder(writer, absolute, process, error) &&
        tape_space_open(&writer->space, absolute, max_size, error) &&
        create_log(writer, process, error) &&
        ((writer->packs = pack_writer_create(writer->folder, &writer->space)) ||
         error_no_memory(error)))
        return writer;
    tape_writer_close(writer);
    return NULL;
}

void tape_writer_make_ring(struct tape_writer *writer, uint64_t size)
{
    writer->ring = ring_writer_create(writer->folder, &writer->events, size);
}

void tape_writer_keep(struct tape_writer *writer, uint64_t op, enum tape_keeping reason)
{
    if (writer->ring)
        ring_writer_keep(writer->ring, op, reason);
}

static void turn_ring(struct tape_writer *writer)
{
    if (ring_writer_turn(writer->ring, writer->checkpoints.next))
        checkpoint_forget_parameters(&writer->history);
}

struct log_file *tape_writer_hold_call_log(struct tape_writer *writer)
{
    if (writer->ring)
        turn_ring(writer);
    return log_file_hold(writer->ring ? ring_writer_log(writer->ring) : writer->log);
}

void tape_writer_finish(struct tape_writer *writer)
{
    if (writer->ring)
        ring_writer_finish(writer->ring);
    log_file_finish(writer->log);
}

void tape_writer_close(struct tape_writer *writer)
{
    if (!writer)
        return;
    pack_writer_close(writer->packs);
    ring_writer_close(writer->ring);
    log_lane_close(&writer->checkpoints.places);
    log_lane_close(&writer->events);
    log_file_close(writer->log);
    buffer_free(&writer->record);
    parameter_history_free(&writer->history);
    free(writer);
}

const char *tape_writer_failure(struct tape_writer *writer)
{
    return log_file_failure(writer->log);
}

const char *tape_writer_blob_failure(struct tape_writer *writer)
{
    return pack_writer_failure(writer->packs);
}

struct log_file *tape_writer_log(struct tape_writer *writer)
{
    return writer->log;
}

const char *tape_writer_folder(const struct tape_writer *writer)
{
    return writer->folder;
}

void tape_write_device(struct tape_writer *writer, const struct tape_device *device)
{
    WRITE(writer, RECORD_DEVICE, codec_device, device);
}

void tape_write_source(struct tape_writer *writer, const struct tape_source *source)
{
    WRITE(writer, RECORD_SOURCE, codec_source, source);
}

void tape_write_module(struct tape_writer *writer, const struct tape_module *module)
{
    WRITE(writer, RECORD_MODULE, codec_module, module);
}

void tape_write_kernel(struct tape_writer *writer, const struct tape_kernel *kernel)
{
    WRITE(writer, RECORD_KERNEL, codec_kernel, kernel);
}

void tape_write_allocation(struct tape_writer *writer, const struct tape_allocation *allocation)
{
    WRITE(writer, RECORD_ALLOCATION, codec_allocation, allocation);
}

void tape_write_range(struct tape_writer *writer, const struct tape_range *range)
{
    WRITE(writer, RECORD_RANGE, codec_range, range);
}

void tape_write_range_end(struct tape_writer *writer, uint32_t range, uint64_t time)
{
    struct tape_range ended = {.id = range, .end_time = time};
    WRITE(writer, RECORD_RANGE_END, codec_range_end, &ended);
}

void tape_write_order(struct tape_writer *writer, const struct tape_order *order)
{
    WRITE(writer, RECORD_ORDER, codec_order, order);
}

void tape_write_release(struct tape_writer *writer, const struct tape_release *release)
{
    WRITE(writer, RECORD_RELEASE, codec_release, release);
}

void tape_write_mark(struct tape_writer *writer, const struct tape_mark *mark)
{
    writer->checkpoints.has_marks = true;
    WRITE(writer, RECORD_MARK, codec_mark, mark);
}

void tape_write_context(struct tape_writer *writer, const struct tape_context *context)
{
    WRITE(writer, RECORD_CONTEXT, codec_context, context);
}

void tape_write_tensor(struct tape_writer *writer, const struct tape_tensor *tensor)
{
    WRITE(writer, RECORD_TENSOR, codec_tensor, tensor);
}

void tape_write_image(struct tape_writer *writer, const struct tape_image *image)
{
    WRITE(writer, RECORD_IMAGE, codec_image, image);
}

void tape_write_communicator(struct tape_writer *writer,
                             const struct tape_communicator *communicator)
{
    WRITE(writer, RECORD_COMMUNICATOR, codec_communicator, communicator);
}

void tape_write_note(struct tape_writer *writer, const struct tape_note *note)
{
    WRITE(writer, RECORD_NOTE, codec_note, note);
}

void tape_write_check(struct tape_writer *writer, const struct tape_check *check)
{
    WRITE(writer, RECORD_CHECK, codec_check, check);
}

void tape_write_op(struct tape_writer *writer, const struct tape_op *op)
{
    if (writer->ring) {
        turn_ring(writer);
    } else if (checkpoint_is_due(&writer->checkpoints)) {
        checkpoint_write(&writer->checkpoints, &writer->events);
        checkpoint_forget_parameters(&writer->history);
    }
    WRITE(writer, RECORD_OP, codec_op, op);
    checkpoint_note_op(&writer->checkpoints, op);
}

void tape_write_snapshots(struct tape_writer *writer, const struct tape_op *op)
{
    WRITE(writer, RECORD_SNAPSHOTS, codec_snapshots, op);
}

void tape_write_sketches(struct tape_writer *writer, const struct tape_op *op)
{
    WRITE(writer, RECORD_SKETCHES, codec_sketches, op);
}

void tape_write_result(struct tape_writer *writer, const struct tape_op *op)
{
    if (op_has_result(op->type))
        WRITE(writer, RECORD_RESULT, codec_result, op);
}

struct tape_blob tape_blob_of(struct bytes contents)
{
    return (struct tape_blob){contents.size ? checksum_of(contents, 0) ?: 1 : 0, contents.size};
}

struct tape_blob tape_write_blob(struct tape_writer *writer, struct bytes contents)
{
    struct tape_blob blob = tape_blob_of(contents);
    bool claimed = false;
    pack_claim(writer->packs, &blob.key, blob.key != 0, &claimed);
    if (claimed)
        pack_write(writer->packs, &blob.key, 1, contents);
    return pack_writer_failure(writer->packs) ? (struct tape_blob){0} : blob;
}

struct tape_blob tape_write_code(struct tape_writer *writer, struct bytes contents)
{
    if (!writer->has_rank)
        return tape_write_blob(writer, contents);
    struct tape_blob blob = tape_blob_of(contents);
    return blob.key && pack_write_shared(writer->packs, blob.key, contents) ? blob
                                                                            : (struct tape_blob){0};
}

void tape_claim_chunks(struct tape_writer *writer, const uint64_t *keys, size_t count,
                       bool *claimed)
{
    pack_claim(writer->packs, keys, count, claimed);
}

void tape_unclaim_chunk(struct tape_writer *writer, uint64_t key)
{
    pack_unclaim(writer->packs, key);
}

bool tape_write_chunks(struct tape_writer *writer, const uint64_t *keys, struct bytes chunks)
{
    return pack_write(writer->packs, keys, divide_up(chunks.size, DIGEST_CHUNK_SIZE), chunks);
}

void tape_write_part_of_memory(struct tape_writer *writer, struct bytes memory, struct buffer *keys)
{
    for (size_t at = 0; at < memory.size; at += DIGEST_CHUNK_SIZE) {
        struct bytes chunk = bytes_of(memory.data + at, MIN(memory.size - at, DIGEST_CHUNK_SIZE));
        uint64_t key = digest_chunk_key(digest_chunk(chunk), chunk.size);
        bool claimed;
        tape_claim_chunks(writer, &key, 1, &claimed);
        if (claimed)
            tape_write_chunks(writer, &key, chunk);
        buffer_u64(keys, key);
    }
}

struct tape_blob tape_write_memory(struct tape_writer *writer, struct bytes memory)
{
    struct buffer keys = {0};
    tape_write_part_of_memory(writer, memory, &keys);
    struct tape_blob list =
        keys.failed ? (struct tape_blob){0} : tape_write_blob(writer, buffer_bytes(&keys));
    buffer_free(&keys);
    return list;
}

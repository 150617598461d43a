#include "capture/flight/uploads.h"

#include <errno.h>
#include <sys/uio.h>
#include <unistd.h>

#define MOST_TRANSFERS 256
#define SAMPLES 16
#define SAMPLE_SIZE (4 * KIB)

/* Host memory that a copy uses, which the host has not waited for. */
struct transfer_in_flight {
    struct capture_stream *stream;
    uint64_t op;
    struct span host;
    bool is_upload;
    uint64_t digest;
};

static ARRAY(struct transfer_in_flight) transfers;
FORGET_AT_FORK(transfers)

/* Of a large source, of samples. The host may have freed it; that gives 0. */
static uint64_t digest_source(struct span host)
{
    static uint8_t copy[SAMPLES * SAMPLE_SIZE];
    struct iovec into = {copy, MIN(span_size(host), sizeof copy)}, from[SAMPLES];
    size_t count = span_size(host) > sizeof copy ? SAMPLES : 1;
    for (size_t i = 0; i < count; i++)
        from[i] = (struct iovec){
            (void *)(uintptr_t)(host.begin + (span_size(host) - SAMPLE_SIZE) * i / (SAMPLES - 1)),
            into.iov_len / count};
    ssize_t read = process_vm_readv(getpid(), &into, 1, from, count, 0);
    if (read < 0 && errno != EFAULT)
        recorder_note("This system refuses process_vm_readv, so host memory that changes while "
                      "its copy is queued was not looked for.");
    return read == (ssize_t)into.iov_len ? digest_value(bytes_of(copy, into.iov_len)) | 1 : 0;
}

static bool reports_change(const struct transfer_in_flight *transfer)
{
    if (!transfer->is_upload || digest_source(transfer->host) == transfer->digest)
        return false;
    struct tape_flaw flaw = {TAPE_FLAW_SOURCE_CHANGED, .certain = true};
    tape_write_check(recorder->writer,
                     &(struct tape_check){transfer->op, .flaws = &flaw, .flaw_count = 1});
    return true;
}

static bool is_finished(const struct transfer_in_flight *transfer)
{
    return transfer->op <= order_last_finished(&transfer->stream->order);
}

void uploads_check_finished(void)
{
    for (size_t i = transfers.count; i-- > 0;) {
        if (is_finished(&transfers.items[i])) {
            if (transfers.items[i].stream->order.id)
                reports_change(&transfers.items[i]);
            array_remove(&transfers, i);
        }
    }
}

/* Whoever learns that the stream has got this far knows the same of all that it waits for. */
static void note_telling(struct capture_stream *teller)
{
    const struct map *streams = &teller->device->streams;
    for (struct map_entry *entry = NULL; (entry = map_next(streams, entry));) {
        struct capture_stream *stream = entry->pointer;
        stream->told_host_after =
            MAX(stream->told_host_after, order_last_followed(&teller->order, &stream->order));
    }
    for (size_t i = transfers.count; i-- > 0;) {
        const struct transfer_in_flight *transfer = &transfers.items[i];
        if (transfer->is_upload && transfer->op <= transfer->stream->told_host_after)
            array_remove(&transfers, i);
    }
}

void capture_stream_tells_host(struct capture_stream *stream)
{
    if (stream && recorder->options.checks && recorder_enter()) {
        note_telling(stream);
        order_note_busy(&stream->order);
        recorder_unlock();
    }
}

/* What the device writes is no change of the host's, whichever of the two is issued first. */
static void add(struct transfer_in_flight added)
{
    bool device_writes = false;
    for (size_t i = transfers.count; i-- > 0;) {
        const struct transfer_in_flight *other = &transfers.items[i];
        if (!span_overlaps(other->host, added.host) || is_finished(other))
            continue;
        device_writes |= !other->is_upload;
        if (other->is_upload && (!added.is_upload || reports_change(other)))
            array_remove(&transfers, i);
    }
    if (added.is_upload && (device_writes || !(added.digest = digest_source(added.host))))
        return;
    if (transfers.count == MOST_TRANSFERS)
        array_remove(&transfers, 0);
    array_push(&transfers, added);
}

static void note_launch(const struct capture_op *op)
{
    array_each (address, &op->addresses) {
        const struct allocation *allocation = memory_find(*address);
        if (allocation && allocation_is_host_visible(allocation)) {
            /* The host may be polling for a flag there. */
            note_telling(op->stream);
            add((struct transfer_in_flight){op->stream, op->tape.id,
                                            .host = allocation_addresses(allocation)});
        }
    }
}

/* The stream may wait for the host, or for a function of the host's that some stream runs. */
static bool may_be_filled_later(const struct capture_stream *stream)
{
    const struct map *streams = &stream->device->streams;
    for (struct map_entry *entry = NULL; (entry = map_next(streams, entry));)
        if (order_may_be_busy(&((const struct capture_stream *)entry->pointer)->order))
            return true;
    return stream->gated || stream->told_host_after > order_last_finished(&stream->order);
}

void uploads_note(const struct capture_op *op, const struct capture_work *work)
{
    if (!(recorder->options.checks & 1u << TAPE_CHECK_RACE))
        return;
    if (work->type == TAPE_OP_LAUNCH)
        note_launch(op);
    if (work->type != TAPE_OP_COPY)
        return;
    const struct tape_copy *copy = &op->tape.copy;
    const struct allocation *to = memory_find(work->copy.to.address);
    uint64_t size = tape_place_size(&copy->from, copy->extent);
    bool is_dense = size == copy->extent.width * copy->extent.height * copy->extent.depth;
    uint64_t source = work->copy.from.address, destination = work->copy.to.address;
    if (destination && (!to || allocation_is_host_visible(to)))
        add((struct transfer_in_flight){
            op->stream, op->tape.id,
            .host = {destination, destination + tape_place_size(&copy->to, copy->extent)}});
    else if (work->reads_host_later && source && size && is_dense && !op->tape.graph &&
             !may_be_filled_later(op->stream))
        add((struct transfer_in_flight){
            op->stream, op->tape.id, {source, source + size}, .is_upload = true});
}

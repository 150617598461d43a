#include "capture/store/snapshot.h"

#include "capture/flight/pending.h"
#include "capture/memory/gap.h"
#include "capture/memory/memory.h"
#include "capture/store/transfer.h"
#include "tape/reader.h"

static bool stopped;
FORGET_AT_FORK(stopped)

bool snapshot_has_stopped(void)
{
    return stopped;
}

static void add_snapshot(struct capture_op *op, const struct scanner_range *range,
                         struct span offsets)
{
    uint32_t id = range_allocation(range)->tape.id;
    struct tape_snapshot *last =
        op->snapshots.count ? &op->snapshots.items[op->snapshots.count - 1] : NULL;
    if (last && last->allocation == id && offsets.begin <= last->span.end)
        last->span = span_hull(last->span, offsets);
    else if (!span_is_empty(offsets))
        array_push(&op->snapshots, (struct tape_snapshot){.allocation = id, .span = offsets});
}

/* A launch that reads all memory still stores only what it was given. */
bool snapshot_list(struct capture_op *op)
{
    if (op->snapshots.count)
        return true;
    for (uint32_t i = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        struct span all = allocation_addresses(range_allocation(range));
        if (!op->reads_everything || !op->claims.count) {
            add_snapshot(op, range, range->span);
            continue;
        }
        array_each (claim, &op->claims) {
            struct span part = span_intersect(claim->span, all);
            if (!span_is_empty(part))
                add_snapshot(op, range,
                             (struct span){part.begin - all.begin, part.end - all.begin});
        }
    }
    return op->snapshots.count;
}

const struct scanner_region *snapshot_region(const struct capture_op *op,
                                             const struct tape_snapshot *snapshot)
{
    const struct scanner_range *range = op->ranges.items;
    while (range_allocation(range)->tape.id != snapshot->allocation)
        range++;
    return range->region;
}

void snapshot_write(struct capture_op *op)
{
    if (op->written)
        return;
    op->tape.snapshots = op->snapshots.items;
    op->tape.snapshot_count = op->snapshots.count;
    op->tape.stack = op->stack.size ? (const char *)op->stack.data : NULL;
    tape_write_snapshots(recorder->writer, &op->tape);
}

static bool store_all(struct capture_op *op, enum tape_moment moment, struct error *error)
{
    size_t count = op->snapshots.count;
    struct scanner_range *ranges = calloc(count + 1, sizeof *ranges);
    struct tape_blob *lists = calloc(count + 1, sizeof *lists);
    bool stored = (ranges && lists) || error_no_memory(error);
    for (size_t i = 0; stored && i < count; i++)
        ranges[i] = (struct scanner_range){snapshot_region(op, &op->snapshots.items[i]),
                                           op->snapshots.items[i].span};
    recorder_unlock();
    stored = stored && transfer_store(op->stream->device, ranges, count, lists, error);
    recorder_lock();
    for (size_t i = 0; stored && i < count; i++) {
        struct tape_snapshot *snapshot = &op->snapshots.items[i];
        *(moment == TAPE_BEFORE ? &snapshot->before : &snapshot->after) = lists[i];
    }
    free(ranges);
    free(lists);
    return stored;
}

static void note_failure(struct capture_op *op, struct error *error)
{
    error_prefix(error, "memory was not stored");
    gap_write(op->stream, TAPE_GAP_SNAPSHOT, error->message);
    if (tape_writer_blob_failure(recorder->writer) && !stopped) {
        stopped = true;
        recorder_warn("no more memory is stored, and the program runs on: %s",
                      tape_writer_blob_failure(recorder->writer));
    }
}

static void take(struct capture_op *op, enum tape_moment moment)
{
    struct capture_stream *stream = op->stream;
    if (!op->has_job || op->written || stopped)
        return;
    struct error error;
    error_format(&error, "the stream was still busy; see --patience");
    bool idle = pending_wait(stream, op->tape.id - (moment == TAPE_BEFORE), op->patience);
    if (!device_is_read(stream->device))
        return;
    snapshot_list(op);
    if (!idle || !store_all(op, moment, &error))
        note_failure(op, &error);
    snapshot_write(op);
}

void snapshot_before(struct capture_op *op)
{
    if (op->stores_before)
        take(op, TAPE_BEFORE);
}

void snapshot_after(struct capture_op *op)
{
    if (op->stores_after && op->scanned)
        take(op, TAPE_AFTER);
}

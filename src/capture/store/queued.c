#include "capture/store/queued.h"

#include "base/spans.h"
#include "capture/store/snapshot.h"
#include "device/mirror.h"

#define ROOM_SIZE (32 * MIB)

struct queued_room {
    struct device_host_memory memory;
    struct spans unused;
};

struct queued_room *queued_open(struct device *device)
{
    struct error ignored;
    struct queued_room *room =
        recorder->options.level >= TAPE_LEVEL_REPLAY ? calloc(1, sizeof *room) : NULL;
    if (room && !device->api->allocate_host(device, ROOM_SIZE, &room->memory, &ignored)) {
        free(room);
        return NULL;
    }
    if (room)
        spans_add(&room->unused, (struct span){0, ROOM_SIZE});
    return room;
}

void queued_close(struct queued_room *room, struct device *device)
{
    if (!room)
        return;
    if (device)
        device->api->release_host(device, room->memory);
    spans_free(&room->unused);
    free(room);
}

static uint64_t size_of(const struct capture_op *op)
{
    uint64_t size = 0;
    array_each (snapshot, &op->snapshots)
        size += span_size(snapshot->span);
    return size;
}

static bool take_room(struct capture_op *op, struct queued_room *room)
{
    uint64_t size = size_of(op);
    array_each (unused, &room->unused.sorted) {
        if (size && size <= span_size(*unused)) {
            op->queued_at = unused->begin;
            spans_remove(&room->unused, (struct span){op->queued_at, op->queued_at + size});
            return true;
        }
    }
    return false;
}

/* If the tape is full, the snapshot stays without bytes, and the next one marks the gap. */
static void store(struct capture_op *op, const struct tape_scan *scans)
{
    (void)scans;
    struct queued_room *room = op->stream->device->queued_room;
    const uint8_t *next = (const uint8_t *)room->memory.host + op->queued_at;
    array_each (snapshot, &op->snapshots) {
        struct bytes memory = bytes_of(next, span_size(snapshot->span));
        struct tape_blob list = tape_write_memory(recorder->writer, memory);
        if (!tape_writer_blob_failure(recorder->writer))
            snapshot->after = list;
        next += memory.size;
    }
    spans_add(&room->unused, (struct span){op->queued_at, op->queued_at + size_of(op)});
    snapshot_write(op);
}

/* Without the lock. */
static bool queue_reads(const struct capture_op *op, uint8_t *to)
{
    struct device *device = op->stream->device->device;
    struct error ignored;
    array_each (snapshot, &op->snapshots) {
        const struct scanner_region *region = snapshot_region(op, snapshot);
        if (!mirror_fetch(device, op->stream->queue, &region->image, region->memory, snapshot->span,
                          &ignored) ||
            !device->api->read(device, op->stream->queue,
                               device_memory_at(region->memory, snapshot->span.begin), to,
                               span_size(snapshot->span), &ignored))
            return false;
        to += span_size(snapshot->span);
    }
    return true;
}

bool queued_take_snapshot(struct capture_op *op)
{
    recorder_lock();
    struct queued_room *room = op->stream->device->queued_room;
    bool has_room = room && op->has_job && !op->written &&
                    !tape_writer_blob_failure(recorder->writer) && snapshot_list(op) &&
                    take_room(op, room);
    recorder_unlock();
    if (!has_room || !queue_reads(op, (uint8_t *)room->memory.host + op->queued_at))
        return false;
    recorder_lock();
    op->before_result = store;
    op->stores_after = false;
    recorder_unlock();
    return true;
}

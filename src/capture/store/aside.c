#include "capture/store/aside.h"

#include "capture/flight/streams.h"

struct aside_room {
    struct device_memory memory;
    bool exists, was_refused;
    struct precedent last_use;
    struct aside_room *next;
};

/* Whether the chunks are those of buffers that were just handed out, with no gap between them. */
static bool is_in_outputs(const struct capture_op *op, const struct scanner_range *range,
                          struct span offsets)
{
    struct span left = range_addresses(range, offsets);
    uint64_t base = range_allocation(range)->tape.address;
    for (bool moved = true; moved && !span_is_empty(left);) {
        moved = false;
        array_each (buffer, &op->buffers) {
            struct span own = buffer->addresses;
            if (buffer->fresh && own.begin < left.begin + DIGEST_CHUNK_SIZE &&
                own.end > left.begin) {
                left.begin = base + round_up(own.end - base, DIGEST_CHUNK_SIZE);
                moved = true;
            }
        }
    }
    return span_is_empty(left);
}

bool aside_is_needed(const struct capture_op *op, const struct scanner_range *range,
                     struct span offsets)
{
    array_each (buffer, &op->buffers)
        if (!buffer->fresh && span_overlaps(buffer->addresses, range_addresses(range, offsets)))
            return true;
    return !is_in_outputs(op, range, offsets);
}

uint64_t aside_size(const struct capture_op *op)
{
    uint64_t size = 0;
    for (uint32_t i = 0; i < op->scanned; i++)
        size += round_up(span_size(op->ranges.items[i].span), DIGEST_CHUNK_SIZE);
    return MIN(size, ASIDE_ROOM);
}

/* Streams that run side by side each need one. */
static struct aside_room *take_room(const struct capture_op *op)
{
    struct aside_room **link = &op->stream->device->aside_rooms;
    for (int i = 0; i < ASIDE_ROOMS; i++, link = &(*link)->next) {
        struct aside_room *room = *link = *link ?: calloc(1, sizeof *room);
        if (!room || room->was_refused)
            return NULL;
        if (!stream_may_overtake(op->stream, room->last_use)) {
            room->last_use = (struct precedent){op->stream, op->tape.id};
            return room;
        }
    }
    return NULL;
}

/* One after another, each from a whole chunk on. What does not fit is passed over. */
static void place_copies(struct capture_op *op, struct device_memory room)
{
    uint64_t used = 0;
    for (uint32_t i = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        uint64_t size = round_up(span_size(range->span), DIGEST_CHUNK_SIZE);
        if (size <= ASIDE_ROOM - used && aside_is_needed(op, range, range->span) &&
            array_push(&op->asides, (struct aside_copy){*range, device_memory_at(room, used)}))
            used += size;
    }
}

static struct device_memory source_of(const struct aside_copy *copy)
{
    return device_memory_at(copy->range.region->memory, copy->range.span.begin);
}

static bool gather(struct device *device, void *queue, const struct aside_copy *copies,
                   size_t count, struct error *error)
{
    struct scan_gather job = {copies->memory.address, .piece_count = (uint32_t)count};
    for (size_t i = 0; i < count; i++) {
        job.pieces[i].address = source_of(&copies[i]).address;
        job.pieces[i].size = (uint32_t)span_size(copies[i].range.span);
        job.pieces[i].first_chunk = job.chunks;
        job.chunks += divide_up(job.pieces[i].size, DIGEST_CHUNK_SIZE);
    }
    return device->api->gather(device, queue, &job, error);
}

static bool queue_copies(const struct capture_op *op, struct error *error)
{
    struct device *device = op->stream->device->device;
    void *queue = op->stream->queue;
    if (!scanner_fetch_images(op->stream->device->scanner, queue, op->reads.items, op->scanned,
                              error))
        return false;
    for (size_t done = 0, count; done < op->asides.count; done += count) {
        const struct aside_copy *next = &op->asides.items[done];
        count = device->api->gather ? MIN(op->asides.count - done, SCAN_GATHERED_PIECES) : 1;
        if (device->api->gather ? !gather(device, queue, next, count, error)
                                : !device->api->copy(device, queue, next->memory, source_of(next),
                                                     span_size(next->range.span), error))
            return false;
    }
    return true;
}

void aside_copy(struct capture_op *op)
{
    struct device *device = op->stream->device->device;
    struct aside_room *room = take_room(op);
    if (!room)
        return;
    struct error error;
    recorder_unlock();
    room->exists = room->exists || device->api->allocate(device, ASIDE_ROOM, &room->memory, &error);
    if (room->exists)
        place_copies(op, room->memory);
    if (!queue_copies(op, &error))
        op->asides.count = 0;
    recorder_lock();
    room->was_refused = !room->exists;
}

bool aside_is_missing(const struct capture_op *op, const struct tape_scan *scans)
{
    const struct aside_copy *copies = op->asides.items;
    for (uint32_t i = 0, copy = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        if (copy < op->asides.count && copies[copy].range.region == range->region &&
            copies[copy].range.span.begin == range->span.begin)
            copy++;
        else if (scans[i].changed_chunks && !is_in_outputs(op, range, scans[i].changed))
            return true;
    }
    return false;
}

void aside_close(struct capture_device *device, bool device_lives)
{
    for (struct aside_room *room; (room = device->aside_rooms); free(room)) {
        if (room->exists && device_lives)
            device->device->api->release(device->device, room->memory);
        device->aside_rooms = room->next;
    }
}

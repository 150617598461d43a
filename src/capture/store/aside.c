#include "capture/store/aside.h"

#include "capture/flight/streams.h"
#include "device/mirror.h"

/* Copying this much more takes less time than another call. */
#define WIDEST_GAP (2 * MIB)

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

/* The ranges from `first` on that one call can copy. The gaps between them come out of `spare`. */
static uint32_t count_neighbours(const struct capture_op *op, uint32_t first, uint64_t room,
                                 uint64_t *spare)
{
    const struct scanner_range *ranges = &op->ranges.items[first];
    uint32_t count = 0;
    for (; first + count < op->scanned; count++) {
        const struct scanner_range *next = &ranges[count];
        uint64_t gap = count ? next->span.begin - next[-1].span.end : 0;
        if (next->region != ranges->region || next->span.end - ranges->span.begin > room ||
            gap > MIN(*spare, WIDEST_GAP) || !aside_is_needed(op, next, next->span))
            break;
        *spare -= gap;
    }
    return count;
}

static bool copy_together(struct capture_op *op, const struct scanner_range *ranges, uint32_t count,
                          struct device_memory to)
{
    struct device *device = op->stream->device->device;
    const struct scanner_region *region = ranges->region;
    struct span all = {ranges->span.begin, ranges[count - 1].span.end};
    struct error error;
    bool copied =
        mirror_fetch(device, op->stream->queue, &region->image, region->memory, all, &error) &&
        device->api->copy(device, op->stream->queue, to,
                          device_memory_at(region->memory, all.begin), span_size(all), &error);
    for (uint32_t i = 0; copied && i < count; i++)
        array_push(
            &op->asides,
            (struct aside_copy){ranges[i], device_memory_at(to, ranges[i].span.begin - all.begin)});
    return copied;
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
    uint64_t used = 0, spare = ASIDE_ROOM - aside_size(op);
    for (uint32_t i = 0, count; room->exists && i < op->scanned; i += MAX(count, 1)) {
        const struct scanner_range *ranges = &op->ranges.items[i];
        count = count_neighbours(op, i, ASIDE_ROOM - used, &spare);
        if (count && copy_together(op, ranges, count, device_memory_at(room->memory, used)))
            used += round_up(ranges[count - 1].span.end - ranges->span.begin, DIGEST_CHUNK_SIZE);
    }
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

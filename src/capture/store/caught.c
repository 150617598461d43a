#include "capture/store/caught.h"

#include "base/text.h"

#define SLAB (4 * MIB)
#define MOST_STORED (8 * GIB)

/* Where a range's bytes are: on the host if the scan saved them, and else on the device. */
struct source {
    const uint8_t *saved;
    struct device_memory memory;
};

static uint64_t saved_size(const struct scanner_range *range)
{
    return save_room_size_of_piece(span_size(range->span));
}

static uint64_t size_of(const struct capture_op *op)
{
    uint64_t size = 0;
    array_each (range, &op->caught_ranges)
        size += saved_size(range);
    return size;
}

static void add_addresses(struct capture_op *op, struct span addresses)
{
    for (size_t i = memory_index_from(addresses.begin);
         i < memory_count() && memory_at(i)->tape.address < addresses.end; i++) {
        const struct allocation *allocation = memory_at(i);
        uint64_t base = allocation->tape.address;
        struct span part = span_intersect(addresses, allocation_addresses(allocation));
        struct span chunks = {
            round_down(part.begin - base, DIGEST_CHUNK_SIZE),
            MIN(round_up(part.end - base, DIGEST_CHUNK_SIZE), allocation->tape.size)};
        if (allocation->device == op->stream->device && allocation_can_be_read(allocation) &&
            !span_is_empty(part))
            OP_PUSH(op, caught_ranges, (struct scanner_range){&allocation->region, chunks});
    }
}

static int by_place(const void *left, const void *right)
{
    const struct scanner_range *a = left, *b = right;
    uint64_t first = range_addresses(a, a->span).begin, second = range_addresses(b, b->span).begin;
    return (first > second) - (first < second);
}

/* Whole buffers, since the scan may read only where the kernel writes. */
uint64_t caught_plan(struct capture_op *op)
{
    const struct capture_module *module = op->kernel->module;
    for (size_t i = 0; i < op->pointers.count; i++) {
        const struct tape_pointer *pointer = &op->pointers.items[i];
        uint64_t address = op->addresses.items[i];
        add_addresses(op, (struct span){address - pointer->before, address + pointer->after});
    }
    /* Loading the module restores the others. */
    for (size_t i = 0; module && i < module->written_variables.count; i++)
        add_addresses(op, allocation_addresses(module->written_variables.items[i]));
    for (uint32_t i = 0; i < op->scanned; i++)
        OP_PUSH(op, caught_ranges, op->ranges.items[i]);
    array_sort(&op->caught_ranges, by_place);
    size_t kept = 0;
    array_each (range, &op->caught_ranges) {
        struct scanner_range *last = kept ? &op->caught_ranges.items[kept - 1] : NULL;
        if (!last || last->region != range->region)
            OP_PUSH(op, value_allocations, range_allocation(range));
        if (last && last->region == range->region && range->span.begin <= last->span.end)
            last->span = span_hull(last->span, range->span);
        else
            op->caught_ranges.items[kept++] = *range;
    }
    op->caught_ranges.count = kept;
    return size_of(op);
}

void caught_fill_watch(const struct capture_op *op, struct scan_watch *watch)
{
    array_each (range, &op->caught_ranges)
        scan_watch_add(watch, range->region->memory.address + range->span.begin,
                       span_size(range->span));
    array_each (copy, &op->asides)
        scan_watch_add(watch, copy->memory.address, span_size(copy->range.span));
}

static bool fetch(const struct capture_op *op, struct source from, struct span offsets, uint8_t *to,
                  struct error *error)
{
    struct device *device = op->stream->device->device;
    if (from.saved)
        return memcpy(to, from.saved + offsets.begin, span_size(offsets));
    return device->api->read(device, op->stream->queue,
                             device_memory_at(from.memory, offsets.begin), to, span_size(offsets),
                             error) &&
           device->api->wait(device, op->stream->queue, error);
}

static struct span within(const struct scanner_range *range, struct span offsets)
{
    return (struct span){offsets.begin - range->span.begin, offsets.end - range->span.begin};
}

static const uint8_t *past(const uint8_t *saved, uint64_t size)
{
    return saved ? saved + size : NULL;
}

/* Turns a slab, as the launch left it, into what it was before. */
static bool undo(const struct capture_op *op, const uint8_t *saved_asides,
                 struct scanner_range slab, uint8_t *bytes, struct error *error)
{
    struct span addresses = range_addresses(&slab, slab.span);
    array_each (buffer, &op->buffers) {
        struct span part = span_intersect(buffer->addresses, addresses);
        if (buffer->fresh && !span_is_empty(part))
            memset(bytes + (part.begin - addresses.begin), 0, span_size(part));
    }
    array_each (copy, &op->asides) {
        struct span part = span_intersect(copy->range.span, slab.span);
        if (copy->range.region == slab.region && !span_is_empty(part) &&
            !fetch(op, (struct source){saved_asides, copy->memory}, within(&copy->range, part),
                   bytes + (part.begin - slab.span.begin), error))
            return false;
        saved_asides = past(saved_asides, saved_size(&copy->range));
    }
    return true;
}

/* Needs no lock. */
static bool store_range(const struct capture_op *op, const struct scanner_range *range,
                        const uint8_t *saved, const uint8_t *saved_asides,
                        struct tape_snapshot *snapshot, struct error *error)
{
    struct source source = {saved, device_memory_at(range->region->memory, range->span.begin)};
    struct buffer before = {0}, after = {0};
    uint8_t *bytes = malloc(MIN(SLAB, span_size(range->span)) + 1);
    bool ok = bytes || error_no_memory(error);
    for (uint64_t at = range->span.begin; ok && at < range->span.end; at += SLAB) {
        struct scanner_range slab = {range->region, {at, MIN(at + SLAB, range->span.end)}};
        struct bytes memory = bytes_of(bytes, span_size(slab.span));
        if ((ok = fetch(op, source, within(range, slab.span), bytes, error)))
            tape_write_part_of_memory(recorder->writer, memory, &after);
        if ((ok = ok && undo(op, saved_asides, slab, bytes, error)))
            tape_write_part_of_memory(recorder->writer, memory, &before);
    }
    ok = ok && ((!before.failed && !after.failed) || error_no_memory(error));
    if (ok)
        *snapshot = (struct tape_snapshot){range_allocation(range)->tape.id, range->span,
                                           tape_write_blob(recorder->writer, buffer_bytes(&before)),
                                           tape_write_blob(recorder->writer, buffer_bytes(&after))};
    free(bytes);
    buffer_free(&before);
    buffer_free(&after);
    const char *failure = tape_writer_blob_failure(recorder->writer);
    return ok && (!failure || error_set(error, "%s", failure));
}

bool caught_store(struct capture_op *op, const uint8_t *saved, struct error *error)
{
    size_t count = op->caught_ranges.count;
    const uint8_t *saved_asides = past(saved, size_of(op));
    bool waits = !saved;
    bool ok = (size_of(op) <= MOST_STORED ||
               error_set(error, "its memory does not fit in %s", text_size(MOST_STORED).text)) &&
              (array_reserve(&op->snapshots, count) || error_no_memory(error));
    if (waits)
        recorder_unlock();
    for (size_t i = 0; ok && i < count; i++) {
        const struct scanner_range *range = &op->caught_ranges.items[i];
        ok = store_range(op, range, saved, saved_asides, &op->snapshots.items[i], error);
        saved = past(saved, saved_size(range));
    }
    if (waits)
        recorder_lock();
    op->snapshots.count = ok ? count : 0;
    return ok;
}

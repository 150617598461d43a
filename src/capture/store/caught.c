#include "capture/store/caught.h"

#include "base/text.h"

#define SLAB (4 * MIB)
#define MOST_STORED (8 * GIB)

typedef ARRAY(struct scanner_range) range_list;

static bool add_addresses(range_list *list, const struct capture_device *device,
                          struct span addresses)
{
    for (size_t i = memory_index_from(addresses.begin);
         i < memory_count() && memory_at(i)->tape.address < addresses.end; i++) {
        const struct allocation *allocation = memory_at(i);
        uint64_t base = allocation->tape.address;
        struct span part = span_intersect(addresses, allocation_addresses(allocation));
        struct span chunks = {
            round_down(part.begin - base, DIGEST_CHUNK_SIZE),
            MIN(round_up(part.end - base, DIGEST_CHUNK_SIZE), allocation->tape.size)};
        if (allocation->device == device && allocation_can_be_read(allocation) &&
            !span_is_empty(part) &&
            !array_push(list, (struct scanner_range){&allocation->region, chunks}))
            return false;
    }
    return true;
}

static int by_place(const void *left, const void *right)
{
    const struct scanner_range *a = left, *b = right;
    uint64_t first = range_allocation(a)->tape.address + a->span.begin;
    uint64_t second = range_allocation(b)->tape.address + b->span.begin;
    return (first > second) - (first < second);
}

/* Whole buffers, since the scan may have read only where the kernel writes. */
static bool list_ranges(const struct capture_op *op, range_list *list, struct error *error)
{
    const struct capture_device *device = op->stream->device;
    const struct capture_module *module = op->kernel->module;
    bool ok = true;
    for (size_t i = 0; i < op->pointers.count; i++) {
        const struct tape_pointer *pointer = &op->pointers.items[i];
        uint64_t address = op->addresses.items[i];
        ok &= add_addresses(list, device,
                            (struct span){address - pointer->before, address + pointer->after});
    }
    for (size_t i = 0; module && i < module->variables.count; i++)
        ok &= add_addresses(list, device, allocation_addresses(module->variables.items[i]));
    for (uint32_t i = 0; i < op->scanned; i++)
        ok &= array_push(list, op->ranges.items[i]);
    array_sort(list, by_place);
    size_t kept = 0;
    uint64_t size = 0;
    array_each (range, list) {
        struct scanner_range *last = kept ? &list->items[kept - 1] : NULL;
        if (last && last->region == range->region && range->span.begin <= last->span.end)
            last->span = span_hull(last->span, range->span);
        else
            list->items[kept++] = *range;
    }
    list->count = kept;
    array_each (range, list)
        size += span_size(range->span);
    return (ok || error_no_memory(error)) &&
           (size <= MOST_STORED ||
            error_set(error, "its memory does not fit in %s", text_size(MOST_STORED).text));
}

static bool fetch(const struct capture_op *op, struct device_memory from, uint8_t *to,
                  uint64_t size, struct error *error)
{
    struct device *device = op->stream->device->device;
    return device->api->read(device, op->stream->queue, from, to, size, error) &&
           device->api->wait(device, op->stream->queue, error);
}

/* Turns a slab, as it is now, into what it was before the launch. */
static bool undo(const struct caught *caught, struct scanner_range slab, uint8_t *bytes,
                 struct error *error)
{
    uint64_t first = range_allocation(&slab)->tape.address + slab.span.begin;
    array_each (buffer, &caught->op->buffers) {
        struct span part =
            span_intersect(buffer->addresses, (struct span){first, first + span_size(slab.span)});
        if (buffer->fresh && !span_is_empty(part))
            memset(bytes + (part.begin - first), 0, span_size(part));
    }
    for (size_t i = 0; i < caught->copy_count; i++) {
        const struct caught_copy *copy = &caught->copies[i];
        struct span part = span_intersect(copy->range.span, slab.span);
        if (copy->range.region == slab.region && !span_is_empty(part) &&
            !fetch(caught->op, device_memory_at(copy->memory, part.begin - copy->range.span.begin),
                   bytes + (part.begin - slab.span.begin), span_size(part), error))
            return false;
    }
    return true;
}

/* Without the lock. */
static bool store_range(const struct caught *caught, const struct scanner_range *range,
                        uint8_t *bytes, struct tape_snapshot *snapshot, struct error *error)
{
    struct buffer before = {0}, after = {0};
    bool ok = true;
    for (uint64_t at = range->span.begin; ok && at < range->span.end; at += SLAB) {
        struct scanner_range slab = {range->region, {at, MIN(at + SLAB, range->span.end)}};
        struct bytes memory = bytes_of(bytes, span_size(slab.span));
        ok = fetch(caught->op, device_memory_at(range->region->memory, at), bytes, memory.size,
                   error);
        if (ok)
            tape_write_part_of_memory(recorder->writer, memory, &after);
        if ((ok = ok && undo(caught, slab, bytes, error)))
            tape_write_part_of_memory(recorder->writer, memory, &before);
    }
    ok = ok && ((!before.failed && !after.failed) || error_no_memory(error));
    if (ok)
        *snapshot = (struct tape_snapshot){range_allocation(range)->tape.id, range->span,
                                           tape_write_blob(recorder->writer, buffer_bytes(&before)),
                                           tape_write_blob(recorder->writer, buffer_bytes(&after))};
    buffer_free(&before);
    buffer_free(&after);
    const char *failure = tape_writer_blob_failure(recorder->writer);
    return ok && (!failure || error_set(error, "%s", failure));
}

bool caught_store(const struct caught *caught, struct error *error)
{
    struct capture_op *op = caught->op;
    range_list ranges = {0};
    uint8_t *bytes = malloc(SLAB);
    bool ok = list_ranges(op, &ranges, error) &&
              ((bytes && array_reserve(&op->snapshots, ranges.count)) || error_no_memory(error));
    array_each (range, &ranges)
        range_allocation(range)->holds++;
    recorder_unlock();
    for (size_t i = 0; ok && i < ranges.count; i++)
        ok = store_range(caught, &ranges.items[i], bytes, &op->snapshots.items[i], error);
    recorder_lock();
    op->snapshots.count = ok ? ranges.count : 0;
    array_each (range, &ranges)
        memory_drop_hold(range_allocation(range));
    array_free(&ranges);
    free(bytes);
    return ok;
}

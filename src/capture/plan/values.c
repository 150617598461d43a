#include "capture/plan/values.h"

#include "capture/memory/memory.h"

/* Mappings may have holes between them. */
static bool can_read_all(const struct capture_device *device, size_t first, struct span addresses)
{
    uint64_t reached = addresses.begin;
    for (size_t i = first; reached < addresses.end && i < memory_count(); i++) {
        const struct allocation *allocation = memory_at(i);
        if (allocation->tape.address > reached || allocation->device != device ||
            !allocation_can_be_read(allocation) || (i > first && !allocation->reservation))
            return false;
        reached = allocation_addresses(allocation).end;
    }
    return reached >= addresses.end;
}

void values_add(struct capture_op *op, struct span addresses, uint32_t flags)
{
    size_t first = memory_index_from(addresses.begin);
    if (span_is_empty(addresses) || !can_read_all(op->stream->device, first, addresses))
        return;
    const struct allocation *allocation = memory_at(first);
    OP_PUSH(op, value_addresses, addresses);
    OP_PUSH(op, values,
            (struct tape_value){.allocation = allocation->tape.id,
                                .flags = flags,
                                .offset = addresses.begin - allocation->tape.address,
                                .size = span_size(addresses)});
}

static struct span addresses_of(const struct scanner_range *range)
{
    return range_addresses(range, range->span);
}

uint32_t values_range_from(const struct capture_op *op, uint64_t address)
{
    const struct scanner_range *ranges = op->ranges.items;
    uint32_t low = 0, left = op->scanned;
    /* Without branches, which would be mispredicted half of the time. */
    for (; left > 1; left -= left / 2)
        low += addresses_of(&ranges[low + left / 2 - 1]).end <= address ? left / 2 : 0;
    return low + (left && addresses_of(&ranges[low]).end <= address);
}

/* A range can serve one value, if their words line up. It goes to the one with most bytes in it. */
static void offer_ranges(struct capture_op *op, uint32_t value)
{
    struct span wanted = op->value_addresses.items[value];
    for (uint32_t i = values_range_from(op, wanted.begin); i < op->scanned; i++) {
        struct span range = addresses_of(&op->ranges.items[i]);
        struct scanner_read *read = &op->reads.items[i];
        uint32_t *served = &op->read_values.items[i];
        if (range.begin >= wanted.end)
            break;
        if ((range.begin - wanted.begin) % sizeof(uint64_t) ||
            (read->value_size &&
             span_size(span_intersect(range, op->value_addresses.items[*served])) >=
                 span_size(span_intersect(range, wanted))))
            continue;
        read->value_offset = range.begin - wanted.begin;
        read->value_size = span_size(wanted);
        *served = value;
    }
}

/* The part may run on into further mappings. */
static void read_part(struct capture_op *op, uint32_t value, struct span part)
{
    struct span whole = op->value_addresses.items[value];
    size_t first = span_is_empty(part) ? SIZE_MAX : memory_index_from(part.begin);
    for (size_t i = first; i < memory_count() && memory_at(i)->tape.address < part.end; i++)
        OP_PUSH(op, value_allocations, memory_at(i));
    if (span_is_empty(part))
        return;
    struct allocation *allocation = memory_at(first);
    uint64_t base = allocation->tape.address;
    OP_PUSH(op, read_values, value);
    OP_PUSH(op, reads,
            (struct scanner_read){{&allocation->region, {part.begin - base, part.end - base}},
                                  true,
                                  part.begin - whole.begin,
                                  .value_size = span_size(whole)});
}

static void read_the_rest(struct capture_op *op, uint32_t value)
{
    struct span left = op->value_addresses.items[value];
    for (uint32_t i = values_range_from(op, left.begin); i < op->scanned; i++) {
        struct span range = addresses_of(&op->ranges.items[i]);
        if (range.begin >= left.end)
            break;
        if (op->reads.items[i].value_size && op->read_values.items[i] == value) {
            read_part(op, value, (struct span){left.begin, range.begin});
            left.begin = range.end;
        }
    }
    read_part(op, value, left);
}

void values_plan_reads(struct capture_op *op)
{
    op->incomplete |=
        !array_reserve(&op->reads, op->scanned) || !array_reserve(&op->read_values, op->scanned);
    if (op->incomplete)
        return;
    op->reads.count = op->read_values.count = op->scanned;
    for (uint32_t i = 0; i < op->scanned; i++)
        op->reads.items[i] = (struct scanner_read){.range = op->ranges.items[i]};
    for (uint32_t i = 0; i < op->values.count; i++)
        offer_ranges(op, i);
    for (uint32_t i = 0; i < op->values.count; i++)
        read_the_rest(op, i);
}

void values_collect(struct capture_op *op)
{
    if (op->tape.values)
        return;
    for (uint32_t i = 0; i < op->reads.count; i++)
        if (op->reads.items[i].value_size)
            scanner_add_to_value(op->stream->device->scanner, &op->job, i,
                                 &op->values.items[op->read_values.items[i]]);
    op->tape.values = op->values.items;
    op->tape.value_count = op->values.count;
}

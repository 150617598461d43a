/* The ids that a ring's reader gives to allocations and ranges. */
#include "tape/ring/reader_state.h"

bool ring_number_allocation(struct ring_reader *ring, struct tape_allocation *allocation)
{
    if (!ring)
        return true;
    uint32_t recorded = allocation->id;
    allocation->id = (uint32_t)ring->memory.count + 1;
    return array_push(&ring->memory, (struct followed_memory){0}) &&
           map_put(&ring->allocation_ids, recorded, allocation->id);
}

bool ring_number_range(struct ring_reader *ring, struct tape_range *range)
{
    if (!ring)
        return true;
    uint32_t recorded = range->id;
    range->parent = ring_range_id(ring, range->parent);
    range->id = (uint32_t)ring->range_ids.count + 1;
    return map_put(&ring->range_ids, recorded, range->id);
}

uint32_t ring_allocation_id(const struct ring_reader *ring, uint32_t recorded)
{
    return ring ? (uint32_t)map_get(&ring->allocation_ids, recorded) : recorded;
}

uint32_t ring_range_id(const struct ring_reader *ring, uint32_t recorded)
{
    return ring ? (uint32_t)map_get(&ring->range_ids, recorded) : recorded;
}

/* The operation's lists are the reader's own. False if the allocation is unknown. */
static bool renumber(const struct ring_reader *ring, const uint32_t *field)
{
    uint32_t recorded = *field;
    return (*(uint32_t *)field = ring_allocation_id(ring, recorded)) || !recorded;
}

static bool renumber_description(const struct ring_reader *ring, const struct tape_op *op)
{
    bool known = true;
    switch (op->type) {
    case TAPE_OP_ALLOC:
    case TAPE_OP_FREE:
        return renumber(ring, &op->allocation);
    case TAPE_OP_LAUNCH:
        for (uint32_t i = 0; i < op->launch.pointer_count; i++)
            known &= renumber(ring, &op->launch.pointers[i].allocation);
        return known;
    case TAPE_OP_COPY:
        return renumber(ring, &op->copy.to.allocation) && renumber(ring, &op->copy.from.allocation);
    case TAPE_OP_SET:
        return renumber(ring, &op->set.to.allocation);
    case TAPE_OP_COLLECTIVE:
        return renumber(ring, &op->collective.input.allocation) &&
               renumber(ring, &op->collective.output.allocation);
    case TAPE_OP_HOST_WRITE:
    case TAPE_OP_SWEEP:
    case TAPE_OP_GAP:
        break;
    }
    return true;
}

void ring_number_op(const struct ring_reader *ring, struct tape_op *op)
{
    if (!ring)
        return;
    op->range = ring_range_id(ring, op->range);
    bool known = renumber_description(ring, op);
    for (uint32_t i = 0; i < op->scan_count; i++)
        known &= renumber(ring, &op->scans[i].allocation);
    for (uint32_t i = 0; i < op->value_count; i++)
        known &= renumber(ring, &op->values[i].allocation);
    for (uint32_t i = 0; i < op->snapshot_count; i++)
        known &= renumber(ring, &op->snapshots[i].allocation);
    /* Another thread freed it between the operation's plan and its record. */
    if (!known)
        *op = (struct tape_op){
            .type = TAPE_OP_GAP,
            .id = op->id,
            .time = op->time,
            .gap = {TAPE_GAP_UNFOLLOWED, "an operation on memory that the ring has dropped"},
            .status = TAPE_STATUS_UNOBSERVED,
            .stack = "",
            .fault = ""};
}

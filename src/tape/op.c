/* One operation as it was read: checking it, and keeping it. */
#include "tape/reader_state.h"

static bool lies_inside(const struct tape_reader *reader, uint32_t id, struct span span)
{
    const struct tape_allocation *allocation = tape_allocation(reader, id);
    return allocation && span.begin <= span.end && span.end <= allocation->size;
}

static bool launch_is_valid(const struct tape_reader *reader, const struct tape_launch *launch)
{
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        const struct tape_pointer *pointer = &launch->pointers[i];
        if (!lies_inside(reader, pointer->allocation, (struct span){0, pointer->offset}) ||
            (uint64_t)pointer->position + sizeof(uint64_t) > launch->parameters.size ||
            (pointer->tensor && !tape_tensor(reader, pointer->tensor)) ||
            (pointer->image && !tape_image(reader, pointer->image)))
            return false;
    }
    return tape_kernel(reader, launch->kernel) != NULL;
}

static bool place_is_valid(const struct tape_reader *reader, const struct tape_place *place)
{
    return !place->allocation ||
           lies_inside(reader, place->allocation, (struct span){0, place->offset});
}

static bool part_is_valid(const struct tape_reader *reader, const struct tape_part *part)
{
    return (!part->allocation ||
            lies_inside(reader, part->allocation, (struct span){0, part->offset})) &&
           (!part->tensor || tape_tensor(reader, part->tensor));
}

static bool result_is_valid(const struct tape_reader *reader, const struct tape_op *op)
{
    for (const struct tape_scan *scan = op->scans; scan && scan < op->scans + op->scan_count;
         scan++)
        if (!lies_inside(reader, scan->allocation, scan->read) ||
            !lies_inside(reader, scan->allocation, scan->changed))
            return false;
    for (uint32_t i = 0; i < op->value_count; i++)
        if (!lies_inside(reader, op->values[i].allocation, (struct span){0, op->values[i].offset}))
            return false;
    for (uint32_t i = 0; i < op->sketch_count; i++)
        if (op->type != TAPE_OP_LAUNCH || op->sketches[i].pointer >= op->launch.pointer_count ||
            !op->sketches[i].count)
            return false;
    for (uint32_t i = 0; i < op->snapshot_count; i++) {
        const struct tape_snapshot *snapshot = &op->snapshots[i];
        uint64_t list_size = divide_up(span_size(snapshot->span), DIGEST_CHUNK_SIZE) * 8;
        if (!lies_inside(reader, snapshot->allocation, snapshot->span) ||
            (snapshot->before.size && snapshot->before.size != list_size) ||
            (snapshot->after.size && snapshot->after.size != list_size))
            return false;
    }
    return true;
}

bool reader_op_is_valid(const struct tape_reader *reader, const struct tape_op *op)
{
    if ((op->device && !tape_device(reader, op->device)) ||
        (op->range && !tape_range(reader, op->range)) ||
        (op->context && !tape_context(reader, op->context)) || !result_is_valid(reader, op))
        return false;
    switch (op->type) {
    case TAPE_OP_ALLOC:
    case TAPE_OP_FREE:
        return tape_allocation(reader, op->allocation) != NULL;
    case TAPE_OP_LAUNCH:
        return launch_is_valid(reader, &op->launch);
    case TAPE_OP_COPY:
        return place_is_valid(reader, &op->copy.to) && place_is_valid(reader, &op->copy.from) &&
               (!op->copy.tensor || tape_tensor(reader, op->copy.tensor));
    case TAPE_OP_SET:
        return place_is_valid(reader, &op->set.to);
    case TAPE_OP_COLLECTIVE:
        return tape_communicator(reader, op->collective.communicator) &&
               part_is_valid(reader, &op->collective.input) &&
               part_is_valid(reader, &op->collective.output);
    default:
        return true;
    }
}

static void *place_part(uint8_t **next, const void *part, size_t size)
{
    void *copy = size ? memcpy(*next, part, size) : NULL;
    *next += size;
    return copy;
}

size_t tape_op_size(const struct tape_op *op)
{
    size_t size =
        sizeof *op + op->scan_count * sizeof *op->scans + op->value_count * sizeof *op->values +
        op->snapshot_count * sizeof *op->snapshots + op->sketch_count * sizeof *op->sketches;
    if (op->type == TAPE_OP_LAUNCH)
        size += op->launch.pointer_count * sizeof *op->launch.pointers +
                op->launch.attribute_count * sizeof *op->launch.attributes +
                op->launch.parameters.size;
    return size;
}

#define PLACE_LIST(list, count) ((list) = place_part(&next, list, (count) * sizeof *(list)))

struct tape_op *tape_op_copy_to(const struct tape_op *op, void *room)
{
    struct tape_op *copy = memcpy(room, op, sizeof *op);
    uint8_t *next = (uint8_t *)(copy + 1);
    PLACE_LIST(copy->scans, op->scan_count);
    PLACE_LIST(copy->values, op->value_count);
    PLACE_LIST(copy->snapshots, op->snapshot_count);
    PLACE_LIST(copy->sketches, op->sketch_count);
    if (op->type == TAPE_OP_LAUNCH) {
        PLACE_LIST(copy->launch.pointers, op->launch.pointer_count);
        PLACE_LIST(copy->launch.attributes, op->launch.attribute_count);
        PLACE_LIST(copy->launch.parameters.data, op->launch.parameters.size);
    }
    return copy;
}

struct tape_op *tape_op_copy(const struct tape_op *op)
{
    void *room = malloc(tape_op_size(op));
    return room ? tape_op_copy_to(op, room) : NULL;
}

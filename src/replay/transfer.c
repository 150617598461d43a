#include "replay/transfer.h"

/* A contiguous stretch of a copy or set, as offsets in its two allocations. */
struct row {
    uint64_t to, from, size;
};

typedef bool row_action(struct machine *machine, const struct tape_op *op, struct row row,
                        struct error *error);

static const struct tape_place *destination_of(const struct tape_op *op)
{
    return op->type == TAPE_OP_SET ? &op->set.to : &op->copy.to;
}

static bool each_row(struct machine *machine, const struct tape_op *op, row_action *act,
                     struct error *error)
{
    bool is_set = op->type == TAPE_OP_SET;
    struct tape_place to = *destination_of(op);
    struct tape_place from = is_set || !op->copy.from.allocation ? to : op->copy.from;
    struct tape_extent extent = is_set ? op->set.extent : op->copy.extent;
    if (extent.height == 1 || (to.row_pitch == extent.width && from.row_pitch == extent.width))
        extent = (struct tape_extent){extent.width * extent.height, 1, extent.depth};
    for (uint64_t z = 0; z < extent.depth && extent.width; z++)
        for (uint64_t y = 0; y < extent.height; y++)
            if (!act(machine, op,
                     (struct row){to.offset + z * to.slice_pitch + y * to.row_pitch,
                                  from.offset + z * from.slice_pitch + y * from.row_pitch,
                                  extent.width},
                     error))
                return false;
    return true;
}

/* A transfer may run on from one mapping into the next, whose memory follows here too. */
static bool find_row(struct machine *machine, uint32_t allocation, uint64_t offset, uint64_t size,
                     struct device_memory *place, struct error *error)
{
    const struct machine_memory *memory = machine_memory(machine, allocation, error);
    if (!memory)
        return false;
    const struct tape_allocation *recorded = memory->allocation;
    uint64_t room = recorded->size;
    size_t index = address_set_find(machine->addresses, recorded->address);
    if (recorded->kind == TAPE_MEMORY_MAPPED && index < machine->addresses->spans.count)
        room = machine->addresses->spans.items[index].end - recorded->address;
    *place = device_memory_at(memory->start, offset);
    return (offset <= room && size <= room - offset) ||
           error_set(error, "a transfer leaves allocation %u", allocation);
}

static bool copy_row(struct machine *machine, const struct tape_op *op, struct row row,
                     struct error *error)
{
    struct device_memory to, from;
    return find_row(machine, op->copy.to.allocation, row.to, row.size, &to, error) &&
           find_row(machine, op->copy.from.allocation, row.from, row.size, &from, error) &&
           machine->device->api->copy(machine->device, machine->queue, to, from, row.size, error);
}

/* Snapshots cover whole chunks, but only the row is written, lest it hide an earlier difference. */
static bool upload_row(struct machine *machine, const struct tape_op *op, struct row row,
                       struct error *error)
{
    struct span addresses = view_addresses(machine->view, destination_of(op)->allocation,
                                           (struct span){row.to, row.to + row.size});
    for (uint32_t i = 0; i < op->snapshot_count; i++) {
        const struct tape_snapshot *snapshot = &op->snapshots[i];
        struct span stored = view_addresses(machine->view, snapshot->allocation, snapshot->span);
        struct span part = span_intersect(addresses, stored);
        uint64_t base = stored.begin - snapshot->span.begin;
        if (snapshot->after.key && !span_is_empty(part) &&
            !machine_restore(machine, snapshot, TAPE_AFTER,
                             (struct span){part.begin - base, part.end - base}, error))
            return false;
    }
    return true;
}

static bool set_row(struct machine *machine, const struct tape_op *op, struct row row,
                    struct error *error)
{
    struct device *device = machine->device;
    struct bytes pattern = op->set.pattern;
    struct device_memory to;
    if (pattern.size > MACHINE_STAGING_SIZE)
        return error_set(error, "a set's pattern is too long");
    if (!find_row(machine, op->set.to.allocation, row.to, row.size, &to, error))
        return false;
    if (memcmp(pattern.data, pattern.data + 1, pattern.size - 1) == 0)
        return device->api->fill(device, machine->queue, to, pattern.data[0], row.size, error);

    uint8_t *staging = machine->staging.host;
    uint64_t step = MIN(row.size, round_down(MACHINE_STAGING_SIZE, pattern.size));
    for (uint64_t at = 0; at < step; at += pattern.size)
        memcpy(staging + at, pattern.data, pattern.size);
    for (uint64_t at = 0; at < row.size; at += step)
        if (!device->api->write(device, machine->queue, device_memory_at(to, at), staging,
                                MIN(step, row.size - at), error))
            return false;
    return device->api->wait(device, machine->queue, error);
}

static bool has_stored_result(const struct tape_op *op)
{
    for (uint32_t i = 0; i < op->snapshot_count; i++)
        if (op->snapshots[i].after.key)
            return true;
    return false;
}

static bool changes_memory(const struct tape_op *op)
{
    for (uint32_t i = 0; i < op->scan_count; i++)
        if (op->scans[i].changed_chunks)
            return true;
    return false;
}

static bool is_upload(const struct view *view, const struct tape_op *op)
{
    if (op_sets_a_colour(op))
        return true;
    return op->type == TAPE_OP_COPY &&
           (!op->copy.from.allocation || view_is_host_memory(view, op->copy.from.allocation));
}

/* What a gap did cannot be done again, but its outcome can be put in place. */
static bool ends_gap(const struct tape_op *op)
{
    return op->type == TAPE_OP_SWEEP && op->sweep.reason == TAPE_SWEEP_RESUME;
}

bool transfer_is_stored(const struct view *view, const struct tape_op *op)
{
    bool from_host = op->type == TAPE_OP_HOST_WRITE || op->type == TAPE_OP_COLLECTIVE ||
                     is_upload(view, op) || ends_gap(op);
    if (op->type == TAPE_OP_ALLOC) {
        const struct tape_allocation *allocation = tape_allocation(view->reader, op->allocation);
        from_host = !allocation->filled && allocation->kind != TAPE_MEMORY_VARIABLE;
    }
    return !from_host || has_stored_result(op) || !changes_memory(op);
}

bool transfer_replay(struct machine *machine, const struct tape_op *op, struct error *error)
{
    /* The host's memory is absent here, unless a kernel uses it. */
    if (op->type == TAPE_OP_SET || op->type == TAPE_OP_COPY)
        return !machine_memory(machine, destination_of(op)->allocation, NULL) ||
               each_row(machine, op,
                        is_upload(machine->view, op) ? upload_row
                        : op->type == TAPE_OP_SET    ? set_row
                                                     : copy_row,
                        error);
    for (uint32_t i = 0; i < op->snapshot_count; i++) {
        const struct tape_snapshot *snapshot = &op->snapshots[i];
        if (snapshot->after.key &&
            !machine_restore(machine, snapshot, TAPE_AFTER, snapshot->span, error))
            return false;
    }
    return true;
}

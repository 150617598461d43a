#include "flow/accesses.h"

struct lister {
    const struct tape_reader *reader;
    const struct tape_op *op;
    uint32_t value_count; /* 0 where values are left aside */
    struct access_lists *lists;
};

/* `before` may be more than `offset`, in a mapping that continues another. */
static struct access access_at(const struct lister *lister, enum access_role role,
                               uint32_t allocation, uint64_t offset, uint64_t before,
                               uint64_t after)
{
    struct area area =
        area_in(tape_allocation(lister->reader, allocation), (struct span){offset, offset});
    uint64_t start = area.span.begin;
    area.span = (struct span){start - MIN(before, start), start + MIN(after, UINT64_MAX - start)};
    return (struct access){role, .allocation = allocation, .offset = offset, .area = area,
                           .start = start};
}

static struct access access_of_value(const struct lister *lister, enum access_role role,
                                     const struct tape_value *value)
{
    return access_at(lister, role, value->allocation, value->offset, 0, value->size);
}

/* Values mostly come in the order of the pointers, so the search begins at the access's turn. */
static void find_value(const struct lister *lister, struct access *access)
{
    for (uint32_t n = 0; n < lister->value_count; n++) {
        const struct tape_value *value =
            &lister->op->values[(n + lister->lists->accesses.count) % lister->value_count];
        if (value->size != span_size(access->area.span) ||
            !area_equals(access_of_value(lister, access->role, value).area, access->area))
            continue;
        access->measured = true;
        access->after = (struct digests){value->digest, value->portable};
        access->bounded |= value->flags & TAPE_VALUE_IN_BUFFER;
        access->fresh |= value->flags & TAPE_VALUE_FRESH;
        return;
    }
}

static bool add(const struct lister *lister, struct access access)
{
    if (access.tight)
        find_value(lister, &access);
    for (uint32_t i = 0; i < lister->op->scan_count; i++) {
        const struct tape_scan *scan = &lister->op->scans[i];
        if (access.area.region ? scan->allocation != access.allocation
                               : !scan->changed_chunks && !(scan->flags & TAPE_SCAN_SHARED))
            continue;
        const struct tape_allocation *allocation =
            tape_allocation(lister->reader, scan->allocation);
        if (!area_overlaps(area_in(allocation, scan->read), access.area))
            continue;
        access.shared |= scan->flags & TAPE_SCAN_SHARED;
        access.changed =
            span_hull(access.changed,
                      span_intersect(access.area.span, area_in(allocation, scan->changed).span));
    }
    access.writes = access.role == ACCESS_DESTINATION ||
                    (access.role != ACCESS_SOURCE && !span_is_empty(access.changed));
    return array_push(&lister->lists->accesses, access);
}

static bool add_place(const struct lister *lister, enum access_role role,
                      const struct tape_place *place, struct tape_extent extent)
{
    if (!place->allocation)
        return true;
    struct access access = access_at(lister, role, place->allocation, place->offset, 0,
                                     tape_place_size(place, extent));
    access.tight = true;
    return add(lister, access);
}

static bool add_part(const struct lister *lister, enum access_role role,
                     const struct tape_part *part)
{
    return add_place(lister, role,
                     &(struct tape_place){.allocation = part->allocation, .offset = part->offset},
                     (struct tape_extent){part->size, 1, 1});
}

/* In place, it reads and writes one buffer, as a kernel does. */
static bool add_collective(const struct lister *lister, const struct tape_collective *collective)
{
    if (collective->in_place)
        return add_part(lister, ACCESS_ARGUMENT, &collective->input);
    return add_part(lister, ACCESS_DESTINATION, &collective->output) &&
           add_part(lister, ACCESS_SOURCE, &collective->input);
}

static bool add_pointer(const struct lister *lister, const struct tape_pointer *pointer,
                        bool by_value)
{
    enum access_role role = pointer->flags & TAPE_POINTER_INDIRECT   ? ACCESS_INDIRECT
                            : pointer->flags & TAPE_POINTER_ARGUMENT ? ACCESS_ARGUMENT
                                                                     : ACCESS_MEMBER;
    struct access access = access_at(lister, role, pointer->allocation, pointer->offset,
                                     pointer->before, pointer->after);
    access.position = pointer->position;
    access.tight = pointer->flags & TAPE_POINTER_BOUNDED;
    access.bounded = by_value && access.tight;
    access.fresh = by_value && pointer->flags & TAPE_POINTER_FRESH;
    return add(lister, access);
}

static bool add_launch(const struct lister *lister, bool by_value)
{
    const struct tape_op *op = lister->op;
    bool ok = true;
    for (uint32_t i = 0; ok && i < op->launch.pointer_count; i++)
        ok = add_pointer(lister, &op->launch.pointers[i], by_value);
    uint32_t module = tape_kernel(lister->reader, op->launch.kernel)->module;
    for (uint32_t i = 0; ok && i < op->scan_count; i++) {
        const struct tape_allocation *memory =
            tape_allocation(lister->reader, op->scans[i].allocation);
        if (tape_is_variable(memory) &&
            (memory->module == module || !memory->module || op_is_whole_graph(op)))
            ok = add(lister, access_at(lister, ACCESS_VARIABLE, memory->id, 0, 0, memory->size));
    }
    for (uint32_t i = 0; ok && i < lister->value_count; i++) {
        if (!(op->values[i].flags & TAPE_VALUE_NEIGHBOUR))
            continue;
        struct access neighbour = access_of_value(lister, ACCESS_NEIGHBOUR, &op->values[i]);
        neighbour.tight = true;
        ok = add(lister, neighbour);
    }
    return ok;
}

static bool touches_buffer(const struct lister *lister, const struct tape_scan *scan,
                           uint64_t offset)
{
    uint64_t begin = round_down(offset, DIGEST_CHUNK_SIZE);
    struct area chunk = area_in(tape_allocation(lister->reader, scan->allocation),
                                (struct span){begin, begin + DIGEST_CHUNK_SIZE});
    array_each (access, &lister->lists->accesses)
        if (access->bounded && area_overlaps(access->area, chunk))
            return true;
    return false;
}

bool accesses_list(const struct tape_reader *reader, const struct tape_op *op, bool by_value,
                   struct access_lists *lists)
{
    struct lister lister = {reader, op, by_value ? op->value_count : 0, lists};
    lists->accesses.count = lists->changes.count = 0;
    bool ok = true;
    if (op->type == TAPE_OP_LAUNCH)
        ok = add_launch(&lister, by_value);
    else if (op->type == TAPE_OP_COPY)
        ok = add_place(&lister, ACCESS_DESTINATION, &op->copy.to, op->copy.extent) &&
             add_place(&lister, ACCESS_SOURCE, &op->copy.from, op->copy.extent);
    else if (op->type == TAPE_OP_SET)
        ok = add_place(&lister, ACCESS_DESTINATION, &op->set.to, op->set.extent);
    else if (op->type == TAPE_OP_COLLECTIVE)
        ok = add_collective(&lister, &op->collective);
    for (uint32_t i = 0; ok && i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        if (!scan->changed_chunks || span_is_empty(scan->changed))
            continue;
        bool in_buffers = by_value && touches_buffer(&lister, scan, scan->changed.begin) &&
                          touches_buffer(&lister, scan, scan->changed.end - 1);
        ok = array_push(&lists->changes, (struct change){scan, .in_buffers = in_buffers});
    }
    return ok;
}

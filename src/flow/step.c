#include "flow/step.h"

static void *place_list(uint8_t **next, const void *list, size_t size)
{
    void *copy = size ? memcpy(*next, list, size) : NULL;
    *next += size;
    return copy;
}

size_t flow_step_size(const struct flow_step *step)
{
    return sizeof *step + step->access_count * sizeof *step->accesses +
           step->change_count * sizeof *step->changes + step->rival_count * sizeof *step->rivals +
           tape_op_size(step->op);
}

struct flow_step *flow_step_copy_to(const struct flow_step *step, void *room)
{
    struct flow_step *copy = memcpy(room, step, sizeof *step);
    uint8_t *next = (uint8_t *)(copy + 1);
    struct change *changes = place_list(&next, step->changes, step->change_count * sizeof *changes);
    copy->changes = changes;
    copy->accesses = place_list(&next, step->accesses, step->access_count * sizeof *step->accesses);
    copy->rivals = place_list(&next, step->rivals, step->rival_count * sizeof *step->rivals);
    copy->op = tape_op_copy_to(step->op, next);
    for (uint32_t i = 0; i < step->change_count; i++)
        changes[i].scan = copy->op->scans + (step->changes[i].scan - step->op->scans);
    return copy;
}

bool op_has_read(const struct tape_op *op, uint32_t allocation, struct span offsets, bool alone)
{
    for (bool advanced = true; advanced && !span_is_empty(offsets);) {
        advanced = false;
        for (uint32_t i = 0; i < op->scan_count; i++) {
            const struct tape_scan *scan = &op->scans[i];
            if (scan->allocation != allocation || (alone && scan->flags & TAPE_SCAN_SHARED) ||
                scan->read.begin > offsets.begin || scan->read.end <= offsets.begin)
                continue;
            offsets.begin = scan->read.end;
            advanced = true;
        }
    }
    return span_is_empty(offsets);
}

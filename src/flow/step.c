#include "flow/step.h"

static void *place_list(uint8_t **next, const void *list, size_t size)
{
    void *copy = size ? memcpy(*next, list, size) : NULL;
    *next += size;
    return copy;
}

struct flow_step *flow_step_copy(const struct flow_step *step)
{
    size_t accesses = step->access_count * sizeof *step->accesses;
    size_t changes = step->change_count * sizeof *step->changes;
    size_t rivals = step->rival_count * sizeof *step->rivals;
    struct flow_step *copy = malloc(sizeof *copy + accesses + changes + rivals);
    struct tape_op *op = copy ? tape_op_copy(step->op) : NULL;
    if (!op) {
        free(copy);
        return NULL;
    }
    *copy = *step;
    copy->op = op;
    uint8_t *next = (uint8_t *)(copy + 1);
    struct change *moved = place_list(&next, step->changes, changes);
    for (uint32_t i = 0; i < step->change_count; i++)
        moved[i].scan = op->scans + (step->changes[i].scan - step->op->scans);
    copy->changes = moved;
    copy->accesses = place_list(&next, step->accesses, accesses);
    copy->rivals = place_list(&next, step->rivals, rivals);
    return copy;
}

void flow_step_free(struct flow_step *step)
{
    if (step)
        free((void *)step->op);
    free(step);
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

#include "capture/flight/overlap.h"

#include "capture/flight/busy.h"
#include "capture/flight/streams.h"

static bool any_unsettled;
FORGET_AT_FORK(any_unsettled)

bool overlap_has_unsettled(void)
{
    return any_unsettled;
}

void overlap_recount_unsettled(void)
{
    any_unsettled = false;
    for (size_t i = 0; i < memory_count(); i++)
        any_unsettled |= !span_is_empty(memory_at(i)->unsettled);
}

void overlap_unsettle(struct allocation *allocation, struct span offsets)
{
    allocation->unsettled = span_hull(allocation->unsettled, offsets);
    any_unsettled = true;
}

static void mark(struct capture_op *op, size_t range, const struct capture_op *other)
{
    struct range_note *note = &op->notes.items[range];
    note->flags |= TAPE_SCAN_SHARED;
    if (!note->shared_with || other->tape.type != TAPE_OP_SWEEP)
        note->shared_with = other->tape.id;
}

void overlap_mark_pair(struct capture_op *a, struct capture_op *b)
{
    for (size_t i = 0; i < a->ranges.count; i++) {
        const struct scanner_range *range = &a->ranges.items[i];
        for (size_t j = 0; j < b->ranges.count; j++) {
            if (range->region != b->ranges.items[j].region ||
                !span_overlaps(range->span, b->ranges.items[j].span))
                continue;
            mark(a, i, b);
            mark(b, j, a);
            overlap_unsettle(range_allocation(range),
                             span_intersect(range->span, b->ranges.items[j].span));
        }
    }
}

void overlap_mark(struct capture_op *op)
{
    bool contested = false;
    array_each (range, &op->ranges)
        contested |= range_allocation(range)->sole_holder != op->stream;
    if (!contested)
        return;
    array_each (stream, &busy_streams)
        for (struct capture_op *other = stream_first_unordered(op->stream, *stream); other;
             other = other->next)
            if (!other->written)
                overlap_mark_pair(op, other);
}

bool overlap_op_reaches(const struct capture_op *op, const struct allocation *allocation)
{
    array_each (range, &op->ranges)
        if (range_allocation(range) == allocation)
            return !op->written;
    array_each (read, &op->value_allocations)
        if (*read == allocation)
            return !op->written;
    return false;
}

bool overlap_is_possible(const struct capture_stream *stream, const struct allocation *allocation)
{
    array_each (other, &busy_streams)
        for (struct capture_op *op = stream_first_unordered(stream, *other); op; op = op->next)
            if (allocation ? overlap_op_reaches(op, allocation)
                           : (*other)->device == stream->device)
                return true;
    return false;
}

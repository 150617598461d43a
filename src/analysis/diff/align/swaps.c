#include "analysis/diff/align/swaps.h"

enum {
    FARTHEST = 64, /* entries that are looked at */
};

static struct area written_by(const struct access *access)
{
    return (struct area){access->area.region, access->writes ? access->changed : (struct span){0}};
}

void swaps_note(struct swaps *swaps, const struct entry *a, const struct entry *b)
{
    uint32_t count = b->previous ? MIN(a->step->access_count, b->step->access_count) : 0;
    for (uint32_t i = 0; i < count; i++) {
        struct early_write write = {
            stamp_of(b->op),
            {written_by(&a->step->accesses[i]), written_by(&b->step->accesses[i])}};
        if (!span_is_empty(write.areas[1].span))
            swaps->latest[swaps->count++ % SWAPS_KEPT] = write;
    }
}

static bool can_read(const struct access *access, struct area area)
{
    return !access->fresh && access->role != ACCESS_DESTINATION &&
           area_overlaps(access->area, area);
}

static struct rival rival_for(const struct access *input, struct stamp stamp, struct area written)
{
    return (struct rival){stamp, .writes = true, .aimed = access_is_aimed_at(input, written.span)};
}

/* The nearest work of B that wrote the input after operation `since`, and has yet to be paired. */
static struct rival find_late_write(const struct entry *b, const struct access *input,
                                    uint64_t since)
{
    const struct entry *entry = b->previous;
    for (int seen = 0; entry && entry->op->id > since && seen < FARTHEST;
         entry = entry->previous, seen++)
        for (uint32_t i = 0; i < entry->step->access_count; i++) {
            struct area written = written_by(&entry->step->accesses[i]);
            if (can_read(input, written))
                return rival_for(input, stamp_of(entry->op), written);
        }
    return (struct rival){0};
}

static struct rival find_for_input(const struct swaps *swaps, const struct entry *b,
                                   const struct access *const inputs[2])
{
    uint64_t paired_writer = 0;
    for (uint64_t i = 0; i < MIN(swaps->count, SWAPS_KEPT); i++) {
        const struct early_write *write = &swaps->latest[i];
        if (!can_read(inputs[1], write->areas[1]))
            continue;
        if (write->stamp.op < b->op->id)
            paired_writer = MAX(paired_writer, write->stamp.op);
        else if (can_read(inputs[0], write->areas[0]))
            return rival_for(inputs[1], write->stamp, write->areas[1]);
    }
    return find_late_write(b, inputs[1], paired_writer);
}

struct rival swaps_find(const struct swaps *swaps, const struct entry *a, const struct entry *b)
{
    struct rival best = {0};
    for (uint32_t i = 0; !best.aimed && i < MIN(a->step->access_count, b->step->access_count);
         i++) {
        struct rival found = find_for_input(
            swaps, b, (const struct access *[]){&a->step->accesses[i], &b->step->accesses[i]});
        if (found.stamp.op)
            best = found;
    }
    return best;
}

/* Whether it is the next of its lane, and that lane's partner has no use for it. */
static bool is_left_over(const struct entry *entry)
{
    const struct lane *lane = entry->lane, *partner = lane->partner;
    if (entry != lane->first || entry->fate != FATE_OPEN || !lane->profile)
        return entry == lane->first && entry->fate == FATE_EXTRA;
    return !lane->profile->partner ||
           (partner && (partner->first ? partner->first->keys.name != entry->keys.name
                                       : lane_has_ended(partner)));
}

static bool writes_into(const struct flow_step *writer, const struct flow_step *other)
{
    for (uint32_t i = 0; i < writer->access_count; i++)
        for (uint32_t n = 0; n < other->access_count; n++)
            if (area_overlaps(written_by(&writer->accesses[i]), other->accesses[n].area))
                return true;
    return false;
}

/* A's work is handed out in order, as far as its memory can tell. */
static bool can_go_first(const struct window *window, const struct entry *entry)
{
    for (const struct entry *note = window->notes.first; note && note->op->id < entry->op->id;
         note = note->next)
        if (note->op->type != TAPE_OP_ALLOC)
            return false;
    for (const struct entry *earlier = entry->previous; earlier; earlier = earlier->previous)
        if (writes_into(earlier->step, entry->step) || writes_into(entry->step, earlier->step))
            return false;
    return true;
}

struct entry *swaps_find_moved(const struct window *other, const struct entry *entry)
{
    enum likeness least = entry->op->type == TAPE_OP_LAUNCH ? ALIKE_IN_NAME : ALIKE_IN_CALL;
    struct entry *found = other->work.first;
    for (int seen = 0; found && seen < FARTHEST; found = found->next, seen++)
        if (found->lane != entry->lane->partner &&
            keys_likeness(&entry->keys, &found->keys) >= least && is_left_over(found) &&
            (other->side || can_go_first(other, found)))
            return found;
    return NULL;
}

#include "analysis/diff/label.h"

#include "flow/flow.h"

enum {
    ENOUGH_MARKS = 64, /* in one access's reach, once an input is known to differ */
    MAX_MARKS = 4096,
};

bool labels_add_output(struct labels *labels, struct output output)
{
    return array_push(&labels->outputs, output);
}

void output_note_unread(const struct differ *differ, struct output *output, uint64_t in_a,
                        uint64_t in_b)
{
    const uint64_t *latest = differ->course.launches;
    if (in_b)
        in_b = (uint64_t)MAX((int64_t)(in_b + latest[0] - latest[1]), 1);
    output->since = in_a && in_b ? MIN(in_a, in_b) : in_a ?: in_b;
    output->unknowns |= output->since ? UNKNOWN_UNREAD : 0;
}

void labels_note_misdirection(struct labels *labels, const struct access *const accesses[2],
                              enum diff_detail detail)
{
    bool sure = accesses[0]->role != ACCESS_MEMBER || (accesses[0]->writes && accesses[1]->writes);
    if (!labels->misdirection.found || sure > labels->misdirection.sure)
        labels->misdirection = (struct misdirection){
            true, sure, detail, accesses[0]->position, {accesses[0]->offset, accesses[1]->offset}};
}

/* Whether a suspect's bytes are what the access is for, and do not merely lie within its reach. */
static bool is_meant(const struct differ *differ, int side, const struct access *const accesses[2],
                     const struct area_entry *entry)
{
    const struct access *access = accesses[side], *other = accesses[!side];
    const struct lineage *lineage = &((const struct mark *)entry->item)->lineage;
    if (!(lineage->unknowns & (UNKNOWN_EXTRA | UNKNOWN_MOVED)) || access->bounded)
        return true;
    if (lineage->unknowns & UNKNOWN_MOVED && other && other->offset != access->offset)
        return false;
    return !marks_holding(&differ->marks, side, access->allocation)->subdivided ||
           access_is_aimed_at(access, entry->span);
}

/* A pool may hand out other allocations for good. A slip shows when the old pairing returns. */
static bool is_direct(const struct access *const accesses[2], const struct mark *mark)
{
    if (!accesses[0] || !accesses[1] || accesses[0]->writes || accesses[1]->writes)
        return false;
    return !(mark->lineage.unknowns & (UNKNOWN_OTHER_BUFFER | UNKNOWN_MOVED)) ||
           mark->allocations[0] != accesses[0]->allocation ||
           mark->allocations[1] != accesses[1]->allocation;
}

static void read_mark(const struct differ *differ, const struct step_pair *pair,
                      struct labels *labels, int side, const struct access *const accesses[2],
                      const struct area_entry *entry)
{
    const struct mark *mark = entry->item;
    const struct lineage *lineage = &mark->lineage;
    /* Leftovers that one kernel did not mind are most likely no part of the value. */
    uint64_t calls = lineage->unknowns & UNKNOWN_LEFTOVERS && !lineage_differs(lineage)
                         ? UINT64_MAX
                         : pair->call_bit;
    bool shrugged_off = pair->ops.ops[0]->type == TAPE_OP_LAUNCH && mark->harmless_to & calls;
    if (shrugged_off)
        origin_set_join(&labels->shrugged_off, &lineage->origins);
    if (shrugged_off || (!lineage_differs(lineage) && !is_meant(differ, side, accesses, entry)))
        lineage_add_unknowns(&labels->inputs, lineage->unknowns ?: UNKNOWN_SCRATCH, lineage->since);
    else
        lineage_join(&labels->inputs, lineage, is_direct(accesses, mark));
}

bool labels_read_marks(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                       const struct access *const accesses[2], bool *found)
{
    *found = false;
    for (int side = 0; differ->marks.any && side < 2; side++) {
        const struct access *access = accesses[side];
        if (!access)
            continue;
        struct area reach = access->area;
        /* Among buffers with bounds, a word that leads to none of them is most likely stale. */
        if (!access->tight && access->role == ACCESS_MEMBER &&
            marks_holding(&differ->marks, side, access->allocation)->pooled)
            reach.span = (struct span){access->start, access->start + 1};
        struct area_entries entries = area_map_find(&differ->marks.maps[side], reach);
        *found |= entries.count > 0;
        for (size_t i = 0; i < MIN(entries.count, MAX_MARKS); i++) {
            if (i == ENOUGH_MARKS && lineage_differs(&labels->inputs))
                break;
            if (labels->read.count &&
                labels->read.items[labels->read.count - 1] == entries.items[i].item)
                continue;
            read_mark(differ, pair, labels, side, accesses, &entries.items[i]);
            if (!array_push(&labels->read, (struct mark *)entries.items[i].item))
                return false;
        }
    }
    return true;
}

static bool same_slot(const struct differ *differ, const struct access *a, const struct access *b)
{
    if (a->role == ACCESS_VARIABLE && b->role == ACCESS_VARIABLE)
        return strcmp(marks_allocation(&differ->marks, 0, a->allocation)->name,
                      marks_allocation(&differ->marks, 1, b->allocation)->name) == 0;
    if (a->role == ACCESS_NEIGHBOUR && b->role == ACCESS_NEIGHBOUR)
        return span_size(a->area.span) == span_size(b->area.span);
    return a->role == b->role && a->position == b->position;
}

static uint32_t count_in_slot(const struct flow_step *step, const struct access *like, uint32_t end)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < end; i++)
        count +=
            step->accesses[i].role == like->role && step->accesses[i].position == like->position;
    return count;
}

/* The index in B, or its count. `hint` is where the search begins. */
static uint32_t counterpart(const struct differ *differ, const struct step_pair *pair,
                            uint32_t index, uint32_t hint)
{
    const struct flow_step *a = pair->steps[0], *b = pair->steps[1];
    const struct access *own = &a->accesses[index];
    /* Layouts differ between runtimes; then pointers pair in their order. */
    if (a->op->type == TAPE_OP_LAUNCH && index < a->op->launch.pointer_count &&
        a->op->launch.parameters.size != b->op->launch.parameters.size)
        return a->op->launch.pointer_count == b->op->launch.pointer_count ? index : b->access_count;
    for (uint32_t n = 0; n < b->access_count; n++) {
        uint32_t other = (hint + n) % b->access_count;
        if (!same_slot(differ, own, &b->accesses[other]))
            continue;
        /* A table that only one recorder knew whole pairs with nothing. */
        bool whole =
            own->role != ACCESS_INDIRECT || a->access_count == b->access_count ||
            count_in_slot(a, own, a->access_count) == count_in_slot(b, own, b->access_count);
        return whole ? other : b->access_count;
    }
    return b->access_count;
}

static bool label_accesses(struct differ *differ, const struct step_pair *pair,
                           struct labels *labels, const struct access *const accesses[2])
{
    bool bounded = true;
    for (int side = 0; side < 2; side++) {
        if (!accesses[side])
            continue;
        struct holding *holding = marks_holding(&differ->marks, side, accesses[side]->allocation);
        holding->pooled |= accesses[side]->bounded;
        holding->subdivided |= accesses[side]->offset && accesses[side]->role != ACCESS_SOURCE &&
                               accesses[side]->role != ACCESS_DESTINATION;
        bounded &= accesses[side]->bounded;
    }
    return (bounded ? label_buffers : label_allocations)(differ, pair, labels, accesses);
}

static void clear(struct labels *labels)
{
    lineage_free(&labels->inputs);
    labels->shrugged_off = (struct origin_set){0};
    labels->pairs.count = labels->outputs.count = labels->read.count = labels->balanced.count =
        labels->unmeasured.count = 0;
    labels->misdirection.found = labels->delivers_mismatch = labels->delivers_unseen = false;
}

/* What goes to other ranks leaves the process's sight, as what goes to the host does. */
static void label_contribution(struct labels *labels)
{
    array_each (listed, &labels->pairs) {
        const struct access *a = listed->sides[0], *b = listed->sides[1];
        labels->delivers_mismatch |= a && b && a->role == ACCESS_SOURCE && a->measured &&
                                     b->measured && !digests_agree(a->after, b->after);
    }
}

static void label_delivery(const struct step_pair *pair, struct labels *labels)
{
    const struct access *sources[2];
    for (int side = 0; side < 2; side++) {
        const struct flow_step *step = pair->steps[side];
        if (step->op->type != TAPE_OP_COPY ||
            view_is_device_place(pair->ops.views[side], &step->op->copy.to) ||
            !view_is_device_place(pair->ops.views[side], &step->op->copy.from))
            return;
        sources[side] = &step->accesses[step->access_count - 1];
    }
    bool measured = sources[0]->measured && sources[1]->measured;
    bool equal = measured && digests_agree(sources[0]->after, sources[1]->after);
    /* The digest of a pitched copy takes in the bytes between its rows. */
    const struct tape_extent *extent = &pair->ops.ops[0]->copy.extent;
    bool exact = span_size(sources[0]->area.span) == extent->width * extent->height * extent->depth;
    labels->delivers_mismatch = measured && !equal && exact;
    labels->delivers_unseen = !equal && !labels->delivers_mismatch;
}

static bool hold_the_same(const struct access *a, const struct access *b)
{
    return a && b && a->measured && b->measured && digests_agree(a->after, b->after);
}

/*
 * A struct's padding may hold stale copies of its real pointers, at other places in each run. A
 * buffer that is equal by way of one pointer is not compared again by way of such a copy.
 */
static void drop_stale_copies(const struct labels *labels, const struct access *accesses[2])
{
    const struct access *known = accesses[0] ?: accesses[1];
    if (!known || known->role != ACCESS_MEMBER || hold_the_same(accesses[0], accesses[1]))
        return;
    array_each (other, &labels->pairs)
        for (int side = 0; hold_the_same(other->sides[0], other->sides[1]) && side < 2; side++)
            if (accesses[side] && area_equals(accesses[side]->area, other->sides[side]->area))
                accesses[side] = NULL;
}

static bool pair_accesses(const struct differ *differ, const struct step_pair *pair,
                          struct labels *labels)
{
    const struct flow_step *a = pair->steps[0], *b = pair->steps[1];
    if (!array_reserve(&labels->pairs, a->access_count + b->access_count) ||
        !array_reserve(&labels->taken, b->access_count))
        return false;
    bool *taken = memset(labels->taken.items, false, b->access_count);
    for (uint32_t i = 0, hint = 0; i < a->access_count; i++) {
        uint32_t other = counterpart(differ, pair, i, hint);
        bool found = other < b->access_count && !taken[other];
        if (found) {
            taken[other] = true;
            hint = other + 1;
        }
        labels->pairs.items[labels->pairs.count++] =
            (struct access_pair){{&a->accesses[i], found ? &b->accesses[other] : NULL}};
    }
    for (uint32_t i = 0; i < b->access_count; i++)
        if (!taken[i])
            labels->pairs.items[labels->pairs.count++] =
                (struct access_pair){{NULL, &b->accesses[i]}};
    return true;
}

/* Where both recorders know a table and it lists other numbers of buffers, it may differ. */
static void note_uneven_table(const struct step_pair *pair, struct labels *labels,
                              const struct access *const accesses[2])
{
    const struct flow_step *b = pair->steps[1];
    if (!accesses[1] && accesses[0]->role == ACCESS_INDIRECT && !labels->misdirection.found &&
        count_in_slot(b, accesses[0], b->access_count))
        labels->misdirection = (struct misdirection){true, false, DETAIL_OTHER_BUFFER,
                                                     .position = accesses[0]->position};
}

bool label_pair(struct differ *differ, const struct step_pair *pair, struct labels *labels)
{
    clear(labels);
    if (!pair_accesses(differ, pair, labels))
        return false;
    array_each (listed, &labels->pairs) {
        const struct access *accesses[2] = {listed->sides[0], listed->sides[1]};
        note_uneven_table(pair, labels, accesses);
        drop_stale_copies(labels, accesses);
        if ((accesses[0] || accesses[1]) && !label_accesses(differ, pair, labels, accesses))
            return false;
    }
    if (pair->ops.ops[0]->type == TAPE_OP_COLLECTIVE)
        label_contribution(labels);
    else
        label_delivery(pair, labels);
    return label_changes(differ, pair, labels);
}

void labels_free(struct labels *labels)
{
    lineage_free(&labels->inputs);
    array_free(&labels->pairs);
    array_free(&labels->taken);
    array_free(&labels->outputs);
    array_free(&labels->read);
    array_free(&labels->balanced);
    array_free(&labels->unmeasured);
}

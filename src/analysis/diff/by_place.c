/* Labels for memory without bounds, which compares chunk by chunk between allocations that pair. */
#include "analysis/diff/label.h"
#include "analysis/diff/pairing.h"

static struct holding *holding_of(const struct differ *differ, int side, uint32_t id)
{
    return marks_holding(&differ->marks, side, id);
}

/* A word in a struct may be stale, so it changes a pairing only if both runs wrote there. */
static bool is_trusted(const struct differ *differ, const struct access *const accesses[2],
                       const uint32_t ids[2])
{
    if (holding_of(differ, 0, ids[0])->used_at == differ->course.step + 1 ||
        holding_of(differ, 1, ids[1])->used_at == differ->course.step + 1)
        return false;
    if (accesses[0]->role != ACCESS_MEMBER)
        return true;
    if (pairing_is_new(differ, ids) && accesses[0]->offset == accesses[1]->offset &&
        marks_allocation(&differ->marks, 0, ids[0])->size ==
            marks_allocation(&differ->marks, 1, ids[1])->size)
        return true;
    return accesses[0]->writes && accesses[1]->writes && !holding_of(differ, 0, ids[0])->pooled;
}

static struct output whole_output(const struct differ *differ, const uint32_t ids[2],
                                  unsigned unknowns)
{
    struct output output = {OUTPUT_MISMATCH, unknowns, .place.allocations = {ids[0], ids[1]}};
    for (int side = 0; side < 2; side++)
        if (ids[side])
            output.areas[side] =
                area_of_allocation(marks_allocation(&differ->marks, side, ids[side]));
    return output;
}

/* The two stand in each other's place from now on. Those that they replace keep their old bytes. */
static bool pair_anew(struct differ *differ, struct labels *labels,
                      const struct access *const accesses[2], const uint32_t ids[2])
{
    const uint32_t former[2] = {holding_of(differ, 1, ids[1])->partner,
                                holding_of(differ, 0, ids[0])->partner};
    pairing_change(differ, ids);
    bool writes = accesses[0]->writes || accesses[1]->writes;
    bool balanced = marks_are_balanced(&differ->marks, 0, ids[0]);
    if (!balanced || writes)
        labels_note_misdirection(labels, accesses, DETAIL_OTHER_BUFFER);
    struct output whole = whole_output(differ, ids, UNKNOWN_OTHER_BUFFER);
    whole.by_place = whole.place.replaces = true;
    whole.place.offsets.end = MAX(span_size(whole.areas[0].span), span_size(whole.areas[1].span));
    whole.place.imbalance = marks_imbalance(&differ->marks, ids[0], ids[1]);
    return (balanced || labels_add_output(labels, whole)) &&
           (!writes || labels_add_output(labels, whole_output(differ, former, UNKNOWN_MOVED)));
}

static bool is_staging(const struct differ *differ, int side, const struct access *access)
{
    return access && access->role >= ACCESS_DESTINATION &&
           marks_allocation(&differ->marks, side, access->allocation)->kind == TAPE_MEMORY_PINNED;
}

bool label_allocations(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                       const struct access *const accesses[2])
{
    const struct access *a = accesses[0], *b = accesses[1];
    bool found = false;
    if (is_staging(differ, 0, a) || is_staging(differ, 1, b))
        return true;
    if (!a || !b)
        return (a && a->role == ACCESS_MEMBER) || (b && b->role == ACCESS_MEMBER) ||
               labels_read_marks(differ, pair, labels, accesses, &found);
    const uint32_t ids[2] = {a->allocation, b->allocation};
    struct holding *holding = holding_of(differ, 0, ids[0]);
    if (holding->partner == ids[1])
        holding->used_at = holding_of(differ, 1, ids[1])->used_at = differ->course.step + 1;
    else if (is_trusted(differ, accesses, ids) &&
             !(pairing_find_twins(differ, ids) &&
               (pairing_is_new(differ, ids) ? pairing_begin(differ, ids)
                                            : pair_anew(differ, labels, accesses, ids))))
        return false;
    if (a->role != ACCESS_DESTINATION && !labels_read_marks(differ, pair, labels, accesses, &found))
        return false;
    bool is_stale = a->role == ACCESS_MEMBER && holding->pooled;
    if (holding->partner != ids[1] && !is_stale &&
        !imbalance_is_zero(marks_imbalance(&differ->marks, ids[0], ids[1])))
        labels_note_misdirection(labels, accesses, DETAIL_OTHER_BUFFER);
    else if (a->offset != b->offset && !is_stale)
        labels_note_misdirection(labels, accesses, DETAIL_PLACEMENT);
    if (marks_are_rearranged(&differ->marks, ids) && a->role != ACCESS_MEMBER &&
        a->role != ACCESS_DESTINATION)
        labels->inputs.unknowns |= UNKNOWN_PACKED;
    return true;
}

/* Changes of both runs that overlap one another, in one pair of allocations. */
struct cluster {
    struct place_change place;
    struct span changed[2];
    struct digests after[2];
    uint64_t chunks[2], unread_since[2];
    bool shared;
    bool has_news; /* its buffers' values do not tell all of it */
};

struct sided_change {
    const struct change *change;
    int side;
    uint32_t allocations[2];
    bool is_news;
};

static int by_place(const void *left, const void *right)
{
    const struct sided_change *a = left, *b = right;
    for (int side = 0; side < 2; side++)
        if (a->allocations[side] != b->allocations[side])
            return a->allocations[side] < b->allocations[side] ? -1 : 1;
    uint64_t x = a->change->scan->changed.begin, y = b->change->scan->changed.begin;
    return (x > y) - (x < y);
}

static void add_to_cluster(struct cluster *cluster, const struct sided_change *added)
{
    const struct tape_scan *scan = added->change->scan;
    struct digests delta = {scan->delta, scan->portable_delta};
    int side = added->side;
    memcpy(cluster->place.allocations, added->allocations, sizeof added->allocations);
    cluster->place.offsets = span_hull(cluster->place.offsets, scan->changed);
    cluster->place.imbalance =
        (side ? digests_less : digests_plus)(cluster->place.imbalance, delta);
    cluster->changed[side] = span_hull(cluster->changed[side], scan->changed);
    cluster->after[side] =
        digests_plus(cluster->after[side], (struct digests){scan->after, scan->portable_after});
    cluster->chunks[side] += scan->changed_chunks;
    uint64_t since = added->change->unread_since, *known = &cluster->unread_since[side];
    *known = since && (!*known || since < *known) ? since : *known;
    cluster->shared |= scan->flags & TAPE_SCAN_SHARED;
    cluster->has_news |= added->is_news;
}

/* A's access whose pointer is the nearest at or below the cluster, or null. */
static const struct access *access_of(const struct flow_step *step, uint32_t allocation,
                                      struct span changed)
{
    const struct access *nearest = NULL;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        if (access->allocation == allocation && access->role != ACCESS_SOURCE &&
            access->offset < changed.begin + DIGEST_CHUNK_SIZE &&
            (!nearest || access->offset > nearest->offset))
            nearest = access;
    }
    return nearest;
}

static bool is_placed_otherwise(const struct differ *differ, const struct step_pair *pair,
                                const struct cluster *cluster)
{
    const uint32_t *ids = cluster->place.allocations;
    const struct flow_step *a = pair->steps[0], *b = pair->steps[1];
    for (uint32_t i = 0; i < a->access_count; i++) {
        const struct access *own = &a->accesses[i];
        for (uint32_t n = 0;
             own->role != ACCESS_SOURCE && own->role != ACCESS_INDIRECT && n < b->access_count;
             n++) {
            const struct access *other = &b->accesses[n];
            bool here = own->allocation == ids[0], there = other->allocation == ids[1];
            if (own->role == other->role && own->position == other->position && (here || there) &&
                own->role != ACCESS_VARIABLE && (own->offset != other->offset || here != there) &&
                (own->role != ACCESS_MEMBER || (own->writes && other->writes)))
                return true;
        }
    }
    return a->op->type == TAPE_OP_LAUNCH && marks_are_rearranged(&differ->marks, ids);
}

/* The destinations of two copies or sets, if both were measured. */
static bool have_values(const struct step_pair *pair, const struct access *written[2])
{
    for (int side = 0; side < 2; side++) {
        written[side] = pair->steps[side]->accesses;
        if (!pair->steps[side]->access_count || written[side]->role != ACCESS_DESTINATION ||
            !written[side]->measured)
            return false;
    }
    return true;
}

static bool has_same_span(const struct cluster *cluster)
{
    return cluster->changed[0].begin == cluster->changed[1].begin &&
           cluster->changed[0].end == cluster->changed[1].end;
}

static void note_unread_chunks(const struct differ *differ, const struct step_pair *pair,
                               const struct cluster *cluster, struct output *output)
{
    const uint32_t *ids = cluster->place.allocations;
    const struct access *access = access_of(pair->steps[0], ids[0], cluster->place.offsets);
    if (!has_same_span(cluster) || !access ||
        !pair_has_habit(differ, pair, access->position, HABIT_WRITES))
        output_note_unread(differ, output, cluster->unread_since[0], cluster->unread_since[1]);
    for (int side = 0; side < 2; side++) {
        const struct flow_step *step = pair->steps[side];
        const struct tape_allocation *other = marks_allocation(&differ->marks, !side, ids[!side]);
        struct span there = {0, other ? other->size : UINT64_MAX};
        for (uint32_t i = 0; i < step->change_count; i++) {
            const struct tape_scan *scan = step->changes[i].scan;
            struct span place = span_intersect(scan->changed, there);
            if (scan->allocation != ids[side] ||
                !span_overlaps(scan->changed, cluster->changed[side]))
                continue;
            /* The other run's scan may have found nothing, since an overlapping one came first. */
            if (!op_has_read(pair->ops.ops[!side], ids[!side], place, false))
                output->unknowns |= UNKNOWN_UNREAD;
            else if (!op_has_read(pair->ops.ops[!side], ids[!side], place, true))
                output->unknowns |= UNKNOWN_OVERLAPPED;
        }
    }
    output->unknowns |= cluster->shared ? UNKNOWN_OVERLAPPED : 0;
}

static bool label_cluster(struct differ *differ, const struct step_pair *pair,
                          struct labels *labels, struct cluster *cluster)
{
    const uint32_t *ids = cluster->place.allocations;
    if (imbalance_is_zero(cluster->place.imbalance)) {
        const struct access *access =
            cluster->unread_since[0] || cluster->unread_since[1]
                ? access_of(pair->steps[0], ids[0], cluster->place.offsets)
                : NULL;
        return !access || pair_learn_habit(differ, pair, access->position, HABIT_WRITES);
    }
    cluster->place.in_both = cluster->chunks[0] && cluster->chunks[1];
    cluster->place.by_work = true;
    struct output output = {OUTPUT_MISMATCH, .changed = {cluster->changed[0], cluster->changed[1]},
                            .by_place = true, .place = cluster->place};
    bool marked = marks_lie_at(&differ->marks, ids, cluster->place.offsets);
    array_each (other, &labels->outputs)
        marked |= other->unknowns & UNKNOWN_OTHER_BUFFER && other->place.allocations[0] == ids[0];
    const struct access *written[2];
    bool by_value = have_values(pair, written);
    bool equal_values = by_value && digests_agree(written[0]->after, written[1]->after);
    if (cluster->has_news && is_placed_otherwise(differ, pair, cluster)) {
        output.unknowns = equal_values ? UNKNOWN_MOVED : UNKNOWN_PLACEMENT;
    } else if (!cluster->has_news || (marked && equal_values) ||
               (has_same_span(cluster) && cluster->chunks[0] == cluster->chunks[1] &&
                digests_agree(cluster->after[0], cluster->after[1]))) {
        output.label = OUTPUT_UNWRITTEN;
    } else {
        note_unread_chunks(differ, pair, cluster, &output);
        output.unknowns |= marked ? UNKNOWN_MIXED : equal_values ? UNKNOWN_UNREAD : 0;
    }
    struct tape_extent extent = op_extent(pair->ops.ops[0]);
    if (by_value && !equal_values && extent.height * extent.depth == 1)
        output.unknowns &= UNKNOWN_OVERLAPPED;
    if (!labels_add_output(labels, output))
        return false;
    /* Where every chunk was written and came out equal, nothing is left of what differed. */
    if (output.label != OUTPUT_UNWRITTEN ||
        cluster->chunks[0] < divide_up(span_size(cluster->place.offsets), DIGEST_CHUNK_SIZE) ||
        !digests_agree(cluster->after[0], cluster->after[1]))
        return true;
    output = (struct output){OUTPUT_EQUAL, .place = cluster->place};
    for (int side = 0; side < 2; side++)
        output.areas[side] =
            area_in(marks_allocation(&differ->marks, side, ids[side]), cluster->place.offsets);
    return labels_add_output(labels, output);
}

/* Chunks that changed in buffers which came out equal, and yet unbalanced their allocation. */
static bool hides_stray_write(const struct differ *differ, const struct labels *labels, int side,
                              uint32_t id)
{
    const struct holding *own = holding_of(differ, side, id);
    if (!own->partner || own->rearranged || holding_of(differ, !side, own->partner)->rearranged ||
        marks_are_balanced(&differ->marks, side, id))
        return false;
    const struct tape_allocation *memory = marks_allocation(&differ->marks, side, id);
    array_each (output, &labels->outputs)
        if (output->label != OUTPUT_EQUAL && output->place.allocations[side] == id)
            return false;
    array_each (balanced, &labels->balanced)
        if (*balanced == (side ? holding_of(differ, 1, id)->partner : id))
            return memory->kind != TAPE_MEMORY_MAPPED;
    return false;
}

static bool is_left_to_chunks(const struct differ *differ, const struct labels *labels,
                              const struct sided_change *change)
{
    const struct tape_allocation *in_a =
        marks_allocation(&differ->marks, 0, change->allocations[0]);
    array_each (area, &labels->unmeasured)
        if (in_a && area_overlaps(*area, area_in(in_a, change->change->scan->changed)))
            return true;
    return false;
}

/* Whether a mark there keeps an imbalance, which every change to its chunks must enter. */
static bool awaits_balance(const struct differ *differ, const struct sided_change *change)
{
    const struct tape_scan *scan = change->change->scan;
    if (!differ->marks.awaits_reading || marks_are_rearranged(&differ->marks, change->allocations))
        return false;
    struct area_entries found = area_map_find(
        &differ->marks.maps[change->side],
        area_in(marks_allocation(&differ->marks, change->side, scan->allocation), scan->changed));
    array_each (entry, &found)
        if (!imbalance_is_zero(((const struct mark *)entry->item)->imbalance))
            return true;
    return false;
}

static bool note_balanced(const struct differ *differ, const struct flow_step *step,
                          struct labels *labels)
{
    for (uint32_t i = 0; i < step->change_count; i++) {
        uint32_t id = step->changes[i].scan->allocation;
        if (step->changes[i].in_buffers && marks_are_balanced(&differ->marks, 0, id) &&
            !array_push(&labels->balanced, id))
            return false;
    }
    return true;
}

/* Most pairs changed the same, scan by scan, and need no clusters. */
static bool changed_alike(const struct differ *differ, const struct step_pair *pair)
{
    const struct flow_step *a = pair->steps[0], *b = pair->steps[1];
    for (uint32_t i = 0; a->change_count == b->change_count && i < a->change_count; i++) {
        const struct tape_scan *own = a->changes[i].scan, *other = b->changes[i].scan;
        if (own->delta != other->delta || a->changes[i].unread_since ||
            b->changes[i].unread_since ||
            holding_of(differ, 0, own->allocation)->partner != other->allocation)
            return false;
    }
    return a->change_count == b->change_count;
}

/* A scan that overlapped others may have seen this launch's write, and left its own none to see. */
static bool label_contested_marks(const struct step_pair *pair, struct labels *labels)
{
    const struct tape_op *op = pair->ops.ops[0];
    array_each (entry, &labels->read) {
        const struct mark *mark = *entry;
        bool contested = false;
        for (uint32_t i = 0; mark->lineage.unknowns & UNKNOWN_OVERLAPPED && i < op->scan_count; i++)
            contested |= op->scans[i].flags & TAPE_SCAN_SHARED &&
                         op->scans[i].allocation == mark->allocations[0] &&
                         span_overlaps(op->scans[i].read, mark->offsets);
        struct output output = {
            OUTPUT_MISMATCH, UNKNOWN_OVERLAPPED, .changed = {mark->offsets, mark->offsets},
            .by_place = true,
            .place = {{mark->allocations[0], mark->allocations[1]}, mark->offsets}};
        if (contested && !lineage_differs(&mark->lineage) && !labels_add_output(labels, output))
            return false;
    }
    return true;
}

bool label_changes(struct differ *differ, const struct step_pair *pair, struct labels *labels)
{
    if (!pairing_follow_changes(differ, pair->steps) ||
        !note_balanced(differ, pair->steps[0], labels))
        return false;
    marks_apply(&differ->marks, 0, pair->ops.ops[0]);
    marks_apply(&differ->marks, 1, pair->ops.ops[1]);
    if (!label_contested_marks(pair, labels))
        return false;
    if (changed_alike(differ, pair))
        return true;
    uint32_t total = pair->steps[0]->change_count + pair->steps[1]->change_count, count = 0;
    struct sided_change few[32], *all = total <= COUNT_OF(few) ? few : malloc(total * sizeof *all);
    if (!all)
        return false;
    for (int side = 0; side < 2; side++) {
        for (uint32_t i = 0; i < pair->steps[side]->change_count; i++) {
            const struct change *change = &pair->steps[side]->changes[i];
            uint32_t id = change->scan->allocation;
            struct sided_change *next = &all[count];
            *next = (struct sided_change){change, .side = side};
            next->allocations[side] = id;
            next->allocations[!side] = holding_of(differ, side, id)->partner;
            next->is_news = !change->in_buffers || is_left_to_chunks(differ, labels, next) ||
                            hides_stray_write(differ, labels, side, id);
            count += next->is_news || awaits_balance(differ, next);
        }
    }
    qsort(all, count, sizeof *all, by_place);
    bool ok = true;
    for (uint32_t i = 0; ok && i < count;) {
        struct cluster cluster = {0};
        do
            add_to_cluster(&cluster, &all[i++]);
        while (i < count && all[i].change->scan->changed.begin < cluster.place.offsets.end &&
               !memcmp(all[i].allocations, cluster.place.allocations, sizeof all->allocations));
        ok = label_cluster(differ, pair, labels, &cluster);
    }
    if (all != few)
        free(all);
    return ok;
}

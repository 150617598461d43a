/* Labels for buffers with bounds, whose digests do not depend on where they lie. */
#include "analysis/diff/label.h"
#include "analysis/diff/pairing.h"

static struct span offsets_of(const struct access *access, struct span span)
{
    uint64_t base = access->start - access->offset;
    return span_is_empty(span)
               ? (struct span){0}
               : (struct span){MAX(span.begin, base) - base, MAX(span.end, base) - base};
}

static struct output output_of(const struct access *const accesses[2], enum output_label label,
                               unsigned unknowns)
{
    struct output output = {label, .unknowns = unknowns};
    for (int side = 0; side < 2; side++) {
        if (!accesses[side])
            continue;
        output.areas[side] = accesses[side]->area;
        output.place.allocations[side] = accesses[side]->allocation;
        output.changed[side] = offsets_of(accesses[side], accesses[side]->changed);
    }
    return output;
}

/* A pointer that only one run has is stale padding, unless something was written there. */
static bool label_lone_buffer(struct differ *differ, const struct step_pair *pair,
                              struct labels *labels, const struct access *const accesses[2])
{
    const struct access *access = accesses[0] ?: accesses[1];
    bool found;
    if (access->role == ACCESS_INDIRECT &&
        !labels_read_marks(differ, pair, labels, accesses, &found))
        return false;
    if (!access->writes && !access->fresh)
        return true;
    bool sure = access->writes && access->measured && access->before.exact && !access->fresh;
    return labels_add_output(labels, output_of(accesses, sure ? OUTPUT_MISMATCH : OUTPUT_UNWRITTEN,
                                               sure ? UNKNOWN_LEFTOVERS : UNKNOWN_SCRATCH));
}

static bool lie_alike(struct differ *differ, const struct access *const accesses[2], bool *alike)
{
    const uint32_t ids[2] = {accesses[0]->allocation, accesses[1]->allocation};
    struct holding *a = marks_holding(&differ->marks, 0, ids[0]);
    if (a->partner != ids[1] && pairing_is_new(differ, ids) && !pairing_begin(differ, ids))
        return false;
    *alike = a->partner == ids[1] && accesses[0]->offset == accesses[1]->offset &&
             span_size(accesses[0]->area.span) == span_size(accesses[1]->area.span);
    if (!*alike && (accesses[0]->writes || accesses[1]->writes))
        a->rearranged = marks_holding(&differ->marks, 1, ids[1])->rearranged = true;
    return true;
}

/* Adds what the buffers held to the inputs. Sets `unknowns` to 0 if that was equal. */
static bool label_input(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                        const struct access *const accesses[2], bool alike, unsigned *unknowns)
{
    const struct access *a = accesses[0], *b = accesses[1];
    bool unwritten = a->measured && b->measured && !a->writes && !b->writes;
    bool exact = unwritten || (a->before.exact && b->before.exact), found;
    *unknowns = 0;
    if (!unwritten && (digests_agree(a->before.digests, b->before.digests) ||
                       (alike && !exact && marks_are_balanced(&differ->marks, 0, a->allocation))))
        return true;
    if (a->fresh || b->fresh || a->role == ACCESS_DESTINATION) {
        *unknowns = UNKNOWN_UNSET;
        labels->inputs.unknowns |= a->role == ACCESS_DESTINATION ? 0 : UNKNOWN_UNSET;
        return true;
    }
    if (!labels_read_marks(differ, pair, labels, accesses, &found))
        return false;
    /* A sub-buffer has no life of its own, so what others left in its place has no mark. */
    bool in_place =
        alike && !(a->measured && marks_are_rearranged(&differ->marks,
                                                       (uint32_t[]){a->allocation, b->allocation}));
    if (found || (!exact && in_place)) {
        *unknowns = found ? UNKNOWN_SCRATCH : 0;
        return true;
    }
    /* A copy has filled part of it, and nothing has measured the rest before. */
    if (unwritten && a->in_parts && b->in_parts && !alike) {
        labels->inputs.unknowns |= *unknowns = UNKNOWN_SCRATCH;
        return labels_add_output(labels, output_of(accesses, OUTPUT_UNWRITTEN, UNKNOWN_SCRATCH));
    }
    bool after_gap = differ->course.has_gap[0] || differ->course.has_gap[1];
    *unknowns = after_gap ? UNKNOWN_GAP : exact && !alike ? UNKNOWN_MOVED : UNKNOWN_SCRATCH;
    if (*unknowns == UNKNOWN_MOVED)
        labels_note_misdirection(labels, accesses, DETAIL_OTHER_BUFFER);
    else
        labels->inputs.unknowns |= *unknowns;
    return true;
}

static bool is_contested(const struct differ *differ, const struct step_pair *pair,
                         const struct access *const accesses[2])
{
    for (int side = 0; side < 2; side++)
        if (accesses[side]->shared && (!differ->course.has_order || pair->steps[side]->rival_count))
            return true;
    return false;
}

/* Chunks say nothing of a buffer whose past is not exact, if a known write accounts for them. */
static bool is_written_all_over(const struct flow_step *step, const struct access *access)
{
    for (uint32_t i = 0; !access->before.exact && !access->fresh && i < step->access_count; i++) {
        const struct access *other = &step->accesses[i];
        uint64_t chunk = other->offset / DIGEST_CHUNK_SIZE;
        if (other->writes && (other->fresh || other->before.exact) &&
            other->allocation == access->allocation &&
            chunk == access->offset / DIGEST_CHUNK_SIZE &&
            span_size(access->area.span) < DIGEST_CHUNK_SIZE)
            return false;
    }
    return span_size(access->changed) == span_size(access->area.span);
}

static bool fills_its_hull(const struct tape_op *op, const struct access *access)
{
    struct tape_extent extent = op_extent(op);
    return access->role == ACCESS_DESTINATION &&
           span_size(access->area.span) == extent.width * extent.height * extent.depth;
}

static bool label_measured(struct differ *differ, const struct step_pair *pair,
                           struct labels *labels, const struct access *const accesses[2],
                           unsigned before)
{
    const struct access *a = accesses[0], *b = accesses[1];
    bool same_effect = a->before.exact && b->before.exact &&
                       digests_agree(digests_less(a->after, a->before.digests),
                                     digests_less(b->after, b->before.digests));
    if (same_effect && !a->fresh && !b->fresh)
        return true;
    struct output output = output_of(accesses, OUTPUT_MISMATCH, 0);
    if (fills_its_hull(pair->ops.ops[0], a))
        return labels_add_output(labels, output);
    if (before)
        output.unknowns =
            (before & (UNKNOWN_MOVED | UNKNOWN_GAP)) |
            (is_written_all_over(pair->steps[0], a) || is_written_all_over(pair->steps[1], b)
                 ? UNKNOWN_LEFTOVERS
                 : UNKNOWN_SCRATCH);
    if (!a->writes || !b->writes || !pair_has_habit(differ, pair, a->position, HABIT_WRITES))
        output_note_unread(differ, &output, a->unread_since, b->unread_since);
    output.unknowns |= is_contested(differ, pair, accesses) ? UNKNOWN_OVERLAPPED : 0;
    return labels_add_output(labels, output);
}

/*
 * A buffer that was read in part has only its chunks to go by, and those only where all lies alike.
 */
static bool label_unmeasured(const struct differ *differ, struct labels *labels,
                             const struct access *const accesses[2], bool alike)
{
    struct output output = output_of(accesses, OUTPUT_MISMATCH, UNKNOWN_PACKED);
    if (alike && !marks_are_rearranged(&differ->marks, output.place.allocations))
        return array_push(&labels->unmeasured, accesses[0]->area);
    for (int side = 0; side < 2; side++)
        output.areas[side].span = accesses[side]->changed;
    return labels_add_output(labels, output);
}

bool label_buffers(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                   const struct access *const accesses[2])
{
    const struct access *a = accesses[0], *b = accesses[1];
    if (!a || !b)
        return label_lone_buffer(differ, pair, labels, accesses);
    bool alike, writes = a->writes || b->writes, fresh = a->fresh || b->fresh;
    bool measured =
        a->measured && b->measured && span_size(a->area.span) == span_size(b->area.span);
    unsigned before;
    if (!lie_alike(differ, accesses, &alike))
        return false;
    if (a->start - a->area.span.begin != b->start - b->area.span.begin)
        labels_note_misdirection(labels, accesses, DETAIL_PLACEMENT);
    if (measured && digests_agree(a->after, b->after)) {
        struct output equal = output_of(accesses, OUTPUT_EQUAL, 0);
        equal.place.by_work = writes || fresh;
        if (writes && a->unread_since && !pair_learn_habit(differ, pair, a->position, HABIT_WRITES))
            return false;
        /* It may have read what it then wrote over. */
        return (!writes || fresh || label_input(differ, pair, labels, accesses, alike, &before)) &&
               (!differ->marks.any || labels_add_output(labels, equal));
    }
    if (!label_input(differ, pair, labels, accesses, alike, &before))
        return false;
    if (fresh && before && !(measured && writes) &&
        !labels_add_output(labels, output_of(accesses, OUTPUT_UNWRITTEN, UNKNOWN_UNSET)))
        return false;
    if (!writes)
        return true;
    return measured ? label_measured(differ, pair, labels, accesses, before)
                    : label_unmeasured(differ, labels, accesses, alike);
}

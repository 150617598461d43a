#include "analysis/diff/candidates.h"

#include "base/selector.h"

static bool is_ignored(struct differ *differ, int side, const struct tape_op *op)
{
    return differ->options->ignore &&
           selector_targets(differ->options->ignore,
                            op->type == TAPE_OP_LAUNCH
                                ? view_kernel_name(&differ->process->views[side], op)
                                : op_type_name(op->type));
}

struct candidate *candidate_create(struct differ *differ, enum diff_detail detail,
                                   const struct tape_op *const ops[2], unsigned unknowns)
{
    const struct course *course = &differ->course;
    struct candidate *candidate = malloc(sizeof *candidate);
    struct finding *finding = candidate ? finding_create(detail, ops) : NULL;
    if (!finding) {
        free(candidate);
        return NULL;
    }
    int known = finding_side(finding);
    *candidate = (struct candidate){
        1,
        finding,
        unknowns,
        .place = -1,
        .index = &differ->blame.index,
        .ignored = is_ignored(differ, known, ops[known]),
        .after_host = lineage_differs(&(struct lineage){.origins = differ->blame.reached_host})};
    finding->step = course->step;
    finding->equal_launches = course->equal_launches;
    finding->after_gap = course->has_gap[0] || course->has_gap[1];
    finding->launches_before = course->launches[0];
    if (course->is_shared_out)
        candidate->inputs.unknowns |= UNKNOWN_WORKER;
    if (course->blind_since)
        lineage_add_unknowns(&candidate->inputs, UNKNOWN_GAP, course->blind_since);
    struct launch_window window = finding->windows[known];
    if (!ops[!known] && !op_is_work(ops[known]) && window.first) {
        uint64_t shift = course->launches[!known] - course->launches[known];
        finding->windows[!known] = (struct launch_window){MAX((int64_t)(window.first + shift), 1),
                                                          MAX((int64_t)(window.last + shift), 1)};
    }
    for (int side = 0; side < 2; side++) {
        if (ops[side] && op_is_work(ops[side]) &&
            !map_put_pointer(candidate->index, candidate_key(side, ops[side]->id), candidate)) {
            candidate_release(candidate);
            return NULL;
        }
    }
    return candidate;
}

bool candidate_confirm(struct differ *differ, struct candidate *candidate)
{
    struct blame *blame = &differ->blame;
    if (candidate->place >= 0)
        return true;
    /* Ignored ones share one place, or they would crowd out all others. */
    for (size_t i = 0; candidate->ignored && i < blame->confirmed.count; i++) {
        if (blame->confirmed.items[i]->ignored) {
            candidate->place = (int)i;
            return true;
        }
    }
    blame->overflowed |= blame->confirmed.count == DIFF_MAX_ORIGINS;
    candidate->place = (int)MIN(blame->confirmed.count, DIFF_MAX_ORIGINS - 1);
    if (blame->overflowed)
        return true;
    bool kept = array_push(&blame->confirmed, candidate);
    candidate->references += kept;
    return kept;
}

bool candidates_confirm_suspects(struct differ *differ, const struct lineage *lineage)
{
    /* The later ones wrote over the first, which does not make them origins. */
    for (unsigned i = 0; i < lineage->suspect_count; i++)
        if (!lineage->suspects[i].candidate->acquitted)
            return candidate_confirm(differ, lineage->suspects[i].candidate);
    return true;
}

/* The aligner put them in one place, or they are neighbours that wrote the same buffer. */
static bool replace_each_other(const struct suspect *a, const struct suspect *b)
{
    uint64_t x = a->candidate->finding->step, y = b->candidate->finding->step;
    return x == y || (a->direct && b->direct && MAX(x, y) - MIN(x, y) == 1);
}

bool candidates_join_replacements(const struct lineage *lineage)
{
    const struct suspect *first[2] = {0};
    for (unsigned i = 0; i < lineage->suspect_count; i++) {
        const struct candidate *suspect = lineage->suspects[i].candidate;
        int side = finding_side(suspect->finding);
        if (suspect->finding->detail == DETAIL_EXTRA_OPERATION && !suspect->acquitted &&
            suspect->place < 0 && !first[side])
            first[side] = &lineage->suspects[i];
    }
    if (!first[0] || !first[1] || !replace_each_other(first[0], first[1]))
        return true;
    struct candidate *extras[2] = {first[0]->candidate, first[1]->candidate};
    struct finding *both = extras[0]->finding, *other = extras[1]->finding;
    both->detail = DETAIL_OTHER_OPERATION;
    both->windows[1] = other->windows[1];
    both->allocations[1] = other->allocations[1];
    both->changed[1] = other->changed[1];
    extras[1]->acquitted = true;
    return (both->ops[1] = tape_op_copy(other->ops[1]));
}

void candidate_leave_unjudged(struct differ *differ, struct candidate *candidate)
{
    struct candidate *old = differ->blame.unjudged;
    if (candidate->ignored || (old && old->finding->step <= candidate->finding->step))
        return;
    candidate->references++;
    differ->blame.unjudged = candidate;
    candidate_release(old);
}

static void add_rival(struct candidate *candidate, int side, struct rival rival)
{
    if (candidate && (!candidate->rival.stamp.op || rival.aimed > candidate->rival.aimed ||
                      (rival.aimed && candidate->rival_is_ordered))) {
        candidate->rival = rival;
        candidate->rival_side = side;
        candidate->rival_is_ordered = false;
    }
}

void candidates_note_swap(struct candidate *candidate, struct rival swapped)
{
    if (swapped.stamp.op && !candidate->rival.aimed) {
        candidate->rival = swapped;
        candidate->rival_side = 1;
        candidate->rival_is_ordered = true;
    }
}

void candidates_note_rivals(struct differ *differ, int side, const struct flow_step *step,
                            struct candidate *own)
{
    const struct tape_op *op = step->op;
    struct map *issuers = &differ->course.issuers[side];
    uint64_t issuer = (uint64_t)op->thread + 1;
    if (op->stream && differ->process->views[side].process->flags & TAPE_SERIALIZED)
        map_put(issuers, op->stream, issuer);
    for (uint32_t i = 0; i < step->rival_count; i++) {
        struct rival rival = step->rivals[i];
        /* Under --serialize, one thread's operations run in its order, and cannot have raced. */
        if (rival.stamp.stream && map_get(issuers, rival.stamp.stream) == issuer)
            continue;
        if (rival.writes)
            add_rival(own, side, rival);
        if (rival.is_written)
            add_rival(map_get_pointer(&differ->blame.index, candidate_key(side, rival.stamp.op)),
                      side, (struct rival){stamp_of(op), .aimed = rival.aimed});
    }
}

static bool could_read_unseen(const struct tape_op *op, const struct tape_scan *scan)
{
    bool reaches =
        op->type == TAPE_OP_COPY && op->copy.from.allocation == scan->allocation &&
        span_overlaps(
            scan->changed,
            (struct span){op->copy.from.offset,
                          op->copy.from.offset + tape_place_size(&op->copy.from, op->copy.extent)});
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count; i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        reaches |=
            pointer->allocation == scan->allocation &&
            span_overlaps(scan->changed,
                          (struct span){pointer->offset - MIN(pointer->before, pointer->offset),
                                        pointer->offset + pointer->after});
    }
    return reaches && !op_has_read(op, scan->allocation, scan->changed, false);
}

void candidates_note_stray(struct differ *differ, int side, struct candidate *stray,
                           const struct tape_scan *scan)
{
    const struct tape_sweep *sweep = &stray->finding->ops[side]->sweep;
    array_each (entry, &differ->blame.confirmed) {
        const struct tape_op *op = (*entry)->finding->ops[side];
        if (op && op->id > sweep->since && could_read_unseen(op, scan) &&
            (op->type != TAPE_OP_LAUNCH || op->launch.number >= sweep->first_launch))
            lineage_add(&(*entry)->inputs, stray, false);
    }
}

void candidates_note_spread(struct differ *differ, const struct tape_op *op,
                            const struct origin_set *origins)
{
    struct origin_set spread = differ->blame.spread;
    origin_set_join(&spread, origins);
    if (memcmp(&spread, &differ->blame.spread, sizeof spread) != 0 && !is_ignored(differ, 0, op))
        differ->blame.spread = spread;
}

void candidates_note_handles(struct differ *differ, const struct origin_set *origins)
{
    array_each (candidate, &differ->blame.confirmed)
        if (origin_set_has(origins, (*candidate)->place) &&
            (*candidate)->finding->detail == DETAIL_HOST_BYTES)
            (*candidate)->inputs.unknowns |= UNKNOWN_HANDLES;
}

void blame_free(struct blame *blame)
{
    array_each (candidate, &blame->confirmed)
        candidate_release(*candidate);
    array_free(&blame->confirmed);
    candidate_release(blame->unjudged);
    candidate_release(blame->trailing);
    map_free(&blame->index);
}

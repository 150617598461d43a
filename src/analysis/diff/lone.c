/* Operations with no counterpart: one run's extra work, and the recorders' own reads. */
#include "analysis/diff/candidates.h"
#include "analysis/diff/trace.h"

static struct place_change change_of(const struct differ *differ, int side,
                                     const struct tape_op *op, const struct tape_scan *scan)
{
    struct digests delta = {scan->delta, scan->portable_delta};
    struct place_change change = {.offsets = scan->changed,
                                  .imbalance =
                                      side ? digests_less((struct digests){0}, delta) : delta,
                                  .by_work = op_is_work(op)};
    change.allocations[side] = scan->allocation;
    change.allocations[!side] = marks_holding(&differ->marks, side, scan->allocation)->partner;
    return change;
}

static void locate(struct candidate *candidate, int side, const struct place_change *change)
{
    struct finding *finding = candidate->finding;
    if (finding->allocations[side] && !span_is_empty(finding->changed[side]))
        return;
    memcpy(finding->allocations, change->allocations, sizeof change->allocations);
    finding->changed[side] = change->offsets;
}

static bool lies_in_extra_work(const struct differ *differ, int side, struct area area)
{
    struct area_entries found = area_map_find(&differ->marks.maps[side], area);
    return found.count && ((struct mark *)found.items[0].item)->lineage.unknowns & UNKNOWN_EXTRA;
}

static bool mark_extra(struct differ *differ, int side, const struct flow_step *step,
                       struct candidate *candidate, struct lineage *lineage, bool is_last)
{
    unsigned unknowns = lineage->unknowns,
             final = unknowns == UNKNOWN_EXTRA && is_last ? UNKNOWN_FINAL : 0;
    bool ok = true;
    for (uint32_t i = 0; ok && i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        struct holding *holding = marks_holding(&differ->marks, side, access->allocation);
        if (!op_has_read(step->op, access->allocation,
                         (struct span){access->offset, access->offset + 1}, false))
            holding->unread_extra_at = differ->course.step + 1;
        holding->pooled |= access->bounded;
        if (!access->bounded || !(access->writes || access->fresh))
            continue;
        holding->rearranged = true;
        struct area areas[2] = {0};
        uint32_t allocations[2] = {0};
        areas[side] = access->area;
        allocations[side] = access->allocation;
        if (!access->measured && !access->fresh)
            areas[side].span = access->changed;
        bool is_own = access->fresh || lies_in_extra_work(differ, side, access->area);
        lineage->unknowns = unknowns | (is_own ? 0 : final);
        /* With no exact past, the write may have been to a neighbour in the same chunk. */
        struct lineage own = {0};
        lineage_join(&own, lineage,
                     access->fresh || access->before.exact || access->role == ACCESS_DESTINATION);
        ok = marks_put(&differ->marks, areas, allocations, &own);
        lineage_free(&own);
    }
    for (uint32_t i = 0; ok && i < step->change_count; i++) {
        struct place_change change = change_of(differ, side, step->op, step->changes[i].scan);
        locate(candidate, side, &change);
        lineage->unknowns =
            unknowns |
            (change.allocations[!side] &&
                     !marks_holding(&differ->marks, side, change.allocations[side])->subdivided
                 ? final
                 : 0);
        ok = step->changes[i].in_buffers || marks_change(&differ->marks, &change, lineage);
    }
    lineage->unknowns = unknowns;
    marks_apply(&differ->marks, side, step->op);
    for (uint32_t i = 0; ok && i < step->change_count; i++)
        ok = marks_settle(&differ->marks, side, step->changes[i].scan->allocation, false);
    return ok;
}

bool trace_extra(struct differ *differ, int side, const struct flow_step *step, bool is_last)
{
    const struct tape_op *ops[2] = {0};
    ops[side] = step->op;
    /* The other run may have done the same unseen. */
    bool in_gap = differ->course.has_gap[!side];
    struct lineage lineage = {.unknowns = in_gap ? UNKNOWN_GAP : UNKNOWN_EXTRA,
                              .since = differ->course.launches[0] + side};
    struct candidate *candidate =
        candidate_create(differ, DETAIL_EXTRA_OPERATION, ops, lineage.unknowns);
    bool ok = candidate && (!candidate->ignored || candidate_confirm(differ, candidate));
    if (ok && !in_gap)
        lineage_add(&lineage, candidate, true);

    candidates_note_rivals(differ, side, step, NULL);
    ok = ok && mark_extra(differ, side, step, candidate, &lineage, is_last);
    lineage_free(&lineage);
    candidate_release(candidate);
    return ok || error_no_memory(differ->error);
}

static unsigned unknowns_of_note(const struct differ *differ, int side, const struct tape_op *op,
                                 const struct tape_scan *scan)
{
    if (op->type == TAPE_OP_HOST_WRITE ||
        view_is_host_memory(&differ->process->views[side], scan->allocation))
        return UNKNOWN_HOST;
    if (op->sweep.reason == TAPE_SWEEP_RESUME)
        return UNKNOWN_GAP;
    const struct holding *holding = marks_holding(&differ->marks, side, scan->allocation);
    return UNKNOWN_STRAY | (op->sweep.reason == TAPE_SWEEP_SETTLE ? UNKNOWN_OVERLAPPED : 0) |
           (holding->unread_extra_at > holding->used_at ? UNKNOWN_EXTRA : 0);
}

static bool mark_found(struct differ *differ, int side, const struct tape_op *op,
                       const struct tape_scan *scan)
{
    struct place_change change = change_of(differ, side, op, scan);
    struct lineage lineage = {.unknowns = unknowns_of_note(differ, side, op, scan)};
    const struct tape_op *ops[2] = {0};
    ops[side] = op;
    struct candidate *candidate = NULL;
    if (lineage.unknowns != UNKNOWN_GAP) {
        candidate = candidate_create(
            differ, lineage.unknowns == UNKNOWN_HOST ? DETAIL_HOST_BYTES : DETAIL_UNEXPLAINED_WRITE,
            ops, lineage.unknowns);
        if (!candidate)
            return false;
        locate(candidate, side, &change);
        lineage_add(&lineage, candidate, true);
    }
    if (candidate && lineage.unknowns & UNKNOWN_STRAY) {
        candidates_note_stray(differ, side, candidate, scan);
        /* Once the runs differ, a write that was missed may have been computed from that. */
        array_each (confirmed, &differ->blame.confirmed)
            if (!(*confirmed)->assumed && !(*confirmed)->ignored)
                lineage_add(&lineage, *confirmed, false);
    }
    bool ok = marks_change(&differ->marks, &change, &lineage);
    lineage_free(&lineage);
    candidate_release(candidate);
    return ok;
}

bool trace_note(struct differ *differ, int side, const struct flow_step *step)
{
    bool ok = true, is_birth = step->op->type == TAPE_OP_ALLOC;
    marks_apply(&differ->marks, side, step->op);
    for (uint32_t i = 0; ok && !is_birth && i < step->change_count; i++)
        ok = mark_found(differ, side, step->op, step->changes[i].scan);
    for (uint32_t i = 0; ok && !is_birth && i < step->change_count; i++)
        ok = marks_settle(&differ->marks, side, step->changes[i].scan->allocation, true);
    return ok || error_no_memory(differ->error);
}

static bool awaits_reading(const struct differ *differ, const struct mark *mark)
{
    return mark->lineage.unknowns & UNKNOWNS_OF_READING &&
           !(mark->lineage.unknowns & ~(UNKNOWNS_OF_READING | UNKNOWN_MIXED)) &&
           !span_is_empty(mark->offsets) && mark->allocations[0] && mark->allocations[1] &&
           !lineage_differs(&mark->lineage) &&
           !marks_are_rearranged(&differ->marks, mark->allocations);
}

bool trace_reads(struct differ *differ, int side, const struct tape_op *op)
{
    uint64_t now = differ->course.step + 1;
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        struct area_entries found = area_map_find(
            &differ->marks.maps[side],
            area_in(marks_allocation(&differ->marks, side, scan->allocation), scan->read));
        array_each (entry, &found) {
            struct mark *mark = entry->item;
            if (!awaits_reading(differ, mark) ||
                !op_has_read(op, scan->allocation, mark->offsets, true))
                continue;
            mark->first_read[side] = mark->first_read[side] ?: now;
            mark->last_read[side] = now;
            if (mark->first_read[!side] && mark->first_read[side] <= mark->last_read[!side] &&
                !candidates_confirm_suspects(differ, &mark->lineage))
                return error_no_memory(differ->error);
        }
    }
    return true;
}

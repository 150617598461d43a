#include "analysis/diff/marks.h"

static void free_mark(void *item)
{
    lineage_free(&((struct mark *)item)->lineage);
    free(item);
}

void marks_init(struct marks *marks, const struct view views[2])
{
    *marks = (struct marks){views, .maps = {{.free_item = free_mark}, {.free_item = free_mark}}};
}

void marks_free(struct marks *marks)
{
    for (int side = 0; side < 2; side++) {
        area_map_free(&marks->maps[side]);
        array_free(&marks->holdings[side]);
    }
}

bool marks_catch_up(struct marks *marks)
{
    for (int side = 0; side < 2; side++)
        while (!marks->holdings[side].count ||
               marks_allocation(marks, side, (uint32_t)marks->holdings[side].count))
            if (!array_push(&marks->holdings[side], (struct holding){0}))
                return false;
    return true;
}

void marks_apply(struct marks *marks, int side, const struct tape_op *op)
{
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        if (!scan->changed_chunks)
            continue;
        struct holding *holding = marks_holding(marks, side, scan->allocation);
        holding->sum =
            digests_plus(holding->sum, (struct digests){scan->delta, scan->portable_delta});
        if (op->type == TAPE_OP_ALLOC) {
            holding->birth = holding->sum;
            holding->birth_op = op->id;
        }
    }
}

struct digests marks_imbalance(const struct marks *marks, uint32_t in_a, uint32_t in_b)
{
    const struct holding *a = marks_holding(marks, 0, in_a), *b = marks_holding(marks, 1, in_b);
    struct digests imbalance = digests_less(a->sum, b->sum);
    /* Arenas may differ in size, and so in their first digests, yet hold the same. */
    if (!digests_agree(a->birth, b->birth) && marks_allocation(marks, 0, in_a)->filled &&
        marks_allocation(marks, 1, in_b)->filled &&
        marks->views[0].process->fill == marks->views[1].process->fill)
        return digests_less(imbalance, digests_less(a->birth, b->birth));
    return imbalance;
}

bool marks_are_balanced(const struct marks *marks, int side, uint32_t id)
{
    uint32_t partner = marks_holding(marks, side, id)->partner;
    return partner &&
           imbalance_is_zero(marks_imbalance(marks, side ? partner : id, side ? id : partner));
}

/* Takes over the mark. */
static bool place(struct marks *marks, struct mark *mark, const struct area areas[2])
{
    marks->any = true;
    marks->awaits_reading |=
        mark->lineage.unknowns & UNKNOWNS_OF_READING && !lineage_differs(&mark->lineage);
    mark->references = 1;
    bool ok = area_map_put(&marks->maps[0], areas[0], mark) &&
              area_map_put(&marks->maps[1], areas[1], mark);
    if (--mark->references == 0)
        free_mark(mark);
    return ok;
}

bool marks_put(struct marks *marks, const struct area areas[2], const uint32_t allocations[2],
               const struct lineage *lineage)
{
    struct mark *mark = malloc(sizeof *mark);
    if (!mark)
        return false;
    *mark = (struct mark){.allocations = {allocations[0], allocations[1]}};
    lineage_join(&mark->lineage, lineage, true);
    return place(marks, mark, areas);
}

static struct area area_at(const struct marks *marks, int side, uint32_t id, struct span offsets)
{
    const struct tape_allocation *allocation = marks_allocation(marks, side, id);
    if (!allocation)
        return (struct area){0};
    return area_in(allocation, span_intersect(offsets, (struct span){0, allocation->size}));
}

bool marks_lie_at(const struct marks *marks, const uint32_t allocations[2], struct span offsets)
{
    for (int side = 0; marks->any && side < 2; side++)
        if (area_map_find(&marks->maps[side], area_at(marks, side, allocations[side], offsets))
                .count)
            return true;
    return false;
}

/* Those that only a recorder's way of reading had put under suspicion, for this very place. */
static void acquit(const struct mark *mark)
{
    for (unsigned i = 0; !mark->rewritten && i < mark->lineage.suspect_count; i++) {
        struct candidate *candidate = mark->lineage.suspects[i].candidate;
        int side = finding_side(candidate->finding);
        candidate->acquitted |= candidate->finding->allocations[side] == mark->allocations[side] &&
                                !(candidate->unknowns & ~(UNKNOWNS_OF_READING | UNKNOWN_HOST));
    }
}

bool marks_clear(struct marks *marks, int side, struct area area, bool unwritten)
{
    struct area_entries found = area_map_find(&marks->maps[side], area);
    array_each (entry, &found)
        if (unwritten && span_contains(area.span, entry->span))
            acquit(entry->item);
    return !found.count || area_map_clear(&marks->maps[side], area);
}

bool marks_settle(struct marks *marks, int side, uint32_t id, bool unwritten)
{
    if (!marks->any || !marks_are_balanced(marks, side, id))
        return true;
    const struct span all = {0, UINT64_MAX};
    uint32_t partner = marks_holding(marks, side, id)->partner;
    return marks_clear(marks, side, area_at(marks, side, id, all), unwritten) &&
           marks_clear(marks, !side, area_at(marks, !side, partner, all), unwritten);
}

/* True if that made its offsets grow. */
static bool absorb(struct marks *marks, struct mark *joined, const struct place_change *change)
{
    struct span before = joined->offsets;
    for (int side = 0; side < 2; side++) {
        struct area_entries found = area_map_find(
            &marks->maps[side], area_at(marks, side, change->allocations[side], before));
        array_each (entry, &found) {
            struct mark *old = entry->item;
            lineage_join(&joined->lineage, &old->lineage, !change->by_work && !change->replaces);
            joined->offsets = span_hull(joined->offsets, old->offsets);
            if (!change->replaces)
                joined->imbalance = digests_plus(joined->imbalance, old->imbalance);
            joined->rewritten |= old->rewritten || change->in_both;
            old->imbalance = (struct digests){0};
        }
    }
    return span_size(joined->offsets) > span_size(before);
}

bool marks_change(struct marks *marks, const struct place_change *change,
                  const struct lineage *lineage)
{
    struct mark *joined = malloc(sizeof *joined);
    if (!joined)
        return false;
    *joined = (struct mark){.allocations = {change->allocations[0], change->allocations[1]},
                            .offsets = change->offsets,
                            .imbalance = change->imbalance};
    bool had_marks = marks_lie_at(marks, change->allocations, change->offsets);
    while (had_marks && absorb(marks, joined, change))
        ;
    lineage_join(&joined->lineage, lineage, true);
    struct area areas[2];
    for (int side = 0; side < 2; side++)
        areas[side] = area_at(marks, side, change->allocations[side], joined->offsets);
    if (!imbalance_is_zero(joined->imbalance)) {
        joined->rewritten |= had_marks && change->by_work;
        return place(marks, joined, areas);
    }
    acquit(joined);
    free_mark(joined);
    return area_map_clear(&marks->maps[0], areas[0]) && area_map_clear(&marks->maps[1], areas[1]);
}

#include "analysis/diff/pairing.h"

#include "analysis/diff/candidates.h"

static struct holding *holding_of(const struct differ *differ, int side, uint32_t id)
{
    return marks_holding(&differ->marks, side, id);
}

bool pairing_is_new(const struct differ *differ, const uint32_t ids[2])
{
    return !holding_of(differ, 0, ids[0])->used_at && !holding_of(differ, 1, ids[1])->used_at;
}

void pairing_change(struct differ *differ, const uint32_t ids[2])
{
    for (int side = 0; side < 2; side++)
        holding_of(differ, !side, holding_of(differ, side, ids[side])->partner)->partner = 0;
    for (int side = 0; side < 2; side++) {
        holding_of(differ, side, ids[side])->partner = ids[!side];
        holding_of(differ, side, ids[side])->used_at = differ->course.step + 1;
    }
}

/* With a fill, memory that was not filled has what the host gave it. */
static bool has_first_contents(const struct differ *differ, int side, uint32_t id)
{
    const struct tape_allocation *memory = marks_allocation(&differ->marks, side, id);
    return !memory->filled && differ->process->views[side].process->fill != TAPE_NO_FILL &&
           holding_of(differ, side, id)->birth_op;
}

static bool has_twin(const struct differ *differ, uint32_t id)
{
    for (int side = 0; side < 2; side++)
        if (id >= differ->marks.holdings[side].count || holding_of(differ, side, id)->used_at ||
            !has_first_contents(differ, side, id))
            return false;
    return digests_agree(holding_of(differ, 0, id)->birth, holding_of(differ, 1, id)->birth);
}

bool pairing_find_twins(struct differ *differ, const uint32_t ids[2])
{
    if (!has_twin(differ, ids[0]) || !has_twin(differ, ids[1]) ||
        digests_agree(holding_of(differ, 0, ids[0])->birth, holding_of(differ, 1, ids[1])->birth))
        return true;
    return pairing_begin(differ, (uint32_t[]){ids[0], ids[0]}) &&
           pairing_begin(differ, (uint32_t[]){ids[1], ids[1]});
}

static struct candidate *suspect_birth(struct differ *differ, const uint32_t ids[2])
{
    struct tape_op ops[2];
    for (int side = 0; side < 2; side++)
        ops[side] =
            (struct tape_op){.type = TAPE_OP_ALLOC,
                             .id = holding_of(differ, side, ids[side])->birth_op,
                             .time = differ->process->views[side].process->start_time,
                             .device = marks_allocation(&differ->marks, side, ids[side])->device,
                             .allocation = ids[side],
                             .status = TAPE_STATUS_OBSERVED,
                             .stack = "",
                             .fault = ""};
    struct candidate *birth = candidate_create(
        differ, DETAIL_HOST_BYTES, (const struct tape_op *[]){&ops[0], &ops[1]}, UNKNOWN_HOST);
    for (int side = 0; birth && side < 2; side++) {
        birth->finding->allocations[side] = ids[side];
        birth->finding->changed[side].end = marks_allocation(&differ->marks, side, ids[side])->size;
    }
    return birth;
}

static bool mark_birth(struct differ *differ, const uint32_t ids[2])
{
    const struct tape_allocation *a = marks_allocation(&differ->marks, 0, ids[0]);
    const struct tape_allocation *b = marks_allocation(&differ->marks, 1, ids[1]);
    struct place_change change = {{ids[0], ids[1]},
                                  {0, MAX(a->size, b->size)},
                                  .imbalance = digests_less(holding_of(differ, 0, ids[0])->birth,
                                                            holding_of(differ, 1, ids[1])->birth)};
    bool given = has_first_contents(differ, 0, ids[0]) && has_first_contents(differ, 1, ids[1]);
    struct lineage lineage = {.unknowns = !given                             ? UNKNOWN_UNSET
                                          : differ->options->tolerance.given ? UNKNOWN_TOLERATED
                                                                             : UNKNOWN_HOST};
    bool ok = true;
    if (lineage.unknowns == UNKNOWN_HOST) {
        struct candidate *birth = suspect_birth(differ, ids);
        /* A variable's first contents are part of its code, and the host's own may be unused. */
        bool is_input = birth && a->kind == TAPE_MEMORY_DEVICE && !birth->finding->after_gap;
        ok = birth && (!is_input || candidate_confirm(differ, birth));
        if (ok)
            lineage_add(&lineage, birth, true);
        candidate_release(birth);
    }
    ok = ok && marks_change(&differ->marks, &change, &lineage);
    lineage_free(&lineage);
    return ok;
}

bool pairing_begin(struct differ *differ, const uint32_t ids[2])
{
    pairing_change(differ, ids);
    const struct holding *a = holding_of(differ, 0, ids[0]), *b = holding_of(differ, 1, ids[1]);
    struct digests imbalance = marks_imbalance(&differ->marks, ids[0], ids[1]);
    struct digests written =
        digests_less(digests_less(a->sum, a->birth), digests_less(b->sum, b->birth));
    if (imbalance_is_zero(imbalance))
        return marks_settle(&differ->marks, 0, ids[0], true);
    return digests_agree(imbalance, written) || mark_birth(differ, ids);
}

static unsigned likeness(const struct differ *differ, int side, const struct tape_scan *own,
                         const struct tape_scan *other)
{
    const struct tape_allocation *a = marks_allocation(&differ->marks, side, own->allocation);
    const struct tape_allocation *b = marks_allocation(&differ->marks, !side, other->allocation);
    if (holding_of(differ, !side, other->allocation)->used_at || a->size != b->size ||
        a->kind != b->kind || strcmp(a->name, b->name) != 0)
        return 0;
    return 4 * (own->portable_delta == other->portable_delta) + 2 * (a->id == b->id) +
           (other->changed_chunks != 0);
}

bool pairing_follow_changes(struct differ *differ, const struct flow_step *const steps[2])
{
    for (int side = 0; side < 2; side++) {
        const struct tape_op *other = steps[!side]->op;
        for (uint32_t i = 0; i < steps[side]->change_count; i++) {
            const struct tape_scan *scan = steps[side]->changes[i].scan;
            uint32_t ids[2] = {0};
            unsigned best = 0;
            ids[side] = scan->allocation;
            for (uint32_t n = 0;
                 !holding_of(differ, side, ids[side])->used_at && n < other->scan_count; n++) {
                unsigned alike = likeness(differ, side, scan, &other->scans[n]);
                ids[!side] = alike > best ? other->scans[n].allocation : ids[!side];
                best = MAX(best, alike);
            }
            if (best && !pairing_begin(differ, ids))
                return false;
        }
    }
    return true;
}

struct unused {
    uint64_t key;
    uint32_t id;
};

static int by_key_then_id(const void *left, const void *right)
{
    const struct unused *a = left, *b = right;
    if (a->key != b->key)
        return a->key < b->key ? -1 : 1;
    return a->id < b->id ? -1 : 1;
}

static bool pair_unused(struct differ *differ, bool by_contents)
{
    ARRAY(struct unused) lists[2] = {0};
    bool ok = true;
    for (int side = 0; side < 2; side++) {
        for (uint32_t id = 1; ok && id < differ->marks.holdings[side].count; id++) {
            const struct holding *holding = holding_of(differ, side, id);
            const struct tape_allocation *memory = marks_allocation(&differ->marks, side, id);
            uint64_t key = map_mix(map_mix(memory->size, memory->kind),
                                   by_contents ? holding->sum.portable : 0);
            ok = holding->used_at || array_push(&lists[side], (struct unused){key, id});
        }
        array_sort(&lists[side], by_key_then_id);
    }
    for (size_t i = 0, j = 0; ok && i < lists[0].count && j < lists[1].count;) {
        struct unused a = lists[0].items[i], b = lists[1].items[j];
        if (a.key == b.key) {
            pairing_change(differ, (uint32_t[]){a.id, b.id});
            ok = marks_settle(&differ->marks, 0, a.id, true);
        }
        i += a.key <= b.key;
        j += b.key <= a.key;
    }
    array_free(&lists[0]);
    array_free(&lists[1]);
    return ok;
}

bool pairing_finish(struct differ *differ)
{
    return pair_unused(differ, true) && pair_unused(differ, false);
}

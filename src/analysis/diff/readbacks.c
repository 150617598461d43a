#include "analysis/diff/readbacks.h"

bool readbacks_add(struct readbacks *readbacks, const struct view *view,
                   const struct aligned *aligned, int side)
{
    const struct tape_op *op = aligned->steps[side]->op;
    if (op->type != TAPE_OP_COPY || !op->value_count || view_is_device_place(view, &op->copy.to))
        return true;
    uint64_t key = aligned->keys[side].call, number = map_get(&readbacks->numbers, key);
    if (!number &&
        !(array_push(&readbacks->list, (struct readback_tally){.first_lane = aligned->lane}) &&
          map_put(&readbacks->numbers, key, number = readbacks->list.count)))
        return false;
    struct readback_tally *tally = &readbacks->list.items[number - 1];
    tally->counts[side]++;
    tally->sums[side] += tally->latest[side] = op->values[0].portable;
    tally->spans_lanes |= aligned->lane != tally->first_lane;
    return true;
}

bool readbacks_differ(const struct readbacks *readbacks)
{
    array_each (tally, &readbacks->list) {
        const uint64_t *digests =
            tally->counts[0] == tally->counts[1] ? tally->sums : tally->latest;
        if (tally->spans_lanes && tally->counts[0] && tally->counts[1] && digests[0] != digests[1])
            return true;
    }
    return false;
}

void readbacks_free(struct readbacks *readbacks)
{
    array_free(&readbacks->list);
    map_free(&readbacks->numbers);
}

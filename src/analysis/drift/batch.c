#include "analysis/drift/batch.h"

/*
 * An array that is paired by its chosen rows holds other rows too. One that follows from those and
 * is paired whole has mixed them in, and so has all that follows from it, short of equal bits.
 */
static void follow_rows(struct pairs *pairs, int side, bool *has_other_rows)
{
    struct drift_run *run = &pairs->runs[side];
    for (uint32_t i = 0; i < run->nodes.count; i++) {
        struct node *node = &run->nodes.items[i];
        struct output_pair *pair = pair_of(pairs, side, i);
        each_input (input, run, node) {
            if (!node_is_read_by(run, *input, node))
                continue;
            has_other_rows[i] |= has_other_rows[*input];
            node->mixes_rows |= run->nodes.items[*input].mixes_rows;
        }
        if (!pair)
            continue;
        bool is_part = pair_reading(pairs, pair, side)->of.is_part;
        node->mixes_rows = !pair->is_equal && (node->mixes_rows || (has_other_rows[i] && !is_part));
        has_other_rows[i] = is_part;
        if (node->mixes_rows) {
            pairs->runs[!side].nodes.items[pair->nodes[!side]].mixes_rows = true;
            pair_dissolve(pairs, pair);
        }
    }
}

bool batch_leave_out_mixtures(struct pairs *pairs)
{
    for (int side = 0; side < 2; side++) {
        if (!pairs->runs[side].has_rows)
            continue;
        bool *has_other_rows = calloc(pairs->runs[side].nodes.count, sizeof *has_other_rows);
        if (!has_other_rows)
            return false;
        follow_rows(pairs, side, has_other_rows);
        free(has_other_rows);
    }
    return true;
}

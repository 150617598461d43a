/* How much error each pair may have, and which pairs only look alike. */
#pragma once

#include "analysis/drift/pairs.h"

/*
 * Gives every pair its input error and what that allows, and dissolves those that cannot stand for
 * the same value. `passing` counts those whose excess later outputs showed no trace of. False when
 * memory runs out.
 */
bool judge_pairs(struct pairs *pairs, uint64_t *passing);

static inline bool pair_jumps(const struct output_pair *pair)
{
    return pair->basis && pair->error > pair->allowed;
}

/* What error each pair inherits, and which pairs only look alike. */
#pragma once

#include "analysis/drift/pairs.h"

/* Pairs that differ by too much, where later outputs show no trace of that. */
struct passing {
    uint64_t count;
    struct output_pair first;
};

/*
 * Gives every pair its input error and what that allows, and dissolves those that cannot stand for
 * the same value. False when memory runs out.
 */
bool judge_pairs(struct pairs *pairs, struct passing *passing);

static inline bool pair_jumps(const struct output_pair *pair)
{
    return pair->basis && pair->error > pair->allowed;
}

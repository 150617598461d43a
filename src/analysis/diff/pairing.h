/* Which allocations of two runs go together. All are false when memory runs out. */
#pragma once

#include "analysis/diff/differ.h"

/* Pairs two that no operation has paired before, and marks them if they began with other bytes. */
bool pairing_begin(struct differ *differ, const uint32_t ids[2]);
/* Before that: if both runs created each in the same turn and alike, each pairs with itself. */
bool pairing_find_twins(struct differ *differ, const uint32_t ids[2]);
bool pairing_is_new(const struct differ *differ, const uint32_t ids[2]);
/* Pairs two anew. Their former partners are left with none. */
void pairing_change(struct differ *differ, const uint32_t ids[2]);
/* Finds partners for those that the operations changed, though no pointer leads to them. */
bool pairing_follow_changes(struct differ *differ, const struct flow_step *const steps[2]);
/* At the end: pairs what no aligned operation used, by kind and size. */
bool pairing_finish(struct differ *differ);

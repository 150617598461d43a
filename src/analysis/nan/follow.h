/* Follows NaNs, step by step, from where they are made to where they end. */
#pragma once

#include "analysis/nan/marks.h"
#include "analysis/nan/operands.h"

/* The marks and the operands need their own start. */
struct follower {
    struct nan_process *process;
    struct view *view;
    struct flow *flow;
    struct operands operands;
    struct marks marks;
    struct area_map infinities; /* the operation that made them, where it was handed none */
    /* What changed in a part that a ring dropped, and may hold NaNs: the first launch of that. */
    struct area_map uncounted;
    bool has_met_nans; /* until then a ring has dropped none */
    uint64_t last_work, step, skipped_step;
};

/* Both are false when memory runs out. Releases come before their step, and at the tape's end. */
bool nan_follow_releases(struct follower *follower);
/* `operands` must have been listed for it. */
bool nan_follow_step(struct follower *follower, const struct tape_op *op);

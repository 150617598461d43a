/* The NaNs and infinities that an operation was given, by the marks on its operands. */
#pragma once

#include "analysis/nan/follow.h"

/* What the inputs of one operation held. */
struct inputs {
    const struct tape_op *op;
    struct lineage sure, unsure;
    const struct operand *unset, *infinite; /* the first with unset NaN bits, with infinities */
    struct area unset_area;
    uint64_t infinity_maker;
    uint64_t uncounted_since; /* the first dropped launch that may have put NaNs in one */
    struct origin *own;       /* the operation as an origin, once it is one */
};

bool nan_gather_inputs(struct follower *follower, struct inputs *inputs);

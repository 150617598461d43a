/* NaNs that leave the device: for the host, or for other ranks. False when memory runs out. */
#pragma once

#include "analysis/nan/inputs.h"

bool nan_follow_to_host(struct follower *follower, const struct tape_op *op,
                        const struct operand *source);
/* In place, the counts are of the result, so only the marks tell what this rank gave. */
bool nan_follow_to_ranks(struct follower *follower, const struct inputs *inputs,
                         const struct operand *source);

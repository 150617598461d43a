/* The first bad step on tapes of level `step`. Free each finding after a failure too. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/nan/nan.h"
#include "analysis/state/states.h"

/* Each process of A against its like in B. */
bool state_diff(struct tape *a, struct tape *b, const struct diff_options *options,
                struct state_finding *finding, struct error *error);
/* `process` may be EVERY_PROCESS, and `types` null. */
bool state_find_nan(const struct tape *tape, size_t process, const struct type_overrides *types,
                    struct state_finding *finding, struct error *error);

/* The part's NaNs, by its type or what its counts suggest. False where there may be more. */
bool state_count_nans(const struct state_part *part, const struct type_overrides *types,
                      struct state_fault *fault);

/* Whether this operation, which a window on the same tapes shows to be wrong, tells more. */
static inline bool state_yields_to(const struct state_finding *finding, const struct tape_op *op)
{
    return op && op_is_work(op) && (!finding->step || op->step <= finding->step);
}

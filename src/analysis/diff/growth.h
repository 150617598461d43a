/* The largest error of each launch whose stored values differ, thinned out to a bounded list. */
#pragma once

#include "analysis/diff/diff.h"

/* Zero is empty. */
struct growth {
    uint64_t seen;
    unsigned halvings;
};

/* Adds to the process's list. */
bool growth_note(struct growth *growth, struct diff_process *process, const struct op_pair *pair,
                 const struct stored_comparison *values, struct error *error);

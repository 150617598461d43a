/* What people do about the well-known causes of a difference. */
#pragma once

#include "analysis/diff/diff.h"

/* Whether the first difference is that the runs launch other kernels, or on other sizes. */
bool diff_launches_other_kernels(const struct diff_process *process);
/* One line, or null where there is nothing particular to say. */
const char *diff_advice(struct diff_process *process, const struct finding *finding);
/* The same for a flaw that one run shows. `reuses_block`: the later side of a race is fresh. */
const char *advice_on(enum diff_detail detail, struct view *view, const struct tape_op *op,
                      bool reuses_block);

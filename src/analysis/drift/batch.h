/* Between batches of other sizes, a loss or a weight's gradient is no longer the same value. */
#pragma once

#include "analysis/drift/pairs.h"

/*
 * Marks the outputs that are computed from rows which the other run lacks, and dissolves their
 * pairs. False when memory runs out.
 */
bool batch_leave_out_mixtures(struct pairs *pairs);

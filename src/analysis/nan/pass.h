/* One pass over a process that ends in a verdict on its NaNs. */
#pragma once

#include "analysis/nan/nan.h"

/*
 * Fills in the process, with operations known by their ids alone.
 * `view` is at its start, and need not outlive the call.
 */
bool nan_pass(struct view *view, const struct type_overrides *types, struct nan_process *process,
              struct error *error);

/* The first that reached the host or is live; failing that, the first that was discarded. */
const struct nan_origin *nan_find_lead(const struct nan_origins *origins);

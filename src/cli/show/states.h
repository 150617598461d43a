/* `show` for the states on a tape of level `step`. */
#pragma once

#include "analysis/values/buffers.h"
#include "cli/command.h"

/* A line for each step; or with a step that is not 0, one for each of its tensors. */
bool show_states(const struct tape *tape, size_t process, uint64_t step, bool json, bool *found,
                 struct error *error);
/* False, with nothing said, unless the states are what tells most of a NaN on this tape. */
bool show_nan_in_states(const struct tape *tape, size_t process, const struct type_overrides *types,
                        const struct arguments *arguments, int *status);

/* `diff` of two tapes of level `step`. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/command.h"

/* False, with nothing said, unless the states are what tells most of these tapes. */
bool diff_states(struct tape *a, struct tape *b, const struct diff_options *options,
                 const struct arguments *arguments, int *status);

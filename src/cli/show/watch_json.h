/* A watched process as JSON, one object a line. */
#pragma once

#include "watch/profile.h"

/* A launch, or with no kernel a gap. */
void show_watch_json_op(const struct profile *profile, const struct tape_op *op,
                        const struct profile_kernel *kernel);
/* What follows the launches: kernels with their lines and instructions, cuts, notes, a summary. */
void show_watch_json_totals(const struct profile *profile, const char *folder);

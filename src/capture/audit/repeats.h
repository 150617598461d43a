/* Whether equal bytes give equal results. */
#pragma once

#include "capture/audit/trial.h"

/* Runs the launch again, and marks the pieces that vary. */
void repeats_try(struct trial *trial, uint32_t count, bool wants_sample);
/*
 * Whether a setting gives the same readings again, in the pieces not known to vary. Those that do
 * not are marked, since a rare variation looks like a dependence on the setting.
 */
bool repeats_confirm(struct trial *trial, const struct setting *setting,
                     const struct outcome *earlier);

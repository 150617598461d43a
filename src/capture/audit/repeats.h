/* Whether equal bytes give equal results. */
#pragma once

#include "capture/audit/trial.h"

/* Zero, but for `wants_sample`, before the first. */
struct repeats {
    bool wants_sample;
    uint32_t count;
    struct map results;
};

/* Runs the launch again until there have been this many repeats, and marks the pieces that vary. */
void repeats_try(struct repeats *repeats, struct trial *trial, uint32_t count);
/* Tells the flaws how many results there were. */
void repeats_end(struct repeats *repeats, struct trial *trial);
/*
 * Whether a setting gives the same readings again, in the pieces not known to vary. Those that do
 * not are marked, since a rare variation looks like a dependence on the setting.
 */
bool repeats_confirm(struct trial *trial, const struct setting *setting,
                     const struct outcome *earlier);

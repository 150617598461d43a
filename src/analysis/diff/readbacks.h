/* Copies to the host that found no counterpart. If both runs have some, they may be the results. */
#pragma once

#include "analysis/diff/align/align.h"

/* Those of one size. */
struct readback_tally {
    uint64_t counts[2], sums[2], latest[2];
    uint64_t first_lane;
    bool spans_lanes;
};

/* Zero is empty. */
struct readbacks {
    ARRAY(struct readback_tally) list;
    struct map numbers;
};

/* For any extra operation. False when memory runs out. */
bool readbacks_add(struct readbacks *readbacks, const struct view *view,
                   const struct aligned *aligned, int side);
/* Whether the host got other bytes, from copies that only their streams may have kept apart. */
bool readbacks_differ(const struct readbacks *readbacks);
void readbacks_free(struct readbacks *readbacks);

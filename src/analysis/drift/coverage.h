/* What the pairs leave out. */
#pragma once

#include "analysis/drift/pairs.h"

/* A run's outputs. Constant ones, copies with no sketch and given data do not count. */
struct drift_tally {
    uint64_t sketched, unsketched;
    uint64_t unmatched; /* of the sketched */
    uint64_t unchecked; /* of those, the ones that feed no matched output either */
    uint64_t apart;     /* of those, the ones that follow from none either, as in tuning */
    uint64_t mixed;     /* beside the sketched: those that depend on the size of the batch */
};

struct coverage {
    struct drift_tally tallies[2];
    /* The first launch whose output reaches the host, or ends the run, and is unchecked; or 0. */
    uint64_t open_results[2];
    uint64_t further_results[2]; /* the first of those that follows from a matched output */
    bool has_lone_result[2];     /* one that is no result in the other run */
    /* How many times larger most sites' outputs are on one side; or 0. */
    uint64_t batch_ratio;
    int larger_side;
};

/* False when memory runs out. */
bool coverage_find(const struct pairs *pairs, struct coverage *coverage);
/* Whether it is a pair of outputs that the tallies count. */
bool pair_is_counted(const struct pairs *pairs, const struct output_pair *pair);

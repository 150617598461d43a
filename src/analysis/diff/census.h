/* A pass over two whole runs, for what a window cannot tell: which lanes pair, what is extra. */
#pragma once

#include "analysis/diff/lanes.h"

#define CENSUS_COUNTERS 65536

struct census {
    enum lane_grain grain; /* the one at which the runs agree best */
    bool regular;          /* every lane is */
    struct lane_table lanes[LANE_GRAINS][2];
    /* How many more of a name A has left than B. Names share counters, but few have a surplus. */
    int32_t surplus[CENSUS_COUNTERS];
};

/* Null on failure. The makers' own readers stay where they are. */
struct census *census_take(const struct key_maker makers[2], struct error *error);
void census_free(struct census *census);

static inline const struct lane_profile *census_lane(const struct census *census, int side,
                                                     uint64_t key)
{
    return lane_table_find(&census->lanes[census->grain][side], key);
}

/* Adds to what a side has left. An operation that is used up counts -1. */
static inline void census_count(struct census *census, int side, uint64_t name, int change)
{
    census->surplus[(name >> 8) % CENSUS_COUNTERS] += side ? -change : change;
}

static inline bool census_has_surplus(const struct census *census, int side, uint64_t name)
{
    int32_t surplus = census->surplus[(name >> 8) % CENSUS_COUNTERS];
    return side ? surplus < 0 : surplus > 0;
}

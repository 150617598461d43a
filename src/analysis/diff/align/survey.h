/* A pass over two whole runs, for what a window cannot tell: which lanes pair, what is extra. */
#pragma once

#include "analysis/diff/align/lanes.h"

#define SURVEY_COUNTERS 65536

struct survey {
    enum lane_grain grain; /* the one at which the runs agree best */
    bool regular;          /* every lane is */
    struct lane_table lanes[LANE_GRAINS][2];
    /* How many more of a name A has left than B. Names share counters, but few have a surplus. */
    int32_t surplus[SURVEY_COUNTERS];
    /* A's operations less B's, as sums of their keys by outcome. */
    uint64_t balances[SURVEY_COUNTERS], balance;
};

/* Null on failure. The makers' own readers stay where they are. */
struct survey *survey_take(const struct key_maker makers[2], struct error *error);
void survey_free(struct survey *survey);

static inline const struct lane_profile *survey_lane(const struct survey *survey, int side,
                                                     uint64_t key)
{
    return lane_table_find(&survey->lanes[survey->grain][side], key);
}

/* Adds to what a side has left. An operation that is used up counts -1. */
static inline void survey_count(struct survey *survey, int side, uint64_t name, int change)
{
    survey->surplus[(name >> 8) % SURVEY_COUNTERS] += side ? -change : change;
}

static inline bool survey_has_surplus(const struct survey *survey, int side, uint64_t name)
{
    int32_t surplus = survey->surplus[(name >> 8) % SURVEY_COUNTERS];
    return side ? surplus < 0 : surplus > 0;
}

/* Whether both runs do this very work, with this result, equally often. */
static inline bool survey_is_in_both(const struct survey *survey, const struct op_keys *keys)
{
    return !survey->balances[(keys_by_outcome(keys) >> 32) % SURVEY_COUNTERS];
}

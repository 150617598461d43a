/* A lane is work that keeps its order from run to run. Its ids do not, so its work names it. */
#pragma once

#include "analysis/diff/align/keys.h"
#include "base/array.h"

enum lane_grain {
    LANE_OF_THREAD, /* a thread's work on one stream */
    LANE_OF_STREAM, /* for a pool whose threads take turns as they happen to */
    LANE_GRAINS
};

static inline uint64_t lane_key(const struct tape_op *op, enum lane_grain grain)
{
    return (grain == LANE_OF_THREAD ? (uint64_t)op->thread << 32 : 0) | op->stream;
}

#define LANE_OPENING 48

struct lane_profile {
    uint64_t key, count;
    uint32_t thread;            /* of its latest operation */
    uint64_t names, everything; /* hashes of all its operations, in order */
    uint64_t outcomes;          /* the same in any order, by what they left */
    uint64_t handovers;         /* a hash of where other lanes stood when it gave or took memory */
    struct op_keys latest;
    ARRAY(struct op_keys) opening; /* its first LANE_OPENING operations */
    const struct lane_profile *partner;
};

/* The lanes of one run, in the order in which they began. Zero is empty. */
struct lane_table {
    ARRAY(struct lane_profile) list;
    struct map numbers;
    struct map writers; /* by allocation: the last writer's count << 32 | its lane's number */
    struct map
        threads; /* own thread << 32 | the other run's, where two of their lanes have paired */
};

/* Finds or creates it, with room for one more operation. Null when memory runs out. */
struct lane_profile *lane_table_add(struct lane_table *table, uint64_t key);
const struct lane_profile *lane_table_find(const struct lane_table *table, uint64_t key);
void lane_profile_add(struct lane_profile *lane, struct op_keys keys);
/* Notes what the lane's present operation takes over from others. False when memory runs out. */
bool lane_table_follow_memory(struct lane_table *table, struct lane_profile *lane,
                              const struct tape_op *op);
/* Gives each lane the most similar one of the other run. False when memory runs out. */
bool lane_tables_pair(struct lane_table tables[2]);
void lane_table_free(struct lane_table *table);

/* Whether it runs the same kernels as its partner, so that their operations pair one by one. */
static inline bool lane_is_regular(const struct lane_profile *lane)
{
    return lane && lane->partner && lane->names == lane->partner->names;
}

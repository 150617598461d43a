/*
 * The memory that differs between two runs, or may. All that has no mark is equal.
 *
 * Buffers with bounds are compared by value, wherever they lie. Other memory is compared by place,
 * between allocations that pair: there a mark keeps the imbalance of its chunks' digests, and ends
 * when later changes cancel that, as when a recorder catches up with a write that it had missed.
 */
#pragma once

#include "analysis/diff/lineage.h"

struct mark {
    size_t references;
    struct lineage lineage;
    uint32_t allocations[2]; /* 0 where it has no side */
    uint64_t harmless_to;    /* a bit for each call that read it and yet gave equal results */

    /* By place only. */
    struct span offsets;
    struct digests imbalance; /* A's less B's */
    bool rewritten;           /* since its first suspect wrote it */
    /* The steps at which each run has read it and found it as it is; 0 for none. */
    uint64_t first_read[2], last_read[2];
};

/* One allocation of one run. */
struct holding {
    struct digests sum, birth; /* of all that was read, and at first */
    uint64_t birth_op;
    uint32_t partner;
    uint64_t used_at;         /* the latest step, from 1, that paired it */
    uint64_t unread_extra_at; /* the latest at which an extra had it, with no read afterwards */
    bool pooled;              /* buffers with bounds lie in it */
    bool subdivided;          /* pointers lead past its start */
    bool
        rearranged; /* a buffer in it lay elsewhere in the other run, or had no counterpart there */
};

struct marks {
    const struct view *views;
    struct area_map maps[2];
    ARRAY(struct holding) holdings[2]; /* by allocation id */
    bool any;                          /* there has been a mark */
    bool awaits_reading;               /* and one with UNKNOWNS_OF_READING */
};

/* A change in chunks that the runs do not share. One of the allocations may be 0. */
struct place_change {
    uint32_t allocations[2];
    struct span offsets;
    struct digests imbalance;
    bool in_both;  /* both runs changed something there */
    bool replaces; /* the allocations have just paired, so older imbalances say nothing */
    bool by_work;  /* not a sweep or a look at the host's memory */
};

void marks_init(struct marks *marks, const struct view views[2]);
void marks_free(struct marks *marks);

/* Makes holdings for all the allocations that the readers know. False when memory runs out. */
bool marks_catch_up(struct marks *marks);

static inline struct holding *marks_holding(const struct marks *marks, int side, uint32_t id)
{
    return &marks->holdings[side].items[id];
}

static inline const struct tape_allocation *marks_allocation(const struct marks *marks, int side,
                                                             uint32_t id)
{
    return tape_allocation(marks->views[side].reader, id);
}

/* In such a pool, chunks that differ say nothing of the values. */
static inline bool marks_are_rearranged(const struct marks *marks, const uint32_t ids[2])
{
    return marks_holding(marks, 0, ids[0])->rearranged ||
           marks_holding(marks, 1, ids[1])->rearranged;
}

/* Adds the operation's scans to the running digests. */
void marks_apply(struct marks *marks, int side, const struct tape_op *op);
struct digests marks_imbalance(const struct marks *marks, uint32_t in_a, uint32_t in_b);
/* Whether the allocation has a partner that holds the same, as far as both have been read. */
bool marks_are_balanced(const struct marks *marks, int side, uint32_t id);

/* The rest is false when memory runs out. */

/* Marks areas by value; an empty one is left out. */
bool marks_put(struct marks *marks, const struct area areas[2], const uint32_t allocations[2],
               const struct lineage *lineage);
/* Joins the change and its lineage to the marks at its place, or ends them if it cancels them. */
bool marks_change(struct marks *marks, const struct place_change *change,
                  const struct lineage *lineage);
/* The area is equal. If nothing has written it since, so were its suspects' outputs. */
bool marks_clear(struct marks *marks, int side, struct area area, bool unwritten);
/* Ends the marks of an allocation and its partner, if the two are balanced. */
bool marks_settle(struct marks *marks, int side, uint32_t id, bool unwritten);

/* Whether any lies at these offsets of either allocation. */
bool marks_lie_at(const struct marks *marks, const uint32_t allocations[2], struct span offsets);

static inline bool imbalance_is_zero(struct digests imbalance)
{
    return digests_agree(imbalance, (struct digests){0});
}

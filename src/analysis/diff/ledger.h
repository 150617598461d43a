/*
 * The running digest of each allocation in two runs, which allocations pair, and what is in doubt.
 * A recorder may read less than a kernel wrote and catch up later, so a mismatch is first a debt:
 * it is a difference only if it is still owed once both runs have read the place.
 */
#pragma once

#include "analysis/diff/finding.h"

struct digests {
    uint64_t plain, portable;
};

/* Why a debt may stand although the programs did the same. */
enum excuse {
    EXCUSE_BIRTH = 1,     /* the allocations began with different bytes */
    EXCUSE_MOVED = 2,     /* they took over from others, and hold other leftovers */
    EXCUSE_GAP = 4,       /* something was not observed */
    EXCUSE_TOLERATED = 8, /* the values were close enough */
    EXCUSE_HOST = 16,     /* the host wrote them; it matters if the device reads them */
};

struct doubt {
    struct span span;
    struct digests debt; /* A's less B's */
    unsigned excuses;
    bool changed_in[2];
    bool matters;            /* it is more than what extra work left behind, such as in tuning */
    bool disturbed;          /* it changed after the runs had diverged */
    struct finding *suspect; /* the first mismatch in it that may be a difference, or null */
    /* The steps at which each run has read it and found the debt as it is; 0 for none. */
    uint64_t first_read[2], last_read[2];
};

struct account {
    struct digests sum, birth;
    uint64_t birth_op;
    uint64_t unread_since; /* the first launch to leave part of it unread since its last sweep */
    uint64_t used_at;      /* the latest step that paired it */
    uint64_t swept_at;     /* the latest step, from 1, before which a sweep read all of it */
    uint32_t partner;
    ARRAY(struct doubt) doubts; /* a pair's are in A's account */
};

struct ledger {
    struct view *views;
    ARRAY(struct account) accounts[2]; /* by allocation id */
    size_t doubt_count;
};

/* What one operation changed in one allocation, over all its scans. */
struct effect {
    uint32_t allocation, flags;
    uint64_t chunks;
    struct span changed;
    struct digests delta, after;
};

/* Opens accounts for all the allocations that the readers know. False when memory runs out. */
bool ledger_catch_up(struct ledger *ledger);
void ledger_free(struct ledger *ledger);

static inline struct account *ledger_account(const struct ledger *ledger, int side, uint32_t id)
{
    return &ledger->accounts[side].items[id];
}

/* The account that holds this allocation's doubts. */
struct account *ledger_holder(const struct ledger *ledger, int side, uint32_t id);

/* Adds the operation's deltas to the running digests. */
void ledger_apply(struct ledger *ledger, int side, const struct tape_op *op);
bool ledger_is_balanced(const struct ledger *ledger, uint32_t in_a);
/* Former partners of the two go together. False when memory runs out. */
bool ledger_pair(struct ledger *ledger, uint32_t in_a, uint32_t in_b);
/* Pairs what no aligned operation used, by kind and size. */
bool ledger_pair_leftovers(struct ledger *ledger);

/* The first doubt that overlaps the span, or null. */
struct doubt *ledger_find(const struct ledger *ledger, int side, uint32_t id, struct span span);
/*
 * Joins `added` with the doubts that it overlaps. `joined` is null if the debt is thereby paid, and
 * lasts until the next change. False when memory runs out.
 */
bool ledger_add(struct ledger *ledger, int side, uint32_t id, struct doubt added,
                struct doubt **joined);
/* Ends the doubts of a pair whose digests agree. */
void ledger_settle(struct ledger *ledger, int side, uint32_t id);
/* Notes a read of the doubt's span. True if both runs have now seen the debt at one step. */
bool doubt_note_read(struct doubt *doubt, int side, uint64_t step);

static inline struct finding *doubt_take_suspect(struct doubt *doubt)
{
    struct finding *suspect = doubt->suspect;
    doubt->suspect = NULL;
    return suspect;
}

/* Whether the scans take in the whole span; with `alone`, only those that nothing overlapped. */
bool op_has_read(const struct tape_op *op, uint32_t allocation, struct span span, bool alone);
struct effect op_effect(const struct tape_op *op, uint32_t allocation);

static inline struct digests digests_less(struct digests a, struct digests b)
{
    return (struct digests){a.plain - b.plain, a.portable - b.portable};
}

/* Memory is equal when either form says so. */
static inline bool digests_cancel(struct digests difference)
{
    return !difference.plain || !difference.portable;
}

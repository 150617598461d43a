/* The state of a diff over one process of each run, shared by the files that carry it out. */
#pragma once

#include "analysis/diff/align.h"
#include "analysis/diff/diff.h"
#include "analysis/diff/ledger.h"
#include "analysis/diff/parameters.h"

/* One pair of allocations in which two aligned operations had different effects. */
struct mismatch {
    struct effect effects[2]; /* `allocation` is 0 where the other has no partner */
    uint64_t unread_since;    /* A's, or failing that B's, before the operation */
    bool overwritten;         /* what they left is equal; only what it replaced was not */
    bool overlapped, unread;  /* why it may be an artefact of what the recorders read */
};

struct differ {
    const struct diff_options *options;
    struct diff_process *process;
    size_t process_index;
    struct aligner *aligner;
    struct ledger ledger;
    struct parameter_noise noise;
    struct error *error;

    uint64_t step;
    uint64_t latest_launch[2]; /* numbers */
    uint64_t latest_paired[2]; /* operations */
    uint64_t equal_launches;
    uint64_t growth_seen;
    unsigned growth_halvings;
    bool in_step, past_partner; /* as the aligner says of the present step */
    bool has_gap[2];
    struct finding *unjudged; /* the first mismatch that only stored values could have decided */
    unsigned unjudged_excuses;
    struct finding *fed_by;   /* an unconfirmed mismatch that the first difference read */
    struct finding *trailing; /* the first extra operation since the latest pair */

    /* Of the present pair. */
    ARRAY(struct mismatch) mismatches;
    struct stored_comparison values;
    bool rebound; /* it used memory that was paired otherwise, and holds other bytes */
    struct finding *born_different;
};

/* differ.c */

/* `quick` is as for the aligner, and is cleared if that gave up. */
bool differ_run(struct diff_process *process, size_t index, const struct diff_options *options,
                bool *quick, struct error *error);

/* verdict.c. Functions that take a finding take it over. */

/* A finding at the present step. Null, with the error set, when memory runs out. */
struct finding *differ_finding(struct differ *differ, enum diff_detail detail,
                               const struct tape_op *const ops[2]);
/* Reports a difference that is beyond doubt, or an earlier mismatch that led to it. */
void differ_report(struct differ *differ, struct finding *finding);
/* Keeps the runs from being the same. The first such finding stands. */
void differ_leave_unjudged(struct differ *differ, struct finding *finding, unsigned excuses);
/* Notes what the operation has read of each doubt, and reports those that it confirms. */
void differ_note_reads(struct differ *differ, int side, const struct tape_op *op);
/* After each step: if it made the first difference, keeps what that may have been computed from. */
bool differ_note_inputs(struct differ *differ);
/* Adds to the ledger. `needs_suspect` is the doubt if the caller should give it one, else null. */
bool differ_doubt(struct differ *differ, int side, uint32_t allocation, struct doubt added,
                  struct doubt **needs_suspect);
typedef bool doubt_test(const struct doubt *doubt, const void *context);
/* The first doubt that passes the test, in memory that A's operation can read. */
struct doubt *differ_find_in_reach(const struct differ *differ, const struct tape_op *op,
                                   doubt_test *test, const void *context);
/* The first doubt with one of the excuses in memory that the operation can read. */
struct doubt *differ_doubt_in_reach(const struct differ *differ, int side, const struct tape_op *op,
                                    unsigned excuses, bool arguments_only);
/* Why the runs cannot be called the same. The first reason stands. */
void differ_note_reason(struct differ *differ, int side, const char *reason);
bool differ_conclude(struct differ *differ);

/* pairing.c */

/* Pairs the allocations that two aligned operations use, and lists their mismatches. */
bool differ_match_memory(struct differ *differ, const struct op_pair *pair);
/* Whether a pointer leads to another offset in a way that explains the mismatch; if so, which. */
bool pair_differs_in_placement(const struct op_pair *pair, const struct mismatch *mismatch,
                               struct parameter_difference *difference);
/* Whether the launches' tables of pointers list other buffers, which digests cannot always tell. */
bool differ_tables_differ(const struct differ *differ, const struct op_pair *pair);

/* judge.c */

bool differ_judge_pair(struct differ *differ, const struct op_pair *pair,
                       enum step_outcome *outcome);

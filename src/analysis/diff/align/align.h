/*
 * Pairs the launches, copies and sets of two runs, in A's order. Each lane keeps its own order;
 * lanes may interleave in any way, and either run may have operations that the other lacks.
 *
 * That needs a survey, and so a second pass. Most runs do the same in the same order, though, and
 * a quick aligner pairs them that way in one pass, or gives up.
 */
#pragma once

#include "analysis/diff/align/keys.h"
#include "flow/step.h"

/*
 * Two operations, or one: an extra if it is work, else an allocation, a gap or one of the
 * recorder's own reads, which come before the work that followed them. Frees are left out.
 */
struct aligned {
    const struct flow_step *steps[2]; /* valid until the next */
    struct op_keys keys[2];
    uint64_t lane;        /* of an extra; partners have the same number */
    struct rival swapped; /* B's operation that writes their input first in only one run */
    bool substituted;     /* they stand in the same place, but are not the same thing */
    bool past_partner;    /* an extra after the end of the other run's lane */
    bool is_shared_out;   /* both runs have one of them, and a pool has moved work between lanes */
    bool in_step;         /* everything that B issued before the latest pair has been handed out */
};

struct aligner;

/* `by_value` is as for a flow. */
struct aligner *aligner_open(struct view views[2], bool by_value, bool quick, struct error *error);
void aligner_close(struct aligner *aligner);
enum read_status aligner_next(struct aligner *aligner, struct aligned *aligned,
                              struct error *error);

/* After the end: whether it came early, which makes void all that was handed out. */
bool aligner_gave_up(const struct aligner *aligner);
/* After the end: all operations and results are in both runs, but not in the same lanes. */
bool aligner_differs_only_in_sharing(const struct aligner *aligner);
bool aligner_spans_runtimes(const struct aligner *aligner);
/* From now on, different results are expected, and no reason to look for extra operations. */
void aligner_note_divergence(struct aligner *aligner);
/* What has been read so far. */
uint64_t aligner_operations(const struct aligner *aligner, int side);
uint64_t aligner_launches(const struct aligner *aligner, int side);

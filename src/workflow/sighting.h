/* A sighting: a difference, a NaN or a fault, as one recording or one pair of them shows it. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/nan/nan.h"

enum sighting_kind {
    SIGHTED_NOTHING,
    SIGHTED_DIFFERENCE,
    SIGHTED_NAN,
    SIGHTED_FAULT,
};

/* Zero is empty. */
struct sighting {
    enum sighting_kind kind;
    struct tape *tapes[2]; /* the second only where two were compared */
    struct diff_result diff;
    struct nan_result nan;
    struct view fault_view;
    struct tape_op *fault;
    const struct finding *finding; /* of a difference: the one that the hunt follows */

    /* The suspect in each tape, where it has one. `side` says which a reproducer comes from. */
    const struct tape_op *ops[2];
    struct view *views[2];
    int side;
    struct launch_window windows[2]; /* the launches that may be to blame */
    const struct tape_op *with;      /* the other operation of a race, on `side`; or null */
    bool is_proven; /* something is wrong, even if the suspect is not certainly to blame */
    bool certain;
    bool overlapped; /* unordered operations stand in the way of certainty */

    enum diff_remedy remedy; /* what the diff asks for, even where it sighted nothing */
    bool runs_xla;
};

/* Each opens its tapes, and leaves SIGHTED_NOTHING if it finds nothing. Free it after a failure
 * too. */
bool sighting_of_fault(struct sighting *sighting, const char *tape, struct error *error);
bool sighting_of_nan(struct sighting *sighting, const char *tape,
                     const struct type_overrides *types, struct error *error);
bool sighting_of_difference(struct sighting *sighting, const char *a, const char *b,
                            const struct diff_options *options, struct error *error);
void sighting_free(struct sighting *sighting);

/* False for a difference that is followed because an earlier one does not reach the host. */
static inline bool sighting_is_first(const struct sighting *sighting)
{
    const struct finding *first = sighting->finding ? sighting->diff.decisive->first : NULL;
    return !first || first == sighting->finding;
}

/* The suspect's launch number, or 0 if it is no launch. */
static inline uint64_t sighting_launch(const struct sighting *sighting, int side)
{
    const struct tape_op *op = sighting->ops[side];
    return op && op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
}

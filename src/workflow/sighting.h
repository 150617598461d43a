/* What a hunt looks for, as one recording or one pair of them shows it. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/nan/nan.h"

enum quarry {
    QUARRY_NONE,
    QUARRY_DIFFERENCE,
    QUARRY_NAN,
    QUARRY_FAULT,
};

/* Zero is empty. */
struct sighting {
    enum quarry quarry;
    struct tape *tapes[2]; /* the second only where two were compared */
    struct diff_result diff;
    struct nan_result nan;
    struct view fault_view;
    struct tape_op *fault;

    /* The suspect in each tape, where it has one. `side` says which a reproducer comes from. */
    const struct tape_op *ops[2];
    struct view *views[2];
    int side;
    struct launch_window windows[2]; /* the launches that may be to blame */
    bool certain;
    bool overlapped; /* unordered operations stand in the way of certainty */
};

/* Each opens its tapes, and leaves QUARRY_NONE if it finds nothing. Free it after a failure too. */
bool sighting_of_fault(struct sighting *sighting, const char *tape, struct error *error);
bool sighting_of_nan(struct sighting *sighting, const char *tape,
                     const struct type_overrides *types, struct error *error);
bool sighting_of_difference(struct sighting *sighting, const char *a, const char *b,
                            const struct diff_options *options, struct error *error);
void sighting_free(struct sighting *sighting);

/* The suspect's launch number, or 0 if it is no launch. */
static inline uint64_t sighting_launch(const struct sighting *sighting, int side)
{
    const struct tape_op *op = sighting->ops[side];
    return op && op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
}

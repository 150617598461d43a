/*
 * What one result says of NaNs, for a ring to keep it or for its inputs to be caught. This has to
 * decide as the program runs, so it errs on the side of keeping; the NaN search has the last word.
 */
#pragma once

#include "capture/plan/op.h"

enum nan_sign {
    NAN_SIGN_NONE,
    NAN_SIGN_POSSIBLE,  /* a kernel's first such bits, in memory of no known type */
    NAN_SIGN_HANDED_ON, /* it wrote some, and was given some */
    NAN_SIGN_MADE,
};

static inline bool nans_are_watched(void)
{
    return recorder->options.keep_last || recorder->options.catches_nan;
}

/* Each as it gets its id. */
void nans_note_tensor(const struct tape_tensor *tensor);
void nans_note_context(const struct tape_context *context);

/* The surest sign that a planned launch can give. None where a loss scaler deals with NaNs. */
enum nan_sign nans_foresee(const struct capture_op *op);
/* Tells its reads which of their counts are NaNs, so that the device can judge as nans_judge will.
 */
void nans_plan_watch(struct capture_op *op);
/* The operation's values must have been collected. */
enum nan_sign nans_judge(const struct capture_op *op, const struct tape_scan *scans);
/* The same, before the result is written: tells the ring, and remembers it for later ones. */
void nans_note_result(const struct capture_op *op, const struct tape_scan *scans);

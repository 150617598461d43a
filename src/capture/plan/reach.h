/* Working out which memory an operation can have written, as ranges to scan. */
#pragma once

#include "capture/plan/bounds.h"

enum reach_mode {
    REACH_LEARNED,
    REACH_WHOLE_BUFFERS, /* for a snapshot */
};

/* Describes the work in op->tape, and plans its ranges and values. */
void reach_plan(struct capture_op *op, const struct capture_work *work, enum reach_mode mode,
                struct bounds_source source);
/* Adds offsets of one allocation, widened to chunks, if they can be read. */
void reach_add_range(struct capture_op *op, struct allocation *allocation, struct span offsets);

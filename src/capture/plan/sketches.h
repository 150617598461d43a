/* The sketches of a launch, with --sketch: which arrays get one, and which of those are kept. */
#pragma once

#include "capture/plan/op.h"

/* Each in turn, as it gets its id. */
void sketches_note_tensor(const struct tape_tensor *tensor);
/* Once its ranges are settled and its pointers have their tensors. */
void sketches_plan(struct capture_op *op);
/* True if it has what it needs, which may be nothing. */
bool sketches_reserve(struct capture_op *op);
/* Where there is no room for them and no waiting for it. False if they are not what lacks room. */
bool sketches_go_without(struct capture_op *op);
/* Before its scan, whose end then tells that they have arrived. Needs no lock. */
bool sketches_enqueue(const struct capture_op *op, struct error *error);
/* Writes those that tell anything new. The operation has its scans. */
void sketches_write(struct capture_op *op);
void sketches_release(struct capture_op *op);

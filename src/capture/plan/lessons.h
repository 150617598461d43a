/*
 * What each kernel has been seen to write through each of its pointers, so that later launches of
 * the same shape read less. A shortened read always goes a little past the known writes, to notice
 * when they grow; what it still misses, a sweep finds.
 */
#pragma once

#include "capture/plan/op.h"

/* The keys of a launch: its kernel and shape, and those with its scalar arguments. */
struct lesson_keys {
    uint64_t general, exact;
    bool in_graph;
};

struct lesson_keys lessons_keys(const struct capture_op *op, bool in_graph);
/*
 * Takes a claim on the whole buffer behind the pointer at `position`, and shortens it if enough has
 * been seen. A buffer that is `fresh` from its allocator is an output, and is read whole.
 */
void lessons_apply(struct claim *claim, struct lesson_keys keys, uint32_t position, bool fresh);
/* Whether to read only those of its module's variables that something has written before. */
bool lessons_skip_variables(const struct capture_kernel *kernel);
/* The most that it reads because a lesson has yet to be learned. */
uint64_t lessons_cost(const struct capture_op *op);
void lessons_learn(const struct capture_op *op, const struct tape_scan *scans);
/* A sweep found a write that no operation explains. */
void lessons_note_miss(struct capture_device *device);

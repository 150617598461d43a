/* Storing a launch that has already run. */
#pragma once

#include "capture/plan/op.h"

/* What a range held before the launch. */
struct caught_copy {
    struct scanner_range range;
    struct device_memory memory;
};

struct caught {
    struct capture_op *op;
    const struct caught_copy *copies; /* in the order of its ranges */
    size_t copy_count;
};

/*
 * Lists and stores the snapshots of all that it was given. Before it ran, memory was as its copy
 * has it, or else as it is now, with zeros for the outputs that were just handed out. May wait.
 */
bool caught_store(const struct caught *caught, struct error *error);

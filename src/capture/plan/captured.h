/*
 * What was known of work when a stream captured it. By the time that its graph runs, the
 * framework has taken most of its buffers back, and has left the operator that issued it.
 */
#pragma once

#include "capture/plan/context.h"
#include "capture/process/objects.h"

struct captured_buffer {
    struct span addresses;
    uint64_t number; /* of the live_buffer that it was */
    bool fresh;
};

struct captured_work {
    struct work_context context;
    uint32_t buffer_count;
    const struct captured_buffer *buffers;
    struct capture_collective collective; /* that a launch stands for, if it has a communicator */
};

/*
 * A copy to free(), or null if such work was never captured. Equal work may have been captured
 * many times: each call with the same `taken` gives the one before, from the latest on.
 */
struct captured_work *captured_find(const struct capture_work *work, struct map *taken);
/* False once old ones have been dropped to save memory. */
bool captured_has_all(void);
const struct captured_buffer *captured_find_buffer(const struct captured_work *work,
                                                   uint64_t address);

/* The bounded buffers of an operation: tensors, those of a graph's capture, and sub-buffers. */
#pragma once

#include "capture/plan/captured.h"
#include "capture/plan/op.h"

/* Reading less than this costs no more than the scan's launch, so such a buffer is read whole. */
#define BOUNDS_SMALL (512 * KIB)

/* Where an operation's bounds come from. */
struct bounds_source {
    bool in_graph;
    const struct captured_work *captured; /* of a graph's node, or null */
};

/* A framework's buffer around the address. Its addresses are empty if there is none. */
struct op_buffer bounds_find(struct bounds_source source, const struct allocation *allocation,
                             uint64_t address);
/* The sub-buffer that a launch's argument stands for, likewise. */
struct op_buffer bounds_find_sub_buffer(const struct capture_launch *launch,
                                        struct bytes parameters, uint64_t address);

static inline bool bounds_are_known(const struct op_buffer *buffer)
{
    return !span_is_empty(buffer->addresses);
}

/* Many arrays lie in it, so its bounds do not tell what a launch can write. */
static inline bool bounds_hold_scratch(const struct op_buffer *buffer)
{
    return buffer->live && buffer->live->is_scratch && span_size(buffer->addresses) >= BOUNDS_SMALL;
}

/* The operation's entry for these addresses, or null. */
struct op_buffer *bounds_listed(const struct capture_op *op, struct span addresses);
/* Lists it once, however many pointers lead to it. */
void bounds_list(struct capture_op *op, struct op_buffer buffer);
/* Once all are listed: adds a launch's values, and notes that its buffers have been used. */
void bounds_settle_launch(struct capture_op *op);

typedef void neighbour_visitor(void *context, const struct op_buffer *of, struct span neighbour);
/* Adds the values of small tensors that an overrun of a launch's buffers would land in. */
void bounds_add_neighbours(struct capture_op *op, neighbour_visitor *visit, void *context);

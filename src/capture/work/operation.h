/* The steps of one launch, copy or set, for direct calls and for graphs alike. */
#pragma once

#include "capture/plan/captured.h"
#include "capture/plan/op.h"

/* What is known of work beyond its description. */
struct operation_details {
    uint64_t launch;
    uint64_t sequence; /* of a collective */
    bool selected;
    bool reads_everything;
    struct work_context context;
    struct capture_rerun rerun;
    const struct captured_work *captured; /* of a graph's node, or null */
};

/* Numbers a launch or a collective, and looks up what the user asked of it. */
void operation_number(struct operation_details *details, const struct capture_device *device,
                      const struct capture_work *work);
/* Whether the host must wait around this work, which it cannot do inside a running graph. */
bool operation_needs_host(const struct capture_work *work, struct operation_details details);
/* An operation that is planned and not yet issued, or null. */
struct capture_op *operation_plan(struct capture_stream *stream, const struct capture_work *work,
                                  struct operation_details details, bool in_graph);

/* All that comes before the real call, with both locks held. `node` is from 1, or 0. May wait. */
struct capture_op *operation_begin(struct capture_stream *stream, const struct capture_work *work,
                                   struct operation_details details, uint32_t graph, uint32_t node);
/* All that comes after it, with the stream's lock alone. */
void operation_end(struct capture_op *op, enum capture_outcome outcome);

/* One execution of a graph, and the ways to run it without a twin. */
#pragma once

#include "capture/graphs/graph_state.h"
#include "capture/work/operation.h"

struct execution {
    struct capture_graph *graph;
    struct capture_stream *stream;
    struct operation_details *details; /* for each node */
    struct graph_part *part;           /* the one at hand, which the rest describes */
    struct capture_op **by_node;
    struct capture_op **ops;
    size_t op_count;
    struct error error;
};

/* Its error is the reason. */
void execution_note_gap(struct execution *execution);
/* Unobserved, and without the lock. */
bool execution_run_nodes(struct execution *execution, uint32_t first, uint32_t count);
/* These two give whether any node has run. */
bool execution_give_up_at(struct execution *execution, uint32_t node);
/* Node by node, where the host must step in between them. May wait. */
bool execution_run_stepwise(struct execution *execution, uint32_t first);

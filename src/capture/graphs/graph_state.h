/* A graph as the recorder keeps it. */
#pragma once

#include "capture/graph.h"
#include "capture/graphs/graph_tables.h"
#include "capture/plan/captured.h"

struct graph_node {
    struct capture_work work;
    struct buffer parameters, details; /* what `work` points to */
    struct captured_work *captured;    /* null if no stream captured it */
    struct buffer tensors;             /* then: its context_tensors in this execution */
    bool changed;                      /* since the twin was told */
    bool scanned_early;                /* in the twin */
    uint32_t latest_dependency;        /* the nearest recorded node before it, from 1 */
};

/* Consecutive nodes that run as one twin. */
struct graph_part {
    uint32_t first, end;
    void *twin;
    bool is_outdated;
    uint64_t executions;
    struct graph_table table;
};

#define GRAPH_MAX_PARTS 8

struct capture_graph {
    pthread_mutex_t lock; /* taken before a stream's */
    struct capture_device *device;
    const struct capture_graph_api *api;
    void *owner;
    uint32_t id;
    struct graph_node *nodes;
    uint32_t node_count;
    bool broken; /* memory ran out while a node was copied */

    /* A row of bits for each node; null for a chain, and for a graph too large to run as a twin. */
    uint64_t *ancestors;

    struct graph_part parts[GRAPH_MAX_PARTS];
    uint32_t part_count;
    struct precedent last_use;
    uint64_t executions;

    /* Where it is recorded as one launch. */
    struct capture_kernel *kernel;
    struct buffer addresses;
};

#define GRAPH_MAX_TWIN_NODES 8192

static inline bool graph_node_is_recorded(const struct graph_node *node)
{
    return node->work.type != TAPE_OP_GAP;
}

static inline uint64_t *graph_ancestors_of(const struct capture_graph *graph, uint32_t node)
{
    return graph->ancestors + node * divide_up(graph->node_count, 64);
}

/*
 * Graphs. The program keeps its own executable graph, which answers its queries and takes its
 * updates. What runs is a twin that the back end builds on request, with a scan after each node.
 */
#pragma once

#include "base/spans.h"
#include "capture/capture.h"

struct capture_graph;

/* Child graphs are flattened. Nodes come in an order in which each follows all that it depends on.
 */
struct capture_node {
    struct capture_work work;
    const uint32_t *dependencies;
    uint32_t dependency_count;
};

/* A launch of kerntape_scan_stored. Whatever depended on the node depends on this instead. */
struct capture_node_scan {
    uint64_t job;      /* its one parameter */
    uint32_t blocks;   /* 0: this node has no scan */
    bool may_overlap;  /* the device can, and no other node runs beside this one */
    bool starts_early; /* it is small enough to wait on the device while its node runs */
};

struct capture_graph_api {
    /*
     * An executable graph of `count` nodes from `first` on, as they are now, without dependencies
     * on nodes outside them. `scans` has an entry for each of them, or is null.
     */
    void *(*build)(void *owner, uint32_t first, uint32_t count,
                   const struct capture_node_scan *scans, struct error *);
    /* Gives an executable the present parameters of one of its nodes. If false, it is rebuilt. */
    bool (*update)(void *owner, void *executable, uint32_t node);
    bool (*launch)(void *owner, void *executable, void *queue, struct error *);
    /* It may still be running. */
    void (*destroy)(void *owner, void *executable);
};

/* Copies the nodes. Null if the process is not recording. */
struct capture_graph *capture_graph_add(struct capture_device *device,
                                        const struct capture_graph_api *api, void *owner,
                                        const struct capture_node *nodes, uint32_t count);
/* After the program has changed a node. A disabled node has the type GAP. */
void capture_graph_update(struct capture_graph *graph, uint32_t node,
                          const struct capture_work *work);
/* Runs and records one execution. If false, nothing ran: launch the program's own graph. */
bool capture_graph_launch(struct capture_graph *graph, struct capture_stream *stream);
/*
 * For a graph that must run as the program made it: one launch, whose parameters are the addresses
 * that its nodes have. `own_memory` lives only while it runs. If false, says what the graph has.
 */
bool capture_graph_as_launch(struct capture_graph *graph, const struct spans *own_memory,
                             struct capture_work *work, struct error *obstacle);
void capture_graph_remove(struct capture_graph *graph);

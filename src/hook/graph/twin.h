/*
 * Graphs, as CUDA and HIP share them. When the program instantiates a graph, its nodes are copied
 * here, with child graphs flattened. Later changes to the executable graph are copied too, and the
 * recorder's twins are built from the copy. Executables, graphs and nodes are the runtime's
 * handles.
 */
#pragma once

#include "capture/graph.h"

/* One node. What it points to is copied. */
struct twin_node {
    struct capture_work work; /* of type GAP if it touches no memory */
    /* The runtime's own description, equal for equal nodes. Without one, the node is empty. */
    struct bytes native;
    struct bytes settings; /* more of the same, which only a new twin can take */
    /* Set in copies, whose parameters are packed: a pointer to each, if the program gave those. */
    void **arguments;
    void *child;
    const void *recorded_event, *awaited_event;

    /* No twin can have these. */
    void *const *bodies; /* of a conditional node; they are read at once, and not kept */
    uint32_t body_count;
    struct span allocates;
    uint64_t frees;
    const char *obstacle_to_twin; /* as a copy of memory that only such a node may explain */
};

struct twin_slot;

enum twin_overlap {
    TWIN_KERNEL_AFTER_SCAN,  /* it starts once the scan has read memory */
    TWIN_SCAN_BESIDE_KERNEL, /* it starts once all of the kernel has, and waits for that to end */
};

/* `owner` is the pointer given to twin_add. Dependencies are never repeated. */
struct twin_api {
    /* Each gives the count when `nodes` is null, and else takes it. */
    bool (*list_nodes)(void *owner, void *graph, void **nodes, size_t *count);
    bool (*list_dependencies)(void *owner, void *node, void **nodes, size_t *count);
    /* Hands the node to twin_fill. If false, the error says what the graph has that a twin cannot.
     */
    bool (*describe)(void *owner, void *node, struct twin_slot *slot, struct error *);

    void *(*create)(void *owner, struct error *);
    void *(*add_node)(void *owner, void *graph, void *const *dependencies, size_t count,
                      const struct twin_node *node, struct error *);
    void *(*add_scan)(void *owner, void *graph, void *dependency,
                      const struct capture_node_scan *scan, struct error *);
    /* Only where the device has `early_scan_blocks`. The later node was added with no dependency.
     */
    bool (*overlap)(void *owner, void *graph, void *earlier, void *later, enum twin_overlap,
                    struct error *);
    void *(*instantiate)(void *owner, void *graph, uint64_t flags, struct error *);
    bool (*set_node)(void *owner, void *executable, void *handle, const struct twin_node *node);
    bool (*launch)(void *owner, void *executable, void *queue, struct error *);
    /* The executable may be null, or still running. */
    void (*destroy)(void *owner, void *graph, void *executable);
};

bool twin_fill(struct twin_slot *slot, const struct twin_node *node, struct error *error);

/* Call each of these after the runtime has agreed. The flags go to `instantiate`. */
void twin_add(const struct twin_api *api, void *owner, struct capture_device *device,
              const void *executable, void *graph, uint64_t flags);
/* From now on the executable runs untouched, as a gap: "a graph with <reason> ran unobserved". */
void twin_give_up(const void *executable, const char *reason);
void twin_update(const void *executable, void *graph);
void *twin_owner_of(const void *executable);
/* The node as it is now, or null. */
const struct twin_node *twin_node_of(const void *executable, const void *handle);
/* With a `child`, takes that graph's parameters. */
void twin_update_node(const void *executable, const void *handle, const struct twin_node *node);
void twin_enable_node(const void *executable, const void *handle, bool enabled);
void twin_remove(const void *executable);
/* Before the device is removed. */
void twin_remove_all(struct capture_device *device);

/* If it can have no twin: launch the program's own as this work, then call twin_ran_untouched. */
bool twin_describe_whole(const void *executable, struct capture_device *device,
                         struct capture_stream *stream, struct capture_work *work);
/* Otherwise, runs and records one execution. If false, launch the program's own, then call the
 * next. */
bool twin_launch(const void *executable, struct capture_device *device,
                 struct capture_stream *stream);
void twin_ran_untouched(const void *executable, struct capture_device *device,
                        struct capture_stream *stream);

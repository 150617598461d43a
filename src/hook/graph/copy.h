/* The flat copy of a program's graph. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "hook/graph/twin.h"

struct twin_slot {
    struct twin_node node;
    void *storage;
    const void *handle;
    ARRAY(uint32_t) dependencies;
    /* A child graph's nodes are those from here up to its own slot, which is empty and ends it. */
    uint32_t first_inside;
    bool disabled;
};

struct graph_copy {
    struct twin_slot *items; /* each after all that it depends on */
    size_t count, capacity;
};

bool graph_copy_read(struct graph_copy *copy, const struct twin_api *api, void *owner, void *graph,
                     struct error *error);
/* Whether it has nodes that no twin can have. */
bool graph_copy_runs_whole(const struct graph_copy *copy);
void graph_copy_free(struct graph_copy *copy);
/* Whether `part` has the nodes and edges of the copy's slots from `first` up to `end`. */
bool graph_copy_matches(const struct graph_copy *copy, uint32_t first, uint32_t end,
                        const struct graph_copy *part);
/* Swaps the two nodes if they differ, and says whether they did. */
bool twin_slot_take(struct twin_slot *slot, struct twin_slot *from);

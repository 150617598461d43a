/* CUDA's side of a graph's twin. Its owner is a cuda_context. */
#pragma once

#include "hook/common/launch.h"
#include "hook/cuda/contexts.h"
#include "hook/graph/twin.h"

extern const struct twin_api cuda_twin_api;

/* A node, and what it points to. */
struct cuda_node {
    struct twin_node node;
    struct {
        CUgraphNodeParams parameters;
        CUstreamBatchMemOpParams operations[256];
    } native;
    struct tape_attribute attributes[LAUNCH_MOST_ATTRIBUTES];
};

/* `settings` are a kernel node's CUlaunchAttributes. If false, the error is as twin_api says. */
bool cuda_node_describe(struct cuda_node *node, struct cuda_context *context,
                        const CUgraphNodeParams *parameters, struct bytes settings,
                        struct error *error);
/* After a node is added. No call gives a conditional node's graphs later. */
void cuda_node_note_bodies(CUgraphNode node, const CUgraphNodeParams *parameters);

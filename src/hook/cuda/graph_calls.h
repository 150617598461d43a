/*
 * Graph calls that came with CUDA 12.2 and 12.3. Drivers 525 and 535 lack some, and have one call
 * for each type of node in their place.
 */
#pragma once

#include "hook/cuda/contexts.h"

CUresult cuda_graph_add_node(const struct cuda_context *context, CUgraphNode *node, CUgraph graph,
                             const CUgraphNode *dependencies, size_t count,
                             CUgraphNodeParams *parameters);
CUresult cuda_graph_set_node(const struct cuda_context *context, CUgraphExec executable,
                             CUgraphNode node, CUgraphNodeParams *parameters);
CUresult cuda_graph_list_dependencies(const struct cuda_context *context, CUgraphNode node,
                                      CUgraphNode *nodes, size_t *count);

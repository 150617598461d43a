#include "hook/cuda/graph_calls.h"

/* Each struct in CUgraphNodeParams begins as the one that its own call takes. */
#define CALL(function, ...)                                                                        \
    ({                                                                                             \
        function##_fn *real = HOOK_REAL(context->runtime, function);                               \
        real ? real(__VA_ARGS__) : CUDA_ERROR_NOT_SUPPORTED;                                       \
    })

CUresult cuda_graph_add_node(const struct cuda_context *context, CUgraphNode *node, CUgraph graph,
                             const CUgraphNode *dependencies, size_t count,
                             CUgraphNodeParams *parameters)
{
#define ADD(function, ...) CALL(function, node, graph, dependencies, count, ##__VA_ARGS__)
    if (HOOK_REAL(context->runtime, cuGraphAddNode))
        return ADD(cuGraphAddNode, parameters);
    switch (parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return ADD(cuGraphAddKernelNode_v2, (void *)&parameters->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return ADD(cuGraphAddMemcpyNode, &parameters->memcpy.copyParams, context->handle);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return ADD(cuGraphAddMemsetNode, (void *)&parameters->memset, context->handle);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return ADD(cuGraphAddBatchMemOpNode, (void *)&parameters->memOp);
    case CU_GRAPH_NODE_TYPE_HOST:
        return ADD(cuGraphAddHostNode, (void *)&parameters->host);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return ADD(cuGraphAddEventRecordNode, parameters->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return ADD(cuGraphAddEventWaitNode, parameters->eventWait.event);
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return ADD(cuGraphAddEmptyNode);
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

CUresult cuda_graph_set_node(const struct cuda_context *context, CUgraphExec executable,
                             CUgraphNode node, CUgraphNodeParams *parameters)
{
#define SET(function, ...) CALL(function, executable, node, __VA_ARGS__)
    if (HOOK_REAL(context->runtime, cuGraphExecNodeSetParams))
        return SET(cuGraphExecNodeSetParams, parameters);
    /* After a failure the twin is built again, so the commonest update is enough. */
    return parameters->type == CU_GRAPH_NODE_TYPE_KERNEL
               ? SET(cuGraphExecKernelNodeSetParams_v2, (void *)&parameters->kernel)
               : CUDA_ERROR_NOT_SUPPORTED;
}

/* A newer driver will not list an edge that lets a kernel start early without its kind. */
CUresult cuda_graph_list_dependencies(const struct cuda_context *context, CUgraphNode node,
                                      CUgraphNode *nodes, size_t *count)
{
    if (!HOOK_REAL(context->runtime, cuGraphNodeGetDependencies_v2))
        return CALL(cuGraphNodeGetDependencies, node, nodes, count);
    CUgraphEdgeData *kinds = nodes ? calloc(*count, sizeof *kinds) : NULL;
    CUresult result = CALL(cuGraphNodeGetDependencies_v2, node, nodes, kinds, count);
    free(kinds);
    return result;
}

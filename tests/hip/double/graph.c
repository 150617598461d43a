#include "hip/double/double.h"

#define NODE(handle) ((struct double_node *)(handle))
#define GRAPH(handle) ((struct double_graph *)(handle))

SIMPLE(hipGraphCreate, (hipGraph_t * graph, UNUSED unsigned flags),
       (*graph = (hipGraph_t)double_graph_create(), 0))
SIMPLE(hipGraphDestroy, (hipGraph_t graph), (double_graph_destroy(GRAPH(graph)), 0))
SIMPLE(hipGraphClone, (hipGraph_t * clone, hipGraph_t graph),
       (*clone = (hipGraph_t)double_graph_clone(GRAPH(graph), DOUBLE_GRAPH), 0))
SIMPLE(hipGraphNodeFindInClone, (hipGraphNode_t * found, hipGraphNode_t node, hipGraph_t clone),
       (*found = (hipGraphNode_t)double_graph_find(GRAPH(clone), NODE(node)))
           ? hipSuccess
           : hipErrorInvalidValue)
SIMPLE(hipGraphInstantiate,
       (hipGraphExec_t * executable, hipGraph_t graph, UNUSED hipGraphNode_t *failed,
        UNUSED char *log, UNUSED size_t size),
       (*executable = (hipGraphExec_t)double_graph_clone(GRAPH(graph), DOUBLE_EXECUTABLE), 0))
SIMPLE(hipGraphExecDestroy, (hipGraphExec_t executable),
       (double_graph_destroy(GRAPH(executable)), 0))
SIMPLE(hipGraphLaunch, (hipGraphExec_t executable, hipStream_t stream),
       double_graph_launch(GRAPH(executable), stream_of(stream)))
SIMPLE(hipGraphExecUpdate,
       (hipGraphExec_t executable, hipGraph_t graph, UNUSED hipGraphNode_t *failed,
        UNUSED hipGraphExecUpdateResult *result),
       double_graph_update(GRAPH(executable), GRAPH(graph)))

static int list(struct double_node *const *items, size_t total, hipGraphNode_t *nodes,
                size_t *count)
{
    for (size_t i = 0; nodes && i < MIN(total, *count); i++)
        nodes[i] = (hipGraphNode_t)items[i];
    *count = total;
    return hipSuccess;
}

SIMPLE(hipGraphGetNodes, (hipGraph_t graph, hipGraphNode_t *nodes, size_t *count),
       list(GRAPH(graph)->nodes.items, GRAPH(graph)->nodes.count, nodes, count))
SIMPLE(hipGraphNodeGetDependencies, (hipGraphNode_t node, hipGraphNode_t *nodes, size_t *count),
       list(NODE(node)->dependencies.items, NODE(node)->dependencies.count, nodes, count))

API(hipGraphNodeGetType)(hipGraphNode_t node, hipGraphNodeType *type)
{
    static const hipGraphNodeType types[] = {
        [DOUBLE_WORK_EMPTY] = hipGraphNodeTypeEmpty,
        [DOUBLE_WORK_LAUNCH] = hipGraphNodeTypeKernel,
        [DOUBLE_WORK_COPY] = hipGraphNodeTypeMemcpy,
        [DOUBLE_WORK_SET] = hipGraphNodeTypeMemset,
        [DOUBLE_WORK_HOST] = hipGraphNodeTypeHost,
        [DOUBLE_WORK_FREE] = hipGraphNodeTypeMemFree,
        [DOUBLE_WORK_CHILD] = hipGraphNodeTypeGraph,
        [DOUBLE_WORK_ALLOCATE] = hipGraphNodeTypeMemAlloc,
    };
    const struct double_work *work = &NODE(node)->work;
    *type = types[work->type] + (DOUBLE_ROCM < 7);
    if (DOUBLE_ROCM < 7 && work->type == DOUBLE_WORK_COPY && work->value)
        *type = (hipGraphNodeType)hipGraphNodeTypeMemcpy1D_v5;
    return answer(hipSuccess);
}

API(hipGraphKernelNodeGetParams)(hipGraphNode_t node, hipKernelNodeParams *launch)
{
    const struct double_work *work = &NODE(node)->work;
    *launch = (hipKernelNodeParams){.func = work->function,
                                    .kernelParams = work->arguments,
                                    .sharedMemBytes = work->shape.shared_bytes};
    memcpy(&launch->gridDim, work->shape.grid, sizeof(dim3));
    memcpy(&launch->blockDim, work->shape.block, sizeof(dim3));
    return answer(hipSuccess);
}

#if DOUBLE_ROCM >= 7
API(hipGraphMemAllocNodeGetParams)(hipGraphNode_t node, hipMemAllocNodeParams *memory)
{
    const struct double_work *work = &NODE(node)->work;
    *memory = (hipMemAllocNodeParams){.bytesize = work->width,
                                      .dptr = (void *)(uintptr_t)work->to.address};
    return answer(hipSuccess);
}

API(hipGraphMemFreeNodeGetParams)(hipGraphNode_t node, void *pointer)
{
    memcpy(pointer, &NODE(node)->work.to.address, sizeof(void *));
    return answer(hipSuccess);
}
#endif

static hipPitchedPtr box_of(struct double_place place)
{
    return (hipPitchedPtr){(void *)(uintptr_t)place.address, place.row_pitch, place.row_pitch,
                           place.slice_pitch / place.row_pitch};
}

API(hipGraphMemcpyNodeGetParams)(hipGraphNode_t node, hipMemcpy3DParms *copy)
{
    const struct double_work *work = &NODE(node)->work;
    *copy = (hipMemcpy3DParms){0};
    if (!work->value)
        *copy = (hipMemcpy3DParms){.srcPtr = box_of(work->from),
                                   .dstPtr = box_of(work->to),
                                   .extent = {work->width, work->height, work->depth},
                                   .kind = hipMemcpyDefault};
    return answer(hipSuccess);
}

API(hipGraphMemsetNodeGetParams)(hipGraphNode_t node, hipMemsetParams *set)
{
    const struct double_work *work = &NODE(node)->work;
    *set = (hipMemsetParams){(void *)(uintptr_t)work->to.address,
                             work->value_size,
                             work->height,
                             work->to.row_pitch,
                             (unsigned)work->value,
                             work->width / work->value_size};
    return answer(hipSuccess);
}

SIMPLE(hipGraphHostNodeGetParams, (hipGraphNode_t node, hipHostNodeParams *host),
       (*host = (hipHostNodeParams){NODE(node)->work.host_function, NODE(node)->work.host_data}, 0))
SIMPLE(hipGraphChildGraphNodeGetGraph, (hipGraphNode_t node, hipGraph_t *child),
       (*child = (hipGraph_t)NODE(node)->work.child, 0))

static int add(hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after, size_t count,
               struct double_work work)
{
    return double_graph_add(GRAPH(graph), (void *)after, count, &work, (void *)node);
}

static int update(hipGraphExec_t executable, hipGraphNode_t node, struct double_work work)
{
    struct double_node *own = double_graph_find(GRAPH(executable), NODE(node));
    return own ? double_node_set(own, &work) : hipErrorInvalidValue;
}

#define NEW_NODE hipGraphNode_t *node, hipGraph_t graph, const hipGraphNode_t *after, size_t count
#define ADD(name, work, ...)                                                                       \
    SIMPLE(name, (NEW_NODE, ##__VA_ARGS__), add(node, graph, after, count, work))
#define UPDATE(name, work, ...)                                                                    \
    SIMPLE(name, (hipGraphExec_t executable, hipGraphNode_t node, __VA_ARGS__),                    \
           update(executable, node, work))
#define LINEAR void *to, const void *from, size_t size, UNUSED hipMemcpyKind kind

ADD(hipGraphAddEmptyNode, (struct double_work){0})
ADD(hipGraphAddKernelNode, launch_of(launch), const hipKernelNodeParams *launch)
ADD(hipGraphAddMemcpyNode, box_copy(copy), const hipMemcpy3DParms *copy)
ADD(hipGraphAddMemcpyNode1D, linear_copy(to, from, size), LINEAR)
ADD(hipGraphAddMemsetNode, rows_set(set), const hipMemsetParams *set)
ADD(hipGraphAddChildGraphNode, ((struct double_work){DOUBLE_WORK_CHILD, .child = GRAPH(child)}),
    hipGraph_t child)
ADD(hipGraphAddHostNode,
    ((struct double_work){DOUBLE_WORK_HOST, .host_function = host->fn,
                          .host_data = host->userData}),
    const hipHostNodeParams *host)
UPDATE(hipGraphExecKernelNodeSetParams, launch_of(launch), const hipKernelNodeParams *launch)
UPDATE(hipGraphExecMemcpyNodeSetParams1D, linear_copy(to, from, size), LINEAR)

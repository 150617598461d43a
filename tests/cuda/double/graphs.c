/* Building, reading and updating graphs. */
#include "cuda/double/double.h"

#define GRAPH(handle) ((struct double_graph *)(handle))
#define NODE(handle) ((struct double_node *)(handle))

static int describe(const CUgraphNodeParams *given, struct double_work *work)
{
    const CUDA_MEMSET_NODE_PARAMS_v2 *set = &given->memset;
    switch (given->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return describe_launch((const CUDA_KERNEL_NODE_PARAMS *)&given->kernel, work);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return describe_copy(&given->memcpy.copyParams, work);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return GIVE(work, rows_set(set->dst, set->pitch, set->value, set->elementSize, set->width,
                                   set->height));
    case CU_GRAPH_NODE_TYPE_HOST:
        return GIVE(work, ((struct double_work){DOUBLE_WORK_HOST, .host_function = given->host.fn,
                                                .host_data = given->host.userData}));
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return GIVE(work,
                    ((struct double_work){DOUBLE_WORK_CHILD, .child = GRAPH(given->graph.graph)}));
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        *work = (struct double_work){
            given->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? DOUBLE_WORK_WAIT : DOUBLE_WORK_RECORD,
            .event = (struct double_event *)given->eventRecord.event};
        return CUDA_SUCCESS;
    case CU_GRAPH_NODE_TYPE_EMPTY:
        return GIVE(work, (struct double_work){.type = DOUBLE_WORK_EMPTY});
    default:
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

API(cuGraphAddNode)
(CUgraphNode *node, CUgraph graph, const CUgraphNode *dependencies, size_t count,
 CUgraphNodeParams *given)
{
    struct double_work work;
    return describe(given, &work)
               ?: double_graph_add(GRAPH(graph), (struct double_node *const *)dependencies, count,
                                   &work, (struct double_node **)node);
}

SIMPLE(cuGraphAddNode_v2,
       (CUgraphNode * node, CUgraph graph, const CUgraphNode *dependencies,
        UNUSED const CUgraphEdgeData *kinds, size_t count, CUgraphNodeParams *given),
       cuGraphAddNode(node, graph, dependencies, count, given))

/* The calls from before CUDA 12.2, one for each type. */
#define ADDER(name, node_type, member, value, ...)                                                 \
    API(name)                                                                                      \
    (CUgraphNode * node, CUgraph graph, const CUgraphNode *dependencies, size_t count,             \
     __VA_ARGS__)                                                                                  \
    {                                                                                              \
        CUgraphNodeParams whole = {.type = CU_GRAPH_NODE_TYPE_##node_type};                        \
        memcpy(&whole.member, value, sizeof *(value));                                             \
        return cuGraphAddNode(node, graph, dependencies, count, &whole);                           \
    }

ADDER(cuGraphAddKernelNode_v2, KERNEL, kernel, given, const CUDA_KERNEL_NODE_PARAMS *given)
ADDER(cuGraphAddMemcpyNode, MEMCPY, memcpy.copyParams, given, const CUDA_MEMCPY3D *given,
      UNUSED CUcontext context)
ADDER(cuGraphAddMemsetNode, MEMSET, memset, given, const CUDA_MEMSET_NODE_PARAMS *given,
      UNUSED CUcontext context)
SIMPLE(cuGraphAddEmptyNode,
       (CUgraphNode * node, CUgraph graph, const CUgraphNode *dependencies, size_t count),
       cuGraphAddNode(node, graph, dependencies, count,
                      &(CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY}))

/* An edge that lets a kernel start early is kept as an ordinary one. */
API(cuGraphAddDependencies_v2)
(UNUSED CUgraph graph, const CUgraphNode *from, const CUgraphNode *to,
 UNUSED const CUgraphEdgeData *kinds, size_t count)
{
    for (size_t i = 0; i < count; i++)
        array_push(&NODE(to[i])->dependencies, NODE(from[i]));
    return CUDA_SUCCESS;
}

SIMPLE(cuGraphCreate, (CUgraph * graph, UNUSED unsigned flags),
       GIVE(graph, (CUgraph)double_graph_create()))
SIMPLE(cuGraphDestroy, (CUgraph graph), (double_graph_destroy(GRAPH(graph)), CUDA_SUCCESS))
SIMPLE(cuGraphExecDestroy, (CUgraphExec executable), cuGraphDestroy((CUgraph)executable))
SIMPLE(cuGraphInstantiateWithFlags,
       (CUgraphExec * executable, CUgraph graph, UNUSED unsigned long long flags),
       GIVE(executable, (CUgraphExec)double_graph_clone(GRAPH(graph), DOUBLE_EXECUTABLE)))

static CUresult list(struct double_node *const *items, size_t total, CUgraphNode *nodes,
                     size_t *count)
{
    *count = nodes ? MIN(*count, total) : total;
    for (size_t i = 0; nodes && i < *count; i++)
        nodes[i] = (CUgraphNode)items[i];
    return CUDA_SUCCESS;
}

static const CUgraphNodeType node_types[] = {
    [DOUBLE_WORK_EMPTY] = CU_GRAPH_NODE_TYPE_EMPTY,
    [DOUBLE_WORK_LAUNCH] = CU_GRAPH_NODE_TYPE_KERNEL,
    [DOUBLE_WORK_COPY] = CU_GRAPH_NODE_TYPE_MEMCPY,
    [DOUBLE_WORK_SET] = CU_GRAPH_NODE_TYPE_MEMSET,
    [DOUBLE_WORK_HOST] = CU_GRAPH_NODE_TYPE_HOST,
    [DOUBLE_WORK_WAIT_VALUE] = CU_GRAPH_NODE_TYPE_BATCH_MEM_OP,
    [DOUBLE_WORK_FREE] = CU_GRAPH_NODE_TYPE_MEM_FREE,
    [DOUBLE_WORK_ALLOCATE] = CU_GRAPH_NODE_TYPE_MEM_ALLOC,
    [DOUBLE_WORK_RECORD] = CU_GRAPH_NODE_TYPE_EVENT_RECORD,
    [DOUBLE_WORK_WAIT] = CU_GRAPH_NODE_TYPE_WAIT_EVENT,
    [DOUBLE_WORK_CHILD] = CU_GRAPH_NODE_TYPE_GRAPH,
};

SIMPLE(cuGraphGetNodes, (CUgraph graph, CUgraphNode *nodes, size_t *count),
       list(GRAPH(graph)->nodes.items, GRAPH(graph)->nodes.count, nodes, count))
SIMPLE(cuGraphNodeGetDependencies_v2,
       (CUgraphNode node, CUgraphNode *nodes, UNUSED CUgraphEdgeData *kinds, size_t *count),
       list(NODE(node)->dependencies.items, NODE(node)->dependencies.count, nodes, count))
SIMPLE(cuGraphNodeGetDependencies, (CUgraphNode node, CUgraphNode *nodes, size_t *count),
       cuGraphNodeGetDependencies_v2(node, nodes, NULL, count))
SIMPLE(cuGraphNodeGetType, (CUgraphNode node, CUgraphNodeType *type),
       GIVE(type, node_types[NODE(node)->work.type]))

/* Defines a function that gives a value, made from the node's `work`. */
#define GETTER(name, output_type, ...)                                                             \
    API(name)(CUgraphNode node, __typeof__(output_type) *output)                                   \
    {                                                                                              \
        const struct double_work *work = &NODE(node)->work;                                        \
        return GIVE(output, ((output_type){__VA_ARGS__}));                                         \
    }

GETTER(cuGraphKernelNodeGetParams_v2, CUDA_KERNEL_NODE_PARAMS, work->function, work->shape.grid[0],
       work->shape.grid[1], work->shape.grid[2], work->shape.block[0], work->shape.block[1],
       work->shape.block[2], work->shape.shared_bytes, .kernelParams = work->arguments)
GETTER(cuGraphMemcpyNodeGetParams, CUDA_MEMCPY3D, .srcMemoryType = CU_MEMORYTYPE_UNIFIED,
       .srcDevice = work->from.address, .srcPitch = work->from.row_pitch,
       .srcHeight = work->from.slice_pitch / MAX(work->from.row_pitch, 1),
       .dstMemoryType = CU_MEMORYTYPE_UNIFIED, .dstDevice = work->to.address,
       .dstPitch = work->to.row_pitch,
       .dstHeight = work->to.slice_pitch / MAX(work->to.row_pitch, 1), .WidthInBytes = work->width,
       .Height = work->height, .Depth = work->depth)
GETTER(cuGraphMemsetNodeGetParams, CUDA_MEMSET_NODE_PARAMS, work->to.address, work->to.row_pitch,
       (unsigned)work->value, work->value_size, work->width / work->value_size, work->height)
GETTER(cuGraphHostNodeGetParams, CUDA_HOST_NODE_PARAMS, work->host_function, work->host_data)
GETTER(cuGraphChildGraphNodeGetGraph, CUgraph, (CUgraph)work->child)
GETTER(cuGraphMemAllocNodeGetParams, CUDA_MEM_ALLOC_NODE_PARAMS, .bytesize = work->width,
       .dptr = work->to.address)
GETTER(cuGraphMemFreeNodeGetParams, CUdeviceptr, work->to.address)
GETTER(cuGraphEventRecordNodeGetEvent, CUevent, (CUevent)work->event)
GETTER(cuGraphEventWaitNodeGetEvent, CUevent, (CUevent)work->event)

API(cuGraphKernelNodeGetAttribute)
(CUgraphNode node, CUkernelNodeAttrID id, CUkernelNodeAttrValue *value)
{
    const struct double_shape *shape = &NODE(node)->work.shape;
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(&value->clusterDim, shape->cluster, sizeof shape->cluster);
    else if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        value->cooperative = (int)shape->cooperative;
    else if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE)
        value->clusterSchedulingPolicyPreference = CU_CLUSTER_SCHEDULING_POLICY_SPREAD;
    else
        return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

SIMPLE(cuGraphKernelNodeSetAttribute,
       (CUgraphNode node, CUkernelNodeAttrID id, const CUkernelNodeAttrValue *value),
       !apply_attribute(&NODE(node)->work.shape, id, value))

API(cuGraphExecNodeSetParams)
(CUgraphExec executable, CUgraphNode original, CUgraphNodeParams *given)
{
    struct double_node *node = double_graph_find(GRAPH(executable), NODE(original));
    struct double_work work;
    if (!node || describe(given, &work) || work.type != node->work.type)
        return CUDA_ERROR_INVALID_VALUE;
    if (work.type == DOUBLE_WORK_CHILD)
        return double_graph_update(node->work.child, work.child);
    memcpy(work.shape.cluster, node->work.shape.cluster, sizeof work.shape.cluster);
    work.shape.cooperative = node->work.shape.cooperative;
    return double_node_set(node, &work);
}

API(cuGraphExecKernelNodeSetParams_v2)
(CUgraphExec executable, CUgraphNode node, const CUDA_KERNEL_NODE_PARAMS *launch)
{
    CUgraphNodeParams given = {.type = CU_GRAPH_NODE_TYPE_KERNEL};
    memcpy(&given.kernel, launch, sizeof *launch);
    return cuGraphExecNodeSetParams(executable, node, &given);
}

SIMPLE(cuGraphExecChildGraphNodeSetParams,
       (CUgraphExec executable, CUgraphNode node, CUgraph child),
       cuGraphExecNodeSetParams(executable, node,
                                &(CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH,
                                                     .graph.graph = child}))
SIMPLE(cuGraphExecUpdate_v2,
       (CUgraphExec executable, CUgraph graph, UNUSED CUgraphExecUpdateResultInfo *outcome),
       double_graph_update(GRAPH(executable), GRAPH(graph)))

API(cuGraphNodeSetEnabled)(CUgraphExec executable, CUgraphNode original, unsigned enabled)
{
    struct double_node *node = double_graph_find(GRAPH(executable), NODE(original));
    if (node)
        node->disabled = !enabled;
    return node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

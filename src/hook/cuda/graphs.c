/* Instantiating, updating and launching the program's graphs. */
#include "hook/cuda/graph_nodes.h"
#include "hook/cuda/streams.h"

static void instantiate(struct hook_call *call, CUgraphExec *executable, CUgraph graph,
                        uint64_t flags)
{
    struct cuda_context *context = hook_forward(call) ? NULL : cuda_current_context(call);
    if (!context || !context->device)
        return;
    twin_add(&cuda_twin_api, context, context->capture, *executable, graph, flags);
    if (flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH) {
        twin_give_up(*executable, "the right to be launched from the device");
        capture_gap(NULL, "a graph that the device may launch is not followed");
    }
}

HOOK_PROBE(cuGraphInstantiate)
{
    instantiate(call, args->phGraphExec, args->hGraph, 0);
}
HOOK_SAME_PROBE(cuGraphInstantiate_v2, cuGraphInstantiate);

HOOK_PROBE(cuGraphInstantiateWithFlags)
{
    instantiate(call, args->phGraphExec, args->hGraph, args->flags);
}

HOOK_PROBE(cuGraphInstantiateWithParams)
{
    instantiate(call, args->phGraphExec, args->hGraph,
                args->instantiateParams ? args->instantiateParams->flags : 0);
}

HOOK_PROBE(cuGraphExecDestroy)
{
    twin_remove(args->hGraphExec);
    hook_forward(call);
}

HOOK_PROBE(cuGraphLaunch)
{
    struct cuda_stream *stream = cuda_running_stream(call, args->hStream);
    struct capture_device *device = stream ? stream->context->capture : NULL;
    struct capture_work whole;
    if (stream && twin_describe_whole(args->hGraph, device, stream->capture, &whole)) {
        cuda_perform(call, (struct cuda_target){stream->context, stream}, &whole);
    } else if (stream && twin_launch(args->hGraph, device, stream->capture)) {
        hook_answer(call, CUDA_SUCCESS);
        return;
    } else {
        hook_forward(call);
    }
    if (stream && !call->status)
        twin_ran_untouched(args->hGraph, device, stream->capture);
}

HOOK_PROBE(cuGraphExecUpdate_v2)
{
    if (!hook_forward(call))
        twin_update(args->hGraphExec, args->hGraph);
}
HOOK_SAME_PROBE(cuGraphExecUpdate, cuGraphExecUpdate_v2);

HOOK_PROBE(cuGraphNodeSetEnabled)
{
    if (!hook_forward(call))
        twin_enable_node(args->hGraphExec, args->hNode, args->isEnabled);
}

/* What the program says of a node now has the bounds and the context of this moment. */
static void note_node(const struct cuda_context *context, const struct cuda_node *node)
{
    if (node->node.work.type != TAPE_OP_GAP)
        capture_note_captured(context->capture, &node->node.work);
}

static void note_parameters(const struct hook_call *call, const CUgraphNodeParams *parameters)
{
    struct cuda_context *context = cuda_known_context(call, NULL);
    struct cuda_node node;
    if (context && cuda_node_describe(&node, context, parameters, bytes_of(NULL, 0), NULL))
        note_node(context, &node);
}

/* A kernel node keeps its attributes. */
static void update_node(CUgraphExec executable, CUgraphNode handle,
                        const CUgraphNodeParams *parameters)
{
    const struct twin_node *before = twin_node_of(executable, handle);
    struct cuda_node node;
    struct error error;
    if (!before)
        return;
    struct cuda_context *context = twin_owner_of(executable);
    if (!cuda_node_describe(&node, context, parameters, before->settings, &error)) {
        twin_give_up(executable, error.message);
        return;
    }
    note_node(context, &node);
    twin_update_node(executable, handle, &node.node);
}

#define ADD_PROBE(function)                                                                        \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        if (hook_forward(call))                                                                    \
            return;                                                                                \
        cuda_node_note_bodies(*args->phGraphNode, args->nodeParams);                               \
        note_parameters(call, args->nodeParams);                                                   \
    }

ADD_PROBE(cuGraphAddNode)
ADD_PROBE(cuGraphAddNode_v2)

HOOK_PROBE(cuGraphNodeSetParams)
{
    if (!hook_forward(call))
        note_parameters(call, args->nodeParams);
}

HOOK_PROBE(cuGraphExecNodeSetParams)
{
    if (!hook_forward(call))
        update_node(args->hGraphExec, args->hNode, args->nodeParams);
}

/* Defines the probe of a call whose `source` is the beginning of a member of CUgraphNodeParams. */
#define NODE_PROBE(function, node_type, member, source, action)                                    \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        if (hook_forward(call))                                                                    \
            return;                                                                                \
        CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_##node_type};                   \
        _Static_assert(sizeof parameters.member >= sizeof(source), #function);                     \
        memcpy(&parameters.member, &(source), sizeof(source));                                     \
        action;                                                                                    \
    }

#define NOTE_PROBE(...) NODE_PROBE(__VA_ARGS__, note_parameters(call, &parameters))
#define UPDATE_PROBE(...)                                                                          \
    NODE_PROBE(__VA_ARGS__, update_node(args->hGraphExec, args->hNode, &parameters))

NOTE_PROBE(cuGraphAddKernelNode, KERNEL, kernel, *args->nodeParams)
NOTE_PROBE(cuGraphAddKernelNode_v2, KERNEL, kernel, *args->nodeParams)
NOTE_PROBE(cuGraphKernelNodeSetParams, KERNEL, kernel, *args->nodeParams)
NOTE_PROBE(cuGraphKernelNodeSetParams_v2, KERNEL, kernel, *args->nodeParams)
NOTE_PROBE(cuGraphAddMemcpyNode, MEMCPY, memcpy.copyParams, *args->copyParams)
NOTE_PROBE(cuGraphAddMemsetNode, MEMSET, memset, *args->memsetParams)

UPDATE_PROBE(cuGraphExecKernelNodeSetParams, KERNEL, kernel, *args->nodeParams)
UPDATE_PROBE(cuGraphExecKernelNodeSetParams_v2, KERNEL, kernel, *args->nodeParams)
UPDATE_PROBE(cuGraphExecMemcpyNodeSetParams, MEMCPY, memcpy.copyParams, *args->copyParams)
UPDATE_PROBE(cuGraphExecMemsetNodeSetParams, MEMSET, memset, *args->memsetParams)
UPDATE_PROBE(cuGraphExecHostNodeSetParams, HOST, host, *args->nodeParams)
UPDATE_PROBE(cuGraphExecBatchMemOpNodeSetParams, BATCH_MEM_OP, memOp, *args->nodeParams)
UPDATE_PROBE(cuGraphExecChildGraphNodeSetParams, GRAPH, graph.graph, args->childGraph)
UPDATE_PROBE(cuGraphExecEventRecordNodeSetEvent, EVENT_RECORD, eventRecord.event, args->event)
UPDATE_PROBE(cuGraphExecEventWaitNodeSetEvent, WAIT_EVENT, eventWait.event, args->event)

#include "hook/hip/graphs.h"

#include "hook/hip/modules.h"

#define CURRENT_CONTEXT hip_context_of(call, HIP_CURRENT_DEVICE)

/* Graphs */

#define LINEAR(to, from) hip_linear_parameters(to, from, args->count, args->kind)
#define SYMBOL hip_symbol_address(CURRENT_CONTEXT, args->symbol, args->offset)

static void update_copy(const void *executable, const void *handle, hipMemcpy3DParms copy,
                        bool linear)
{
    struct hip_node native;
    struct twin_node node = hip_copy_node(&native, &copy, linear);
    if (copy.srcPtr.ptr && copy.dstPtr.ptr)
        twin_update_node(executable, handle, &node);
    else
        twin_give_up(executable, "a copy to or from an array");
}

/* One kind of plain copy: adding its node, changing it, and changing it in an executable. */
#define LINEAR_COPY_PROBES(kind, copy)                                                             \
    HOOK_PROBE(hipGraphAddMemcpyNode##kind)                                                        \
    {                                                                                              \
        if (hook_forward(call) == hipSuccess)                                                      \
            hip_note_set(*args->pGraphNode, &(struct hip_note){.linear_copy = (copy)});            \
    }                                                                                              \
    HOOK_PROBE(hipGraphMemcpyNodeSetParams##kind)                                                  \
    {                                                                                              \
        if (hook_forward(call) == hipSuccess)                                                      \
            hip_note_set(args->node, &(struct hip_note){.linear_copy = (copy)});                   \
    }                                                                                              \
    HOOK_PROBE(hipGraphExecMemcpyNodeSetParams##kind)                                              \
    {                                                                                              \
        if (hook_forward(call) == hipSuccess)                                                      \
            update_copy(args->hGraphExec, args->node, copy, true);                                 \
    }

LINEAR_COPY_PROBES(1D, LINEAR(args->dst, args->src))
LINEAR_COPY_PROBES(ToSymbol, LINEAR(SYMBOL, args->src))
LINEAR_COPY_PROBES(FromSymbol, LINEAR(args->dst, SYMBOL))

/* The runtime can describe what these leave. */
HOOK_PROBE(hipGraphDestroyNode)
{
    if (hook_forward(call) == hipSuccess)
        hip_note_set(args->node, NULL);
}
HOOK_SAME_PROBE(hipGraphMemcpyNodeSetParams, hipGraphDestroyNode);
HOOK_SAME_PROBE(hipGraphNodeSetParams, hipGraphDestroyNode);

HOOK_PROBE(hipGraphAddMemcpyNode)
{
    if (hook_forward(call) == hipSuccess)
        hip_note_set(*args->pGraphNode, NULL);
}
HOOK_SAME_PROBE(hipGraphAddNode, hipGraphAddMemcpyNode);
HOOK_SAME_PROBE(hipDrvGraphAddMemcpyNode, hipGraphAddMemcpyNode);

/* What the program says of a kernel now has the bounds and the context of this moment. */
static void note_kernel(struct hook_call *call, const hipKernelNodeParams *kernel)
{
    struct hip_context *context = CURRENT_CONTEXT;
    struct capture_device *device = capture_device_find(context);
    if (!device || context->runtime->is_chipstar)
        return;
    struct hip_node native;
    struct twin_node node = hip_kernel_node(&native, context, kernel, false);
    if (node.work.type == TAPE_OP_LAUNCH && node.work.launch.kernel)
        capture_note_captured(device, &node.work);
}

HOOK_PROBE(hipGraphAddKernelNode)
{
    if (hook_forward(call) == hipSuccess)
        note_kernel(call, args->pNodeParams);
}

HOOK_PROBE(hipGraphKernelNodeSetParams)
{
    if (hook_forward(call) == hipSuccess)
        note_kernel(call, args->pNodeParams);
}

HOOK_PROBE(hipGraphClone)
{
    if (hook_forward(call) == hipSuccess)
        hip_notes_pass_on(CURRENT_CONTEXT, args->originalGraph, *args->pGraphClone);
}

HOOK_PROBE(hipGraphAddChildGraphNode)
{
    struct hip_context *context = CURRENT_CONTEXT;
    if (hook_forward(call) != hipSuccess || !context)
        return;
    HIP_VISIT(context->runtime, HIP_CURRENT_DEVICE);
    hipGraph_t clone;
    if (HIP_TRY(context->runtime, NULL, hipGraphChildGraphNodeGetGraph, *args->pGraphNode, &clone))
        hip_notes_pass_on(context, args->childGraph, clone);
}

HOOK_PROBE(hipGraphDestroy)
{
    hip_notes_pass_on(CURRENT_CONTEXT, args->graph, NULL);
    hook_forward(call);
}

/* Executables */

static void instantiate(struct hook_call *call, const hipGraphExec_t *executable, hipGraph_t graph)
{
    struct hip_context *context = CURRENT_CONTEXT;
    struct capture_device *device = hip_context_device(context);
    if (hook_forward(call) == hipSuccess && device && !context->runtime->is_chipstar)
        twin_add(&hip_twin_api, context, device, *executable, graph, 0);
}

HOOK_PROBE(hipGraphInstantiateWithFlags)
{
    instantiate(call, args->pGraphExec, args->graph);
}
HOOK_SAME_PROBE(hipGraphInstantiate, hipGraphInstantiateWithFlags);
HOOK_SAME_PROBE(hipGraphInstantiateWithParams, hipGraphInstantiateWithFlags);

HOOK_PROBE(hipGraphExecDestroy)
{
    twin_remove(args->graphExec);
    hook_forward(call);
}

HOOK_PROBE(hipGraphLaunch)
{
    struct hip_target target = hip_target_of(call, args->stream);
    struct capture_work whole;
    if (target.context && target.context->runtime->is_chipstar) {
        /* It cannot list a graph's nodes, and prints to stdout whenever one is instantiated. */
        hip_submit_gap(call, args->stream, "a graph on chipStar");
    } else if (target.stream &&
               twin_describe_whole(args->graphExec, target.device, target.stream, &whole)) {
        if (hip_submit(call, &target, &whole))
            twin_ran_untouched(args->graphExec, target.device, target.stream);
    } else if (target.context && target.stream &&
               twin_launch(args->graphExec, target.device, target.stream)) {
        /* A real call would clear the last error, on the versions where any does. */
        int ordinal;
        hook_answer(call, target.context->runtime->hipGetDevice(&ordinal));
    } else if (hook_forward(call) == hipSuccess && !target.captured) {
        twin_ran_untouched(args->graphExec, target.device, target.stream);
    }
}

HOOK_PROBE(hipGraphExecUpdate)
{
    if (hook_forward(call) == hipSuccess)
        twin_update(args->hGraphExec, args->hGraph);
}

static void update_kernel(struct hook_call *call, const void *executable, const void *handle,
                          const hipKernelNodeParams *kernel)
{
    const struct twin_node *old = twin_node_of(executable, handle);
    if (!old)
        return;
    note_kernel(call, kernel);
    struct hip_node native;
    struct twin_node node =
        hip_kernel_node(&native, CURRENT_CONTEXT, kernel,
                        old->work.type == TAPE_OP_LAUNCH && old->work.launch.shape.cooperative);
    twin_update_node(executable, handle, &node);
}

static void update_node(struct hook_call *call, const void *executable, const void *handle,
                        const hipGraphNodeParams *given)
{
    struct hip_node native;
    struct twin_node node = {.work.type = TAPE_OP_GAP};
    switch (given->type) {
    case hipGraphNodeTypeKernel:
        update_kernel(call, executable, handle, &given->kernel);
        return;
    case hipGraphNodeTypeMemcpy:
        update_copy(executable, handle, given->memcpy.copyParams, false);
        return;
    case hipGraphNodeTypeMemset:
        node = hip_set_node(&native, &given->memset);
        break;
    case hipGraphNodeTypeHost:
        node = hip_host_node(&native, &given->host);
        break;
    case hipGraphNodeTypeEventRecord:
    case hipGraphNodeTypeWaitEvent:
        node = hip_event_node(&native, given->type, given->eventRecord.event);
        break;
    case hipGraphNodeTypeGraph:
        node.child = given->graph.graph;
        break;
    default:
        twin_give_up(executable, "an update of an unknown kind");
        return;
    }
    twin_update_node(executable, handle, &node);
}

HOOK_PROBE(hipGraphExecNodeSetParams)
{
    if (hook_forward(call) == hipSuccess)
        update_node(call, args->graphExec, args->node, args->nodeParams);
}

#define UPDATE_PROBE(function, node, kind, ...)                                                    \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        if (hook_forward(call) == hipSuccess)                                                      \
            update_node(call, args->hGraphExec, args->node,                                        \
                        &(hipGraphNodeParams){.type = hipGraphNodeType##kind, __VA_ARGS__});       \
    }

UPDATE_PROBE(hipGraphExecKernelNodeSetParams, node, Kernel, .kernel = *args->pNodeParams)
UPDATE_PROBE(hipGraphExecMemcpyNodeSetParams, node, Memcpy, .memcpy.copyParams = *args->pNodeParams)
UPDATE_PROBE(hipGraphExecMemsetNodeSetParams, node, Memset, .memset = *args->pNodeParams)
UPDATE_PROBE(hipGraphExecHostNodeSetParams, node, Host, .host = *args->pNodeParams)
UPDATE_PROBE(hipGraphExecChildGraphNodeSetParams, node, Graph, .graph = {args->childGraph})
UPDATE_PROBE(hipGraphExecEventRecordNodeSetEvent, hNode, EventRecord, .eventRecord = {args->event})
UPDATE_PROBE(hipGraphExecEventWaitNodeSetEvent, hNode, WaitEvent, .eventRecord = {args->event})

HOOK_PROBE(hipDrvGraphExecMemcpyNodeSetParams)
{
    if (hook_forward(call) == hipSuccess)
        twin_give_up(args->hGraphExec, "an update in the driver API's form");
}
HOOK_SAME_PROBE(hipDrvGraphExecMemsetNodeSetParams, hipDrvGraphExecMemcpyNodeSetParams);

HOOK_PROBE(hipGraphNodeSetEnabled)
{
    if (hook_forward(call) == hipSuccess)
        twin_enable_node(args->hGraphExec, args->hNode, args->isEnabled);
}

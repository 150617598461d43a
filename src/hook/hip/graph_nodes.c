/* Reads the nodes of the program's graphs, and builds twins from them. */
#include "hook/common/launch.h"
#include "hook/hip/graphs.h"
#include "hook/hip/launches.h"
#include "hook/hip/transfers.h"

/* Declares `context` and `runtime` from a twin_api's owner, and visits them. */
#define ENTER(owner)                                                                               \
    struct hip_context *context = (owner);                                                         \
    const struct hip_runtime *runtime = context->runtime;                                          \
    HIP_VISIT(runtime, context->ordinal)

static struct twin_node start_node(struct hip_node *native, hipGraphNodeType type)
{
    memset(native, 0, sizeof *native);
    native->type = type;
    return (struct twin_node){.work.type = TAPE_OP_GAP, .native = bytes_of(native, sizeof *native)};
}

struct twin_node hip_kernel_node(struct hip_node *native, struct hip_context *context,
                                 const hipKernelNodeParams *kernel, bool cooperative)
{
    struct twin_node node = start_node(native, hipGraphNodeTypeKernel);
    native->kernel.func = kernel->func;
    native->kernel.gridDim = kernel->gridDim;
    native->kernel.blockDim = kernel->blockDim;
    native->kernel.sharedMemBytes = kernel->sharedMemBytes;
    struct tape_shape shape = hip_shape(kernel->gridDim, kernel->blockDim, kernel->sharedMemBytes);
    shape.cooperative = cooperative;
    node.work =
        hip_describe_launch(context, kernel->func, shape, kernel->kernelParams, kernel->extra);
    return node;
}

hipMemcpy3DParms hip_linear_parameters(const void *to, const void *from, size_t size,
                                       hipMemcpyKind kind)
{
    return (hipMemcpy3DParms){.srcPtr = {(void *)from, size, size, 1},
                              .dstPtr = {(void *)to, size, size, 1},
                              .extent = {size, 1, 1},
                              .kind = kind};
}

struct twin_node hip_copy_node(struct hip_node *native, const hipMemcpy3DParms *copy, bool linear)
{
    struct twin_node node = start_node(native, hipGraphNodeTypeMemcpy);
    static const bool kinds[] = {false, true};
    memcpy(&native->copy, copy, offsetof(hipMemcpy3DParms, kind) + sizeof copy->kind);
    native->linear = linear;
    node.settings = bytes_of(&kinds[linear], sizeof *kinds);
    node.work = hip_describe_copy(copy);
    return node;
}

struct twin_node hip_set_node(struct hip_node *native, const hipMemsetParams *set)
{
    struct twin_node node = start_node(native, hipGraphNodeTypeMemset);
    native->set.dst = set->dst;
    native->set.elementSize = set->elementSize;
    native->set.value = set->value;
    native->set.pitch = set->pitch;
    native->set.width = set->width;
    native->set.height = set->height;
    node.work = hip_describe_set(&native->set);
    return node;
}

struct twin_node hip_host_node(struct hip_node *native, const hipHostNodeParams *host)
{
    struct twin_node node = start_node(native, hipGraphNodeTypeHost);
    native->host = *host;
    return node;
}

struct twin_node hip_event_node(struct hip_node *native, hipGraphNodeType type, hipEvent_t event)
{
    struct twin_node node = start_node(native, type);
    native->event = event;
    *(type == hipGraphNodeTypeEventRecord ? &node.recorded_event : &node.awaited_event) = event;
    return node;
}

bool hip_node_type(const struct hip_runtime *runtime, hipGraphNode_t node, hipGraphNodeType *type)
{
    if (!HIP_TRY(runtime, NULL, hipGraphNodeGetType, node, type))
        return false;
    /* The old numbers start from 1, and end with copies that only a note can describe. */
    if (hip_runtime_version(runtime) < HIP_ROCM_5_3)
        *type =
            (int)*type >= hipGraphNodeTypeMemcpy1D_v5 ? hipGraphNodeTypeMemcpyToSymbol : *type - 1;
    return true;
}

static bool list_nodes(void *owner, void *graph, void **nodes, size_t *count)
{
    ENTER(owner);
    return HIP_TRY(runtime, NULL, hipGraphGetNodes, graph, (hipGraphNode_t *)nodes, count);
}

static bool list_dependencies(void *owner, void *node, void **nodes, size_t *count)
{
    ENTER(owner);
    return HIP_TRY(runtime, NULL, hipGraphNodeGetDependencies, node, (hipGraphNode_t *)nodes,
                   count);
}

static bool is_cooperative(const struct hip_runtime *runtime, hipGraphNode_t node)
{
    union {
        hipLaunchAttributeValue value;
        char newest[64];
    } attribute = {.newest = {0}};
    return HIP_TRY(runtime, NULL, hipGraphKernelNodeGetAttribute, node,
                   hipLaunchAttributeCooperative, &attribute.value) &&
           attribute.value.cooperative;
}

static bool read_node(struct hip_context *context, hipGraphNode_t handle, hipGraphNodeType type,
                      struct hip_node *native, struct twin_node *node)
{
    const struct hip_runtime *runtime = context->runtime;
    struct hip_node given = {0};
    hipMemAllocNodeParams memory = {0};
    *node = (struct twin_node){.work.type = TAPE_OP_GAP};
    switch (type) {
    case hipGraphNodeTypeKernel:
        if (!HIP_TRY(runtime, NULL, hipGraphKernelNodeGetParams, handle, &given.kernel))
            return false;
        *node = hip_kernel_node(native, context, &given.kernel, is_cooperative(runtime, handle));
        return true;
    case hipGraphNodeTypeMemcpy:
        HIP_TRY(runtime, NULL, hipGraphMemcpyNodeGetParams, handle, &given.copy);
        *node = hip_copy_node(native, &given.copy, false);
        return given.copy.srcPtr.ptr && given.copy.dstPtr.ptr && given.copy.extent.width;
    case hipGraphNodeTypeMemset:
        HIP_TRY(runtime, NULL, hipGraphMemsetNodeGetParams, handle, &given.set);
        *node = hip_set_node(native, &given.set);
        return given.set.dst;
    case hipGraphNodeTypeHost:
        HIP_TRY(runtime, NULL, hipGraphHostNodeGetParams, handle, &given.host);
        *node = hip_host_node(native, &given.host);
        return given.host.fn;
    case hipGraphNodeTypeEventRecord:
        HIP_TRY(runtime, NULL, hipGraphEventRecordNodeGetEvent, handle, &given.event);
        *node = hip_event_node(native, type, given.event);
        return given.event;
    case hipGraphNodeTypeWaitEvent:
        HIP_TRY(runtime, NULL, hipGraphEventWaitNodeGetEvent, handle, &given.event);
        *node = hip_event_node(native, type, given.event);
        return given.event;
    case hipGraphNodeTypeGraph:
        return HIP_TRY(runtime, NULL, hipGraphChildGraphNodeGetGraph, handle,
                       (hipGraph_t *)&node->child);
    case hipGraphNodeTypeMemAlloc:
        HIP_TRY(runtime, NULL, hipGraphMemAllocNodeGetParams, handle, &memory);
        node->allocates =
            (struct span){(uintptr_t)memory.dptr, (uintptr_t)memory.dptr + memory.bytesize};
        return memory.dptr;
    case hipGraphNodeTypeMemFree:
        HIP_TRY(runtime, NULL, hipGraphMemFreeNodeGetParams, handle, &node->frees);
        return node->frees;
    default:
        return type == hipGraphNodeTypeEmpty;
    }
}

static bool describe(void *owner, void *handle, struct twin_slot *slot, struct error *error)
{
    ENTER(owner);
    const struct hip_note *note = hip_note_find(handle);
    hipGraphNodeType type;
    struct hip_node native;
    struct twin_node node;
    if (!hip_node_type(runtime, handle, &type))
        return error_set(error, "a node of unknown type");
    bool copies = type == hipGraphNodeTypeMemcpy || type == hipGraphNodeTypeMemcpyToSymbol ||
                  type == hipGraphNodeTypeMemcpyFromSymbol;
    if (note && note->obstacle)
        return error_set(error, "%s", note->obstacle);
    if (note && copies)
        node = hip_copy_node(&native, &note->linear_copy, true);
    else if (!read_node(context, handle, type, &native, &node))
        return error_set(error, "a node that cannot be copied (type %d)", type);
    return twin_fill(slot, &node, error);
}

static void *create(void *owner, struct error *error)
{
    ENTER(owner);
    hipGraph_t graph;
    return HIP_TRY(runtime, error, hipGraphCreate, &graph, 0) ? graph : NULL;
}

static struct hip_node native_of(const struct twin_node *node, struct launch_extra *extra)
{
    struct hip_node native = {.type = hipGraphNodeTypeEmpty};
    if (node->native.size)
        memcpy(&native, node->native.data, sizeof native);
    if (native.type != hipGraphNodeTypeKernel)
        return native;
    native.kernel.kernelParams = node->arguments;
    if (!node->arguments && node->work.launch.packed.size)
        native.kernel.extra =
            launch_pack_extra(extra, node->work.launch.packed, HIP_LAUNCH_PARAM_END);
    return native;
}

#define LINEAR_COPY(copy) (copy).dstPtr.ptr, (copy).srcPtr.ptr, (copy).extent.width, (copy).kind
#define ADD(function, ...)                                                                         \
    (HIP_TRY(runtime, error, function, &added, graph, (const hipGraphNode_t *)dependencies, count, \
             ##__VA_ARGS__)                                                                        \
         ? added                                                                                   \
         : NULL)

static void *add_node(void *owner, void *graph, void *const *dependencies, size_t count,
                      const struct twin_node *node, struct error *error)
{
    ENTER(owner);
    struct launch_extra extra;
    struct hip_node native = native_of(node, &extra);
    hipGraphNode_t added;
    switch (native.type) {
    case hipGraphNodeTypeKernel:
        if (!ADD(hipGraphAddKernelNode, &native.kernel))
            return NULL;
        return !node->work.launch.shape.cooperative ||
                       HIP_TRY(runtime, error, hipGraphKernelNodeSetAttribute, added,
                               hipLaunchAttributeCooperative,
                               &(hipLaunchAttributeValue){.cooperative = 1})
                   ? added
                   : NULL;
    case hipGraphNodeTypeMemcpy:
        return native.linear ? ADD(hipGraphAddMemcpyNode1D, LINEAR_COPY(native.copy))
                             : ADD(hipGraphAddMemcpyNode, &native.copy);
    case hipGraphNodeTypeMemset:
        return ADD(hipGraphAddMemsetNode, &native.set);
    case hipGraphNodeTypeHost:
        return ADD(hipGraphAddHostNode, &native.host);
    case hipGraphNodeTypeEventRecord:
        return ADD(hipGraphAddEventRecordNode, native.event);
    case hipGraphNodeTypeWaitEvent:
        return ADD(hipGraphAddEventWaitNode, native.event);
    default:
        return ADD(hipGraphAddEmptyNode);
    }
}

static void *add_scan(void *owner, void *graph, void *dependency,
                      const struct capture_node_scan *scan, struct error *error)
{
    ENTER(owner);
    const struct hip_device *device = hip_device_of(hip_context_device(context));
    void *arguments[] = {(void *)&scan->job}, *dependencies[] = {dependency};
    const size_t count = 1;
    hipGraphNode_t added;
    hipKernelNodeParams kernel = {.func = device->scan_entries[SCAN_ENTRY_STORED],
                                  .gridDim = {scan->blocks, 1, 1},
                                  .blockDim = {device->scan_threads, 1, 1},
                                  .kernelParams = arguments};
    return ADD(hipGraphAddKernelNode, &kernel);
}

/* The flags concern memory nodes and priorities, which twins do not have. */
static void *instantiate(void *owner, void *graph, __attribute__((unused)) uint64_t flags,
                         struct error *error)
{
    ENTER(owner);
    hipGraphExec_t executable;
    return HIP_TRY(runtime, error, hipGraphInstantiate, &executable, graph, NULL, NULL, 0)
               ? executable
               : NULL;
}

#define SET(function, ...) HIP_TRY(runtime, NULL, function, executable, handle, __VA_ARGS__)

/* Other nodes seldom change, and get a new twin when they do. */
static bool set_node(void *owner, void *executable, void *handle, const struct twin_node *node)
{
    ENTER(owner);
    struct launch_extra extra;
    struct hip_node native = native_of(node, &extra);
    switch (native.type) {
    case hipGraphNodeTypeKernel:
        return SET(hipGraphExecKernelNodeSetParams, &native.kernel);
    case hipGraphNodeTypeMemcpy:
        return native.linear ? SET(hipGraphExecMemcpyNodeSetParams1D, LINEAR_COPY(native.copy))
                             : SET(hipGraphExecMemcpyNodeSetParams, &native.copy);
    case hipGraphNodeTypeMemset:
        return SET(hipGraphExecMemsetNodeSetParams, &native.set);
    default:
        return false;
    }
}

static bool launch(void *owner, void *executable, void *queue, struct error *error)
{
    ENTER(owner);
    return HIP_TRY(runtime, error, hipGraphLaunch, executable, queue);
}

static void destroy(void *owner, void *graph, void *executable)
{
    ENTER(owner);
    if (executable)
        HIP_TRY(runtime, NULL, hipGraphExecDestroy, executable);
    HIP_TRY(runtime, NULL, hipGraphDestroy, graph);
}

const struct twin_api hip_twin_api = {
    .list_nodes = list_nodes,
    .list_dependencies = list_dependencies,
    .describe = describe,
    .create = create,
    .add_node = add_node,
    .add_scan = add_scan,
    .instantiate = instantiate,
    .set_node = set_node,
    .launch = launch,
    .destroy = destroy,
};

#include "hook/cuda/graph_nodes.h"

#include "device/cuda/queue.h"
#include "hook/common/registry.h"
#include "hook/cuda/graph_calls.h"
#include "hook/cuda/launches.h"
#include "hook/cuda/transfers.h"

static const CUlaunchAttributeID node_attributes[] = {
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW,
    CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE,
    CU_LAUNCH_ATTRIBUTE_PRIORITY,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN_MAP,
    CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_CLUSTER_DIMENSION,
    CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE,
    CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
    CU_LAUNCH_ATTRIBUTE_NVLINK_UTIL_CENTRIC_SCHEDULING,
};

static bool describe_kernel(struct cuda_node *node, struct cuda_context *context,
                            const CUDA_KERNEL_NODE_PARAMS_v3 *given, struct error *error)
{
    struct hook_call call = {.runtime = context->runtime};
    struct cuda_launch launch = {given->func ? (void *)given->func : given->kern,
                                 LAUNCH_SHAPE_OF(given),
                                 given->kernelParams,
                                 given->extra,
                                 (const CUlaunchAttribute *)node->node.settings.data,
                                 (unsigned)(node->node.settings.size / sizeof(CUlaunchAttribute))};
    if (given->ctx && cuda_known_context(&call, given->ctx) != context)
        return error_set(error, "kernels in several contexts");
    for (unsigned i = 0; i < launch.attribute_count; i++)
        if (launch.attributes[i].id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
            return error_set(error, "a node that the device may update");
    CUDA_KERNEL_NODE_PARAMS_v3 *kept = &node->native.parameters.kernel;
    memcpy(kept, given, offsetof(CUDA_KERNEL_NODE_PARAMS_v3, sharedMemBytes));
    kept->sharedMemBytes = given->sharedMemBytes;
    kept->kern = given->func ? NULL : given->kern;
    kept->ctx = given->func ? NULL : given->ctx;
    return cuda_describe_launch(&call, context, &launch, node->attributes, &node->node.work) ||
           error_set(error, "an unknown kernel");
}

static bool describe_operations(struct cuda_node *node, const struct cuda_context *context,
                                const CUDA_BATCH_MEM_OP_NODE_PARAMS_v2 *given, struct error *error)
{
    if (given->count > COUNT_OF(node->native.operations))
        return error_set(error, "a very long batch of memory operations");
    node->native.parameters.memOp = (CUDA_BATCH_MEM_OP_NODE_PARAMS_v2){
        given->ctx ?: context->handle, given->count, NULL, given->flags};
    node->node.native.size += given->count * sizeof *given->paramArray;
    for (unsigned i = 0; i < given->count; i++) {
        struct capture_work work;
        node->native.operations[i] = given->paramArray[i];
        cuda_describe_memory_operation(&node->native.operations[i], &work);
        if (work.type == TAPE_OP_GAP)
            continue;
        if (node->node.work.type != TAPE_OP_GAP)
            return error_set(error, "several writes in one batch of memory operations");
        node->node.work = work;
    }
    return true;
}

bool cuda_node_describe(struct cuda_node *node, struct cuda_context *context,
                        const CUgraphNodeParams *given, struct bytes settings, struct error *error)
{
    CUgraphNodeParams *kept = memset(&node->native.parameters, 0, sizeof *kept);
    kept->type = given->type;
    node->node = (struct twin_node){
        .work.type = TAPE_OP_GAP, .native = bytes_of(kept, sizeof *kept), .settings = settings};
    const char *obstacle;
    switch (given->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return describe_kernel(node, context, &given->kernel, error);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        kept->memcpy.copyCtx = context->handle;
        kept->memcpy.copyParams = given->memcpy.copyParams;
        obstacle = cuda_describe_copy(context->driver, &kept->memcpy.copyParams, &node->node.work);
        node->node.obstacle_to_twin = obstacle;
        return node->node.work.type == TAPE_OP_COPY || error_set(error, "%s", obstacle);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        kept->memset = given->memset;
        kept->memset.ctx = context->handle;
        cuda_describe_set((const CUDA_MEMSET_NODE_PARAMS *)&kept->memset, &node->node.work);
        return true;
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return describe_operations(node, context, &given->memOp, error);
    case CU_GRAPH_NODE_TYPE_HOST:
        kept->host = given->host;
        return true;
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        node->node.recorded_event = kept->eventRecord.event = given->eventRecord.event;
        return true;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        node->node.awaited_event = kept->eventWait.event = given->eventWait.event;
        return true;
    case CU_GRAPH_NODE_TYPE_GRAPH:
        node->node.child = given->graph.graph;
        node->node.native.size = 0;
        return true;
    case CU_GRAPH_NODE_TYPE_EMPTY:
        node->node.native.size = 0;
        return true;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        node->node.allocates =
            (struct span){given->alloc.dptr, given->alloc.dptr + given->alloc.bytesize};
        return true;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        node->node.frees = given->free.dptr;
        return true;
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        node->node.bodies = (void *const *)given->conditional.phGraph_out;
        node->node.body_count = given->conditional.size;
        return node->node.body_count || error_set(error, "a conditional node of unknown contents");
    default:
        return error_set(error, "a node of type %d", given->type);
    }
}

static struct registry conditionals;

void cuda_node_note_bodies(CUgraphNode node, const CUgraphNodeParams *parameters)
{
    free(registry_remove(&conditionals, node));
    CUDA_CONDITIONAL_NODE_PARAMS *kept =
        parameters->type == CU_GRAPH_NODE_TYPE_CONDITIONAL ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return;
    *kept = parameters->conditional; /* its list of graphs lasts as long as the node */
    if (!registry_put(&conditionals, node, kept))
        free(kept);
}

/* Each newer struct in CUgraphNodeParams begins as the older one that these calls fill. */
static CUresult get_parameters(const struct cuda_driver *driver, CUgraphNode node,
                               CUgraphNodeParams *parameters)
{
    const CUDA_CONDITIONAL_NODE_PARAMS *conditional;
    CUresult result = driver->cuGraphNodeGetType(node, &parameters->type);
    switch (result ? CU_GRAPH_NODE_TYPE_EMPTY : parameters->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return driver->cuGraphKernelNodeGetParams_v2(node, (void *)&parameters->kernel);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return driver->cuGraphMemcpyNodeGetParams(node, &parameters->memcpy.copyParams);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return driver->cuGraphMemsetNodeGetParams(node, (void *)&parameters->memset);
    case CU_GRAPH_NODE_TYPE_BATCH_MEM_OP:
        return driver->cuGraphBatchMemOpNodeGetParams(node, (void *)&parameters->memOp);
    case CU_GRAPH_NODE_TYPE_HOST:
        return driver->cuGraphHostNodeGetParams(node, (void *)&parameters->host);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return driver->cuGraphEventRecordNodeGetEvent(node, &parameters->eventRecord.event);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return driver->cuGraphEventWaitNodeGetEvent(node, &parameters->eventWait.event);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return driver->cuGraphChildGraphNodeGetGraph(node, &parameters->graph.graph);
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        return driver->cuGraphMemAllocNodeGetParams(node, (void *)&parameters->alloc);
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return driver->cuGraphMemFreeNodeGetParams(node, &parameters->free.dptr);
    case CU_GRAPH_NODE_TYPE_CONDITIONAL:
        if ((conditional = registry_find(&conditionals, node)))
            parameters->conditional = *conditional;
        return CUDA_SUCCESS;
    default:
        return result;
    }
}

/* False if the node has none, or its default. */
static bool get_attribute(const struct cuda_driver *driver, CUgraphNode node,
                          CUlaunchAttributeID id, CUlaunchAttribute *attribute)
{
    static const char zeros[sizeof attribute->value];
    memset(attribute, 0, sizeof *attribute);
    attribute->id = id;
    if (driver->cuGraphKernelNodeGetAttribute(node, id, &attribute->value))
        return false;
    if (id == CU_LAUNCH_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT &&
        (int)attribute->value.sharedMemCarveout == CU_SHAREDMEM_CARVEOUT_DEFAULT)
        return false;
    if (id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE)
        return attribute->value.deviceUpdatableKernelNode.deviceUpdatable;
    return memcmp(attribute->value.pad, zeros, sizeof zeros) != 0;
}

static bool describe(void *owner, void *handle, struct twin_slot *slot, struct error *error)
{
    struct cuda_context *context = owner;
    CUgraphNodeParams parameters = {0};
    CUresult result = get_parameters(context->driver, handle, &parameters);
    if (result)
        return error_set(error, "a node of type %d that the driver would not describe (%s)",
                         parameters.type, cuda_driver_error_name(context->driver, result));
    CUlaunchAttribute settings[COUNT_OF(node_attributes)];
    size_t count = 0;
    for (size_t i = 0; parameters.type == CU_GRAPH_NODE_TYPE_KERNEL && i < COUNT_OF(settings); i++)
        count += get_attribute(context->driver, handle, node_attributes[i], &settings[count]);
    struct cuda_node node;
    return cuda_node_describe(&node, context, &parameters,
                              bytes_of(settings, count * sizeof *settings), error) &&
           twin_fill(slot, &node.node, error);
}

static bool list_nodes(void *owner, void *graph, void **nodes, size_t *count)
{
    const struct cuda_context *context = owner;
    return !context->driver->cuGraphGetNodes(graph, (CUgraphNode *)nodes, count);
}

static bool list_dependencies(void *owner, void *node, void **nodes, size_t *count)
{
    return !cuda_graph_list_dependencies(owner, node, (CUgraphNode *)nodes, count);
}

/* Declares `context` and `driver` from the owner, and visits them. */
#define ENTER(owner)                                                                               \
    const struct cuda_context *context = (owner);                                                  \
    const struct cuda_driver *driver = context->driver;                                            \
    CUDA_VISIT(context->device)

static void *create(void *owner, struct error *error)
{
    ENTER(owner);
    CUgraph graph;
    return CUDA_TRY(driver, error, cuGraphCreate, &graph, 0) ? graph : NULL;
}

static CUgraphNodeParams parameters_of(const struct twin_node *node, struct launch_extra *extra)
{
    CUgraphNodeParams parameters = {.type = CU_GRAPH_NODE_TYPE_EMPTY};
    if (node->native.size)
        memcpy(&parameters, node->native.data, sizeof parameters);
    if (parameters.type == CU_GRAPH_NODE_TYPE_BATCH_MEM_OP)
        parameters.memOp.paramArray = (void *)(node->native.data + sizeof parameters);
    else if (parameters.type == CU_GRAPH_NODE_TYPE_KERNEL && node->arguments)
        parameters.kernel.kernelParams = node->arguments;
    else if (parameters.type == CU_GRAPH_NODE_TYPE_KERNEL && node->work.launch.packed.size)
        parameters.kernel.extra =
            launch_pack_extra(extra, node->work.launch.packed, CU_LAUNCH_PARAM_END);
    return parameters;
}

/* The driver reports some defaults that it refuses to be given. */
static bool apply_settings(const struct cuda_driver *driver, CUgraphNode node,
                           struct bytes settings, struct error *error)
{
    const CUlaunchAttribute *wanted = (const CUlaunchAttribute *)settings.data;
    for (size_t i = 0; i < settings.size / sizeof *wanted; i++) {
        CUlaunchAttribute present;
        get_attribute(driver, node, wanted[i].id, &present);
        if (memcmp(present.value.pad, wanted[i].value.pad, sizeof present.value) != 0 &&
            !CUDA_TRY(driver, error, cuGraphKernelNodeSetAttribute, node, wanted[i].id,
                      &wanted[i].value))
            return error_prefix(error, "attribute %d", wanted[i].id);
    }
    return true;
}

static void *add_node(void *owner, void *graph, void *const *dependencies, size_t count,
                      const struct twin_node *node, struct error *error)
{
    ENTER(owner);
    struct launch_extra extra;
    CUgraphNodeParams parameters = parameters_of(node, &extra);
    CUgraphNode handle;
    CUresult result =
        cuda_graph_add_node(context, &handle, graph,
                            count ? (const CUgraphNode *)dependencies : NULL, count, &parameters);
    if (cuda_driver_check(driver, "cuGraphAddNode", result, error) &&
        apply_settings(driver, handle, node->settings, error))
        return handle;
    error_format_prefix(error, "a node of type %d", parameters.type);
    return NULL;
}

static void *add_scan(void *owner, void *graph, void *dependency,
                      const struct capture_node_scan *scan, struct error *error)
{
    ENTER(owner);
    void *argument = (void *)&scan->job;
    CUgraphNodeParams parameters = {CU_GRAPH_NODE_TYPE_KERNEL,
                                    .kernel = {context->device->scan_entries[SCAN_ENTRY_STORED],
                                               scan->blocks, 1, 1, SCAN_DEFAULT_THREADS, 1, 1,
                                               .kernelParams = &argument}};
    CUgraphNode before = dependency, handle;
    CUresult result = cuda_graph_add_node(context, &handle, graph, before ? &before : NULL,
                                          before != NULL, &parameters);
    return cuda_driver_check(driver, "cuGraphAddNode", result, error) ? handle : NULL;
}

static bool overlap(void *owner, void *graph, void *earlier, void *later, enum twin_overlap how,
                    struct error *error)
{
    ENTER(owner);
    CUgraphNode from = earlier, to = later;
    CUgraphEdgeData edge = {.from_port = how == TWIN_KERNEL_AFTER_SCAN
                                             ? CU_GRAPH_KERNEL_NODE_PORT_PROGRAMMATIC
                                             : CU_GRAPH_KERNEL_NODE_PORT_LAUNCH_ORDER,
                            .type = CU_GRAPH_DEPENDENCY_TYPE_PROGRAMMATIC};
    return CUDA_TRY(driver, error, cuGraphAddDependencies_v2, graph, &from, &to, &edge, 1);
}

static void *instantiate(void *owner, void *graph, uint64_t flags, struct error *error)
{
    ENTER(owner);
    CUgraphExec executable;
    return CUDA_TRY(driver, error, cuGraphInstantiateWithFlags, &executable, graph,
                    flags & CUDA_GRAPH_INSTANTIATE_FLAG_USE_NODE_PRIORITY)
               ? executable
               : NULL;
}

static bool set_node(void *owner, void *executable, void *handle, const struct twin_node *node)
{
    const struct cuda_context *context = owner;
    CUDA_VISIT(context->device);
    struct launch_extra extra;
    CUgraphNodeParams parameters = parameters_of(node, &extra);
    return !cuda_graph_set_node(context, executable, handle, &parameters);
}

static bool launch(void *owner, void *executable, void *queue, struct error *error)
{
    ENTER(owner);
    return CUDA_TRY(driver, error, cuGraphLaunch, executable, cuda_queue_stream(queue));
}

static void destroy(void *owner, void *graph, void *executable)
{
    ENTER(owner);
    if (executable)
        driver->cuGraphExecDestroy(executable);
    driver->cuGraphDestroy(graph);
}

const struct twin_api cuda_twin_api = {
    .list_nodes = list_nodes,
    .list_dependencies = list_dependencies,
    .describe = describe,
    .create = create,
    .add_node = add_node,
    .add_scan = add_scan,
    .overlap = overlap,
    .instantiate = instantiate,
    .set_node = set_node,
    .launch = launch,
    .destroy = destroy,
};

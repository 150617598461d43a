/* Graphs that are captured, built and updated. */
#include <pthread.h>

#include "program.h"

static void print_node_count(CUgraph graph)
{
    size_t count;
    CHECK(cuGraphGetNodes(graph, NULL, &count));
    printf("%zu nodes\n", count);
}

/* A set and a kernel, two branches, and a copy of each branch's half. */
SCENARIO(captured)
{
    CUdeviceptr a = new_floats(), left = new_floats(), right = new_floats();
    CUstream stream = new_stream(), branch = new_stream();
    begin_capture(stream);
    CHECK(cuMemsetD32Async(a, 0x3f800000, 16, stream));
    scale(stream, a, a, 2);
    order_streams(stream, branch);
    scale(stream, left, left, 2);
    scale(branch, right, a, factor_unless("planted"));
    order_streams(branch, stream);
    CHECK(cuMemcpyDtoDAsync(a, right, SIZE / 2, stream));
    CUgraph graph = end_capture(stream);
    CUgraphExec executable = instantiate(graph);
    print_node_count(graph);
    CHECK(cuGraphDestroy(graph));
    for (int round = 0; round < 3; round++)
        CHECK(cuGraphLaunch(executable, stream));
    CHECK(cuGraphExecDestroy(executable));
    print_floats(a);
    print_floats(left);
}

static CUgraph new_graph(void)
{
    CUgraph graph;
    CHECK(cuGraphCreate(&graph, 0));
    return graph;
}

static CUgraphNode add_node(CUgraph graph, CUgraphNode after, CUgraphNodeParams parameters)
{
    CUgraphNode node;
    CHECK(cuGraphAddNode(&node, graph, after ? &after : NULL, NULL, after != NULL, &parameters));
    return node;
}

#define KERNEL_OF(symbol, ...)                                                                     \
    {                                                                                              \
        kernel(symbol), BLOCKS, 1, 1, THREADS, 1, 1, .kernelParams = (void *[])                    \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
#define SCALING(floats, factor) KERNEL_OF(SCALE, &(floats), &(floats), &(float){factor})

static CUgraphNode add_scaling(CUgraph graph, CUgraphNode after, CUdeviceptr floats, float factor)
{
    return add_node(
        graph, after,
        (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_KERNEL, .kernel = SCALING(floats, factor)});
}

static CUgraphNode add_child(CUgraph graph, CUgraphNode after, CUgraph child)
{
    return add_node(graph, after, (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_GRAPH, .graph = {child}});
}

static CUgraph scaling_graph(CUdeviceptr floats, float factor)
{
    CUgraph graph = new_graph();
    add_scaling(graph, NULL, floats, factor);
    return graph;
}

static CUgraphNodeParams setting(CUdeviceptr floats, float value)
{
    CUgraphNodeParams set = {CU_GRAPH_NODE_TYPE_MEMSET,
                             .memset = {floats, 0, 0, 4, 16, 1, context}};
    memcpy(&set.memset.value, &value, sizeof value);
    return set;
}

static CUgraphNodeParams uploading(CUdeviceptr to, const void *from)
{
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_HOST,
                          .srcHost = from,
                          .dstMemoryType = CU_MEMORYTYPE_DEVICE,
                          .dstDevice = to,
                          .WidthInBytes = SIZE / 2,
                          .Height = 1,
                          .Depth = 1};
    return (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_MEMCPY,
                               .memcpy = {.copyCtx = context, .copyParams = copy}};
}

static void count_call(void *calls)
{
    ++*(int *)calls;
}

SCENARIO(built)
{
    CUdeviceptr floats = new_floats();
    float *input = new_pinned(SIZE);
    int calls = 0;
    CUevent done;
    CHECK(cuEventCreate(&done, CU_EVENT_DISABLE_TIMING));
    CUgraph graph = new_graph(), child = new_graph();
    add_child(child, add_scaling(child, NULL, floats, 2),
              scaling_graph(floats, factor_unless("planted")));

    CUgraphNode node = add_node(
        graph, NULL,
        (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_KERNEL, .kernel = KERNEL_OF(REPORT_SHAPE, &floats)});
    CHECK(cuGraphKernelNodeSetAttribute(node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION,
                                        &(CUlaunchAttributeValue){.clusterDim = {2, 1, 1}}));
    node = add_node(graph, node, uploading(floats, input));
    node = add_node(graph, node, setting(floats, 1));
    node = add_node(graph, node, (CUgraphNodeParams){.type = CU_GRAPH_NODE_TYPE_EMPTY});
    node = add_child(graph, node, child);
    node = add_node(graph, node,
                    (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_HOST, .host = {count_call, &calls}});
    add_node(graph, node,
             (CUgraphNodeParams){CU_GRAPH_NODE_TYPE_EVENT_RECORD, .eventRecord = {done}});

    CUgraphExec executable = instantiate(graph);
    for (int round = 1; round <= 2; round++) {
        input[100] = (float)round * (round == 2 ? factor_unless("input") : 1);
        CHECK(cuGraphLaunch(executable, NULL));
        CHECK(cuEventSynchronize(done));
        printf("%d calls\n", calls);
        print_floats(floats);
    }
    print_node_count(graph);
}

#define THEN_RUN(change) CHECK((change) ?: cuGraphLaunch(executable, NULL))

struct updatable {
    CUgraph graph;
    CUgraphNode set, scaling, child;
};

static struct updatable build_updatable(CUdeviceptr floats, float factor)
{
    struct updatable built = {.graph = new_graph()};
    built.set = add_node(built.graph, NULL, setting(floats, 1));
    built.scaling = add_scaling(built.graph, built.set, floats, factor);
    built.child = add_child(built.graph, built.scaling, scaling_graph(floats, 1.5F));
    return built;
}

/* It runs at first and after each change. A change to the graph alone must have no effect. */
SCENARIO(updated)
{
    CUdeviceptr floats = new_floats(), other = new_floats();
    struct updatable built = build_updatable(floats, 0.5F);
    CUgraphExec executable = instantiate(built.graph);
    CUgraphNodeParams set = setting(floats, factor_unless("set"));
    CUgraphExecUpdateResultInfo outcome;
    add_scaling(built.graph, built.child, floats, 100);
    THEN_RUN(CUDA_SUCCESS);
    THEN_RUN(cuGraphExecKernelNodeSetParams(
        executable, built.scaling,
        &(CUDA_KERNEL_NODE_PARAMS)SCALING(other, factor_unless("kernel"))));
    THEN_RUN(cuGraphExecNodeSetParams(executable, built.set, &set));
    THEN_RUN(cuGraphExecChildGraphNodeSetParams(executable, built.child,
                                                scaling_graph(floats, factor_unless("child"))));
    THEN_RUN(cuGraphNodeSetEnabled(executable, built.scaling, false));
    THEN_RUN(cuGraphNodeSetEnabled(executable, built.scaling, true));
    THEN_RUN(cuGraphExecUpdate(executable, build_updatable(floats, factor_unless("whole")).graph,
                               &outcome));
    printf("%d\n", cuGraphExecUpdate(executable, scaling_graph(floats, 100), &outcome));
    THEN_RUN(CUDA_SUCCESS);
    print_floats(floats);
    print_floats(other);
}

static CUgraphNode add_filler(CUgraph graph, CUgraphNode after, int kind, CUdeviceptr floats)
{
    CUgraphNodeParams kinds[] = {setting(floats, 1),
                                 uploading(floats, memset(new_pinned(SIZE), 0x3f, SIZE)),
                                 {.type = CU_GRAPH_NODE_TYPE_EMPTY},
                                 {.type = CU_GRAPH_NODE_TYPE_EVENT_RECORD}};
    CHECK(cuEventCreate(&kinds[3].eventRecord.event, CU_EVENT_DISABLE_TIMING));
    return add_node(graph, after, kinds[kind % 4]);
}

/* 100 kernels in a row with other nodes between, which the recorder runs in several parts. */
SCENARIO(chain)
{
    CUdeviceptr floats = new_floats();
    CUgraph graph = new_graph();
    CUgraphNode node = NULL, kernels[100];
    CUgraphNodeParams crash = {CU_GRAPH_NODE_TYPE_KERNEL,
                               .kernel = KERNEL_OF(POKE, &floats, &(long){-(1L << 40)})};
    for (int i = 0; i < 100; i++) {
        node = kernels[i] = i == 60 && given("crash")
                                ? add_node(graph, node, crash)
                                : add_scaling(graph, node, floats, i % 2 ? 0.75F : 1.5F);
        if (i % 4 == 3)
            node = add_filler(graph, node, i / 4, floats);
    }
    CUgraphExec executable = instantiate(graph);
    CHECK(cuGraphLaunch(executable, NULL));
    if (!given("crash")) {
        THEN_RUN(cuGraphNodeSetEnabled(executable, kernels[13], false));
        THEN_RUN(cuGraphExecKernelNodeSetParams(
            executable, kernels[90],
            &(CUDA_KERNEL_NODE_PARAMS)SCALING(floats, factor_unless("planted"))));
    }
    print_floats(floats);
}

SCENARIO(allocating)
{
    CUdeviceptr floats = new_floats(), scratch;
    CUstream stream = new_stream();
    float pageable, *result = &pageable;
    if (given("pinned"))
        CHECK(cuMemHostAlloc((void **)&result, sizeof *result, 0));
    begin_capture(stream);
    CHECK(cuMemAllocAsync(&scratch, SIZE, stream));
    scale(stream, scratch, floats, 2);
    scale(stream, floats, scratch, factor_unless("planted"));
    if (given("pinned") || given("pageable")) {
        scale(stream, scratch, floats, factor_unless("other_result"));
        CHECK(cuMemcpyDtoHAsync(result, scratch + 4 * sizeof *result, sizeof *result, stream));
    }
    if (!given("kept"))
        CHECK(cuMemFreeAsync(scratch, stream));
    CUgraphExec executable = instantiate(end_capture(stream));
    for (int round = 0; round < 2 - given("kept"); round++)
        CHECK(cuGraphLaunch(executable, stream));
    scale(stream, floats, floats, 2);
    print_floats(floats);
}

struct neighbour {
    CUstream stream;
    CUdeviceptr floats;
};

/* Enough launches for sweeps to fall due. */
static void *launch_many(void *argument)
{
    const struct neighbour *neighbour = argument;
    CHECK(cuCtxSetCurrent(context));
    for (int i = 0; i < 600; i++)
        stamp(neighbour->stream, neighbour->floats, (float)i);
    return NULL;
}

SCENARIO(capture_beside)
{
    struct neighbour neighbour = {new_stream(), new_floats()};
    CUdeviceptr floats = new_floats();
    CUstream stream = new_stream();
    pthread_t thread;
    scale(stream, floats, floats, 2);
    begin_capture(stream);
    scale(stream, floats, floats, 2);
    pthread_create(&thread, NULL, launch_many, &neighbour);
    for (int i = 0; i < 20; i++)
        scale(stream, floats, floats, 2);
    pthread_join(thread, NULL);
    scale(stream, floats, floats, factor_unless("planted"));
    CHECK(cuGraphLaunch(instantiate(end_capture(stream)), stream));
    print_floats(floats);
    print_floats(neighbour.floats);
}

/* The same launches, plainly or from a "graph", whose nodes report every attribute. */
SCENARIO(either_way)
{
    CUdeviceptr floats = new_floats();
    CUstream stream = new_stream();
    float value = 5;
    CUlaunchAttribute attributes[] = {
        {CU_LAUNCH_ATTRIBUTE_MEM_SYNC_DOMAIN,
         .value.memSyncDomain = CU_LAUNCH_MEM_SYNC_DOMAIN_DEFAULT},
        {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, .value.clusterDim = {2, 1, 1}}};
    CUlaunchConfig config = {BLOCKS, 1, 1, THREADS, 1, 1, 0, stream, attributes, 2};
    if (given("graph"))
        begin_capture(stream);
    CHECK(cuLaunchKernelEx(&config, kernel(STAMP), (void *[]){&floats, &value}, NULL));
    scale(stream, floats, floats, 2);
    if (given("graph"))
        CHECK(cuGraphLaunch(instantiate(end_capture(stream)), stream));
    print_floats(floats);
}

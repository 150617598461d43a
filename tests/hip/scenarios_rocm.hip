// The part of scenarios.hip that uses what chipStar lacks.

static void launch_forms()
{
    float *values = upload(), factor = 2;
    void *arguments[] = {&values, &factor};
    hipStream_t first = new_stream(hipStreamNonBlocking), second = new_stream(hipStreamNonBlocking);
    hipEvent_t stop;
    CHECK(hipEventCreate(&stop));
    CHECK(hipLaunchCooperativeKernel((void *)scale, blocks, threads, arguments, 0, first));
    CHECK(
        hipExtLaunchKernel((void *)scale, blocks, threads, arguments, 0, first, nullptr, stop, 0));
    CHECK(hipStreamWaitEvent(second, stop, 0));
    shift<<<blocks, threads, 0, second>>>(1.0f, values);
    CHECK(hipStreamSynchronize(second));
    print(values);
}

static void configured()
{
    float *a = upload(), *b = upload();
    short weight = 2;
    pair buffers = {'p', a, b};
    if (*argument) {
        accumulate<<<blocks, threads>>>(weight, buffers);
    } else {
        CHECK(hipConfigureCall(blocks, threads, 0, nullptr));
        CHECK(hipSetupArgument(&weight, sizeof weight, 0));
        CHECK(hipSetupArgument(&buffers, sizeof buffers, 8));
        CHECK(hipLaunchByPtr((void *)accumulate));
    }
    print(b);
}

static void pools()
{
    const size_t granule = 2 << 20;
    hipStream_t stream = new_stream();
    float *source = upload(), *pooled;
    char *range;
    hipMemAllocationProp properties = {};
    properties.type = hipMemAllocationTypePinned;
    properties.location.type = hipMemLocationTypeDevice;
    hipMemAccessDesc access = {{hipMemLocationTypeDevice, 0}, hipMemAccessFlagsProtReadWrite};
    // Two mappings side by side, and a hole after them.
    CHECK(hipMemAddressReserve((void **)&range, 4 * granule, 0, nullptr, 0));
    for (int i = 0; i < 2; i++) {
        hipMemGenericAllocationHandle_t physical;
        CHECK(hipMemCreate(&physical, granule, &properties, 0));
        CHECK(hipMemMap(range + i * granule, granule, 0, physical, 0));
        CHECK(hipMemSetAccess(range + i * granule, granule, &access, 1));
        CHECK(hipMemRelease(physical));
    }
    float *across = (float *)(range + granule - bytes / 2);
    CHECK(hipMallocAsync((void **)&pooled, bytes, stream));
    CHECK(hipMemcpyAsync(pooled, source, bytes, hipMemcpyDeviceToDevice, stream));
    CHECK(hipMemsetAsync(across, 0, bytes, stream));
    accumulate<<<blocks, threads, 0, stream>>>(2, pair{'p', pooled, across});
    CHECK(hipFreeAsync(pooled, stream));
    print(across);
    CHECK(hipMemUnmap(range, granule));
}

static void allocating_graph()
{
    float *values = upload(), *scratch;
    hipStream_t stream = new_stream();
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    CHECK(hipMallocAsync((void **)&scratch, bytes, stream));
    CHECK(hipMemcpyAsync(scratch, values, bytes, hipMemcpyDeviceToDevice, stream));
    accumulate<<<blocks, threads, 0, stream>>>(*argument ? 3 : 2, pair{'p', scratch, values});
    CHECK(hipFreeAsync(scratch, stream));
    CHECK(hipStreamEndCapture(stream, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    print(values);
}

static void driver_copy()
{
    std::vector<float> host = ramp();
    float *values = upload();
    HIP_MEMCPY3D copy = {};
    copy.srcMemoryType = hipMemoryTypeHost;
    copy.srcHost = host.data();
    copy.dstMemoryType = hipMemoryTypeDevice;
    copy.dstDevice = values;
    copy.srcPitch = copy.dstPitch = 256;
    copy.srcHeight = copy.dstHeight = 8;
    copy.dstXInBytes = 8, copy.dstY = 1, copy.dstZ = 9;
    copy.WidthInBytes = 40, copy.Height = 3, copy.Depth = 2;
    CHECK(hipDrvMemcpy3D(&copy));

    hip_Memcpy2D rows = {};
    rows.srcMemoryType = hipMemoryTypeHost;
    rows.srcHost = host.data();
    rows.dstMemoryType = hipMemoryTypeDevice;
    rows.dstDevice = values;
    rows.srcPitch = 128, rows.dstPitch = 256;
    rows.srcY = 2, rows.dstXInBytes = 12, rows.dstY = 100;
    rows.WidthInBytes = 40, rows.Height = 3;
    CHECK(hipMemcpyParam2D(&rows));
    print(values);
}

static void updated_graph()
{
    float *a = upload(), *b = upload();
    hipStream_t stream = new_stream();
    hipGraph_t graph = capture(stream, a, b, 1);
    hipGraphExec_t executable;
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    for (float amount : {2, 3, 4}) {
        hipGraphNode_t failed;
        hipGraphExecUpdateResult result;
        size_t nodes;
        CHECK(hipGraphLaunch(executable, stream));
        CHECK(hipGraphGetNodes(graph, nullptr, &nodes));
        printf("%zu nodes\n", nodes);
        CHECK(hipGraphDestroy(graph));
        graph = capture(stream, a, b, amount);
        CHECK(hipGraphExecUpdate(executable, graph, &failed, &result));
    }
    CHECK(hipGraphExecDestroy(executable));
    print(b);
}

static void built_graph()
{
    static int host_calls;
    float *a = upload(), *b = upload(), *c = upload(), factor = 3;
    hipStream_t stream = new_stream();
    void *arguments[] = {&c, &factor};
    hipKernelNodeParams kernel = {threads, nullptr, (void *)scale, blocks, arguments, 0};
    hipHostNodeParams host = {[](void *) { host_calls++; }, nullptr};
    hipGraph_t graph, clone;
    hipGraphNode_t child, copy, scaling, last;
    hipGraphExec_t executable;
    CHECK(hipGraphCreate(&graph, 0));
    CHECK(hipGraphAddChildGraphNode(&child, graph, nullptr, 0, capture(stream, a, b, 1)));
    CHECK(hipGraphAddMemcpyNode1D(&copy, graph, &child, 1, c, b, bytes, hipMemcpyDeviceToDevice));
    CHECK(hipGraphAddKernelNode(&scaling, graph, &copy, 1, &kernel));
    CHECK(hipGraphAddHostNode(&last, graph, &scaling, 1, &host));
    CHECK(hipGraphClone(&clone, graph));
    CHECK(hipGraphNodeFindInClone(&copy, copy, clone));
    CHECK(hipGraphNodeFindInClone(&scaling, scaling, clone));
    CHECK(hipGraphInstantiate(&executable, clone, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, stream));
    print(c);
    factor = *argument ? 6 : 5;
    CHECK(hipGraphExecKernelNodeSetParams(executable, scaling, &kernel));
    CHECK(
        hipGraphExecMemcpyNodeSetParams1D(executable, copy, c, a, bytes, hipMemcpyDeviceToDevice));
    CHECK(hipGraphLaunch(executable, stream));
    print(c);
    printf("%d host calls\n", host_calls);
}

// It is registered, and the code lacks it. Asking the runtime for its address would be fatal.
#ifndef __HIP_DEVICE_COMPILE__
__device__ int never_compiled;
#endif

static void capture_beside()
{
    float *a = upload(), *b = upload();
    hipStream_t captured = new_stream(hipStreamNonBlocking);
    hipStream_t running = new_stream(hipStreamNonBlocking);
    hipGraph_t graph;
    hipGraphExec_t executable;
    CHECK(hipStreamBeginCapture(captured, hipStreamCaptureModeGlobal));
    scale<<<blocks, threads, 0, captured>>>(a, 2);
    std::thread([&] {
        auto dawdle = [](hipStream_t, hipError_t, void *) {
            std::this_thread::sleep_for(std::chrono::milliseconds(200));
        };
        shift<<<blocks, threads, 0, running>>>(1.0f, b);
        CHECK(hipStreamAddCallback(running, dawdle, nullptr, 0));
        for (int i = 1; i < 10; i++)
            shift<<<blocks, threads, 0, running>>>(1.0f, b);
    }).join();
    CHECK(hipStreamEndCapture(captured, &graph));
    CHECK(hipGraphInstantiate(&executable, graph, nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, captured));
    CHECK(hipDeviceSynchronize());
    print(a);
    print(b);
}

// Since ROCm 5.6, none of these calls waits for its stream, which only the host can release.
static void held_transfers()
{
    static std::atomic<bool> released;
    auto hold = [](hipStream_t, hipError_t, void *) {
        while (!released)
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
    };
    float *a = upload(), *b = upload();
    CHECK(hipStreamAddCallback(nullptr, hold, nullptr, 0));
    CHECK(hipMemset(a, 0, 64));
    CHECK(hipMemcpy(b, a, bytes, hipMemcpyDeviceToDevice));
    released = true;
    print(b);
}

static void devices()
{
    for (int round = 0; round < 4; round++) {
        int current;
        CHECK(hipSetDevice(round % 2));
        float *values = upload();
        scale<<<blocks, threads, 0, new_stream()>>>(values, round + 2);
        print(values);
        CHECK(hipGetDevice(&current));
        printf("device %d\n", current);
        if (round == 1)
            CHECK(hipDeviceReset());
    }
}

static void crash()
{
    float *values = upload();
    scale<<<blocks, threads>>>(values, 2);
    accumulate<<<blocks, threads>>>(1, pair{'p', values, (float *)64});
    CHECK(hipDeviceSynchronize());
}

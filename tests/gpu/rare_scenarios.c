/* More scenarios for tests/cuda/program, with calls that the test double lacks. */
#define CUDA_ENABLE_DEPRECATED
#include "program.h"

SCENARIO(oldest_launch)
{
    CUdeviceptr floats = new_floats();
    CUfunction function = kernel(STAMP);
    CHECK(cuFuncSetBlockShape(function, THREADS, 1, 1));
    CHECK(cuParamSetv(function, 0, &floats, sizeof floats));
    CHECK(cuParamSetf(function, sizeof floats, factor_unless("planted")));
    CHECK(cuParamSetSize(function, sizeof floats + sizeof(float)));
    CHECK(cuLaunchGrid(function, BLOCKS, 1));
    print_floats(floats);
}

SCENARIO(green)
{
    CUdeviceptr floats = new_floats();
    CUdevResource all, share;
    CUdevResourceDesc description;
    CUgreenCtx share_of_device;
    CUcontext as_context;
    CUstream stream;
    CHECK(cuDeviceGetDevResource(0, &all, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevSmResourceSplitByCount(&share, &(unsigned){1}, &all, NULL, 0, 16));
    CHECK(cuDevResourceGenerateDesc(&description, &share, 1));
    CHECK(cuGreenCtxCreate(&share_of_device, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuGreenCtxStreamCreate(&stream, share_of_device, CU_STREAM_NON_BLOCKING, 0));
    scale(stream, floats, floats, 2);
    CHECK(cuStreamSynchronize(stream) ?: cuStreamDestroy(stream));
    CHECK(cuCtxFromGreenCtx(&as_context, share_of_device) ?: cuCtxSetCurrent(as_context));
    scale(NULL, floats, floats, factor_unless("planted"));
    CHECK(cuCtxSynchronize() ?: cuCtxSetCurrent(context));
    CHECK(cuGreenCtxDestroy(share_of_device));
    print_floats(floats);
}

/* They write apart from each other, since none waits for the one before. */
SCENARIO(early_start)
{
    CUdeviceptr floats = new_memory(3 * SIZE);
    CUstream stream = new_stream();
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {BLOCKS, 1, 1, THREADS, 1, 1, 0, stream, &early, 1};
    if (given("graph"))
        begin_capture(stream);
    for (size_t i = 0; i < 3; i++) {
        float value = i == 2 ? factor_unless("planted") : 1;
        CUdeviceptr to = floats + i * SIZE;
        CHECK(cuLaunchKernelEx(&config, kernel(STAMP), (void *[]){&to, &value}, NULL));
    }
    if (given("graph"))
        CHECK(cuGraphLaunch(instantiate(end_capture(stream)), stream));
    print_floats(floats + 2 * SIZE);
}

/* A graph's node reports the size of cluster that its kernel was compiled with. */
SCENARIO(fixed_cluster)
{
    CUdeviceptr floats = new_floats();
    CUstream stream = new_stream();
    if (given("graph"))
        begin_capture(stream);
    LAUNCH(stream, "stamp_in_pairs", BLOCKS, THREADS, &floats);
    if (given("graph"))
        CHECK(cuGraphLaunch(instantiate(end_capture(stream)), stream));
    print_floats(floats);
}

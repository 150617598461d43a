// `scenarios NAME [ARGUMENT]` runs one of the functions below, and prints what it computed.
#include <hip/hip_runtime.h>

#include <atomic>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <numeric>
#include <string>
#include <thread>
#include <vector>

#include "kernels.hip"

#ifdef __HIP_PLATFORM_SPIRV__
// chipStar has these, but not as its headers declare them.
extern "C" decltype(hipMemset) hipMemset_spt;
extern "C" decltype(hipLaunchKernel) hipLaunchKernel_spt;
extern "C" decltype(hipStreamSynchronize) hipStreamSynchronize_spt;
hipError_t hipExtModuleLaunchKernel(hipFunction_t, unsigned, unsigned, unsigned, unsigned, unsigned,
                                    unsigned, size_t, hipStream_t, void **, void **, hipEvent_t,
                                    hipEvent_t, unsigned);
#else
#include <hip/hip_ext.h>
#endif

#define CHECK(call)                                                                                \
    if (int status = (call))                                                                       \
    printf("%s: error %d\n", #call, status), exit(1)

const int elements = 8192, threads = 64, blocks = elements / threads;
const size_t bytes = elements * sizeof(float);
static const char *argument;

static std::vector<float> ramp()
{
    std::vector<float> values(elements);
    std::iota(values.begin(), values.end(), 0.0f);
    return values;
}

static float *upload()
{
    float *values;
    CHECK(hipMalloc(&values, bytes));
    CHECK(hipMemcpy(values, ramp().data(), bytes, hipMemcpyHostToDevice));
    return values;
}

static void print(const float *values)
{
    std::vector<float> host(elements);
    CHECK(hipMemcpy(host.data(), values, bytes, hipMemcpyDeviceToHost));
    printf("%.1f\n", std::accumulate(host.begin(), host.end(), 0.0));
}

static hipStream_t new_stream(unsigned flags = hipStreamDefault)
{
    hipStream_t stream;
    CHECK(hipStreamCreateWithFlags(&stream, flags));
    return stream;
}

static void idle()
{
}

static void pipeline()
{
    float *a = upload(), *b = upload();
    for (int step = 1; step <= 4; step++) {
        scale<<<blocks, threads>>>(a, 0.5f);
        shift<<<blocks, threads>>>(float(step), a);
    }
    accumulate<<<blocks, threads>>>(2, pair{'p', a, b});
    count<<<1, 1>>>(b);
    count<<<1, 1>>>(b);
    print(b);
    CHECK(hipFree(a));
    CHECK(hipFree(b));
}

// Launch 3 makes NaNs in place, in a buffer that ends inside a chunk, and the rest hand them on.
static void spoiled()
{
    float *values;
    CHECK(hipMalloc(&values, bytes + 20));
    CHECK(hipMemcpy(values, ramp().data(), bytes, hipMemcpyHostToDevice));
    for (int step = 1; step <= 5; step++)
        shift<<<blocks, threads>>>(step == 3 ? __builtin_nanf("") : 1.0f, values + 5);
    CHECK(hipMemset(values, 0, bytes));
    print(values);
}

static void transfers()
{
    std::vector<float> host = ramp();
    float *values = upload(), *rows;
    size_t pitch;
    hipStream_t stream = new_stream();
    CHECK(hipMallocPitch((void **)&rows, &pitch, 100, 7));
    CHECK(hipMemcpy2D(rows, pitch, host.data(), 400, 100, 7, hipMemcpyHostToDevice));
    CHECK(hipMemset2DAsync((char *)rows + 4, pitch, 1, 20, 3, stream));
    CHECK(hipMemcpy2DAsync(values, 128, rows, pitch, 100, 7, hipMemcpyDeviceToDevice, stream));
    CHECK(hipMemsetD32Async(values + 5000, 0x40000000, 10, stream));
    CHECK(hipStreamSynchronize(stream));

    hipMemcpy3DParms copy = {};
    copy.extent = make_hipExtent(64, 4, 3);
    CHECK(hipMalloc3D(&copy.dstPtr, copy.extent));
    copy.srcPtr = make_hipPitchedPtr(host.data(), 64, 64, 4);
    copy.kind = hipMemcpyHostToDevice;
    CHECK(hipMemcpy3D(&copy));

    int value = 40;
    CHECK(hipMemcpyToSymbol(HIP_SYMBOL(counters), &value, sizeof value, sizeof value));
    count<<<1, 1>>>(values);
    CHECK(hipMemcpyFromSymbol(&value, HIP_SYMBOL(counters), sizeof value, sizeof value));
    printf("%d\n", value);
    print(values);
}

static void reset()
{
    for (int round = 0; round < 2; round++) {
        float *values = upload();
        count<<<1, 1>>>(values);
        count<<<1, 1>>>(values);
        print(values);
        CHECK(hipFree(values));
        CHECK(hipDeviceReset());
    }
}

// The argument names the kind of memory, with a "!" if the host is to write another value.
static void host_memory()
{
    std::string kind = argument;
    std::vector<float> ordinary(elements);
    float *host = ordinary.data(), *view;
    if (kind.find("pinned") == 0)
        CHECK(hipHostMalloc(&host, bytes));
    if (kind.find("managed") == 0)
        CHECK(hipMallocManaged(&host, bytes));
    if (kind.find("registered") == 0)
        CHECK(hipHostRegister(host, bytes, 0));
    view = host;
    if (kind.find("managed") != 0)
        CHECK(hipHostGetDevicePointer((void **)&view, host, 0));
    std::fill_n(host, elements, 1.0f);
    for (int step = 0; step < 20; step++) {
        shift<<<blocks, threads>>>(1.0f, view);
        CHECK(hipDeviceSynchronize());
        host[5000] += step == 10 && kind.back() == '!' ? 7 : 5;
    }
    printf("%.1f %.1f\n", host[0], host[5000]);
    if (host == ordinary.data())
        CHECK(hipHostUnregister(host));
}

static void report(const char *what, hipError_t status)
{
    int peeked = hipPeekAtLastError();
    printf("%s: %d, last error %d\n", what, status, peeked);
}

// It also runs with no device.
static void errors()
{
    float *values = nullptr, factor = 2;
    int local;
    void *arguments[] = {&values, &factor};
    report("allocate", hipMalloc(&values, bytes));
    report("set", hipMemset(values, 0, bytes));
    report("null output", hipMalloc((void **)nullptr, bytes));
    report("too wide", hipLaunchKernel((void *)scale, 1, 1 << 20, arguments, 0, nullptr));
    report("launch", hipLaunchKernel((void *)scale, blocks, threads, arguments, 0, nullptr));
    report("no such device", hipSetDevice(99));
    report("set", hipMemset(values, 0, bytes));
    report("foreign free", hipFree(&local));
    printf("taken %d\n", hipGetLastError());
    report("free", hipFree(values));
}

static std::string read_file(const char *path)
{
    std::ifstream file(path, std::ios::binary);
    return {std::istreambuf_iterator<char>(file), {}};
}

// The argument is the compiled kernels.hip, with a "+" before it to pack the arguments.
static void module()
{
    bool packs = *argument == '+';
    std::string image = read_file(argument + packs);
    float *a = upload(), *b = upload();
    hipModule_t module;
    hipFunction_t function;
    if (hipModuleLoadData(&module, std::string(64, 'x').c_str()) == hipSuccess)
        exit(1);

    CHECK(hipModuleLoadData(&module, image.data()));
    CHECK(hipModuleGetFunction(&function, module, "accumulate"));
    struct {
        short weight;
#ifdef __HIP_PLATFORM_SPIRV__
        char padding[30];
#endif
        pair buffers;
    } block;
    block.weight = 3;
    block.buffers = {'p', a, b};
    size_t wrong_size = 8;
    void *arguments[] = {&block.weight, &block.buffers};
    void *extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, &block, HIP_LAUNCH_PARAM_BUFFER_SIZE,
                     &wrong_size, HIP_LAUNCH_PARAM_END};
    CHECK(hipModuleLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, nullptr,
                                packs ? nullptr : arguments, packs ? extra : nullptr));
    block = {};
    print(b);
    CHECK(hipModuleUnload(module));

    // The handles may now come back with another meaning.
    float factor = 2;
    void *scale_arguments[] = {&b, &factor};
    CHECK(hipModuleLoadData(&module, image.data()));
    CHECK(hipModuleGetFunction(&function, module, "scale"));
    CHECK(hipExtModuleLaunchKernel(function, elements, 1, 1, threads, 1, 1, 0, nullptr,
                                   scale_arguments, nullptr, nullptr, nullptr, 0));
    print(b);
    CHECK(hipModuleUnload(module));
}

static void per_thread()
{
    float *values[] = {upload(), upload()};
    for (float *own : values)
        std::thread([own]() mutable {
            float factor = 3;
            void *arguments[] = {&own, &factor};
            CHECK(hipMemset_spt(own, 0, 64));
            CHECK(hipLaunchKernel_spt((void *)scale, blocks, threads, arguments, 0, nullptr));
            CHECK(hipStreamSynchronize_spt(nullptr));
        }).join();
    print(values[0]);
    print(values[1]);
}

// A recorder that waited for the launch would wait forever.
static void callback()
{
    static std::atomic<bool> released;
    auto hold = [](hipStream_t, hipError_t, void *) {
        while (!released)
            std::this_thread::yield();
    };
    float *values = upload();
    hipStream_t stream = new_stream(hipStreamNonBlocking);
    CHECK(hipStreamAddCallback(stream, hold, nullptr, 0));
    scale<<<blocks, threads, 0, stream>>>(values, 2);
    released = true;
    CHECK(hipStreamSynchronize(stream));
    shift<<<blocks, threads, 0, stream>>>(1.0f, values);
    CHECK(hipStreamSynchronize(stream));
    print(values);
}

static hipGraph_t capture(hipStream_t stream, float *a, float *b, float amount)
{
    hipGraph_t graph;
    CHECK(hipStreamBeginCapture(stream, hipStreamCaptureModeGlobal));
    scale<<<blocks, threads, 0, stream>>>(a, 0.5f);
    CHECK(hipMemcpyAsync(b, a, bytes, hipMemcpyDeviceToDevice, stream));
    CHECK(hipMemsetAsync(b, 0, 16, stream));
    shift<<<blocks, threads, 0, stream>>>(amount, b);
    CHECK(hipStreamEndCapture(stream, &graph));
    return graph;
}

static void captured_graph()
{
    float *a = upload(), *b = upload();
    hipStream_t stream = new_stream();
    hipGraphExec_t executable;
    CHECK(hipGraphInstantiate(&executable, capture(stream, a, b, 2), nullptr, nullptr, 0));
    CHECK(hipGraphLaunch(executable, stream));
    CHECK(hipStreamSynchronize(stream));
    print(b);
}

#ifndef __HIP_PLATFORM_SPIRV__
#include "scenarios_rocm.hip"
#endif

#define SCENARIO(name) {#name, name}

int main(int argc, char **argv)
{
    const std::map<std::string, void (*)()> scenarios = {
        SCENARIO(idle),           SCENARIO(pipeline),       SCENARIO(transfers),
        SCENARIO(host_memory),    SCENARIO(errors),         SCENARIO(module),
        SCENARIO(per_thread),     SCENARIO(callback),       SCENARIO(captured_graph),
        SCENARIO(reset),          SCENARIO(spoiled),
#ifndef __HIP_PLATFORM_SPIRV__
        SCENARIO(launch_forms),   SCENARIO(pools),          SCENARIO(driver_copy),
        SCENARIO(updated_graph),  SCENARIO(built_graph),    SCENARIO(devices),
        SCENARIO(crash),          SCENARIO(capture_beside), SCENARIO(configured),
        SCENARIO(held_transfers), SCENARIO(allocating_graph),
#endif
    };
    argument = argc > 2 ? argv[2] : "";
    scenarios.at(argv[1])();
}

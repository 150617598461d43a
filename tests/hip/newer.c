/* `newer SCENARIO FILE` uses ROCm 7's calls and layouts, all through hipGetProcAddress. */
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/file.h"
#include "device/vendor/hip.h"

#define ELEMENTS 8192
#define PER_THREAD_STREAMS 2

static hipGetProcAddress_fn *get_address;

static void *find(const char *name, uint64_t flags)
{
    void *function = NULL;
    get_address(name, &function, 700, flags, NULL);
    return function;
}

static void check(const char *name, hipError_t status)
{
    if (status != hipSuccess) {
        printf("%s: error %d\n", name, status);
        exit(1);
    }
}

#define CALL(name, flags, ...) check(#name, ((name##_fn *)find(#name, flags))(__VA_ARGS__))

static void launch(const char *path)
{
    static float host[ELEMENTS] = {1, 2, 3};
    float factor = 4;
    void *values, *arguments[] = {&values, &factor};
    hipModule_t module;
    hipFunction_t scale;
    CALL(hipModuleLoad, 0, &module, path);
    CALL(hipModuleGetFunction, 0, &scale, module, "scale");
    CALL(hipMalloc, 0, &values, sizeof host);
    CALL(hipMemset, PER_THREAD_STREAMS, values, 0, sizeof host);
    CALL(hipDrvMemcpy3D, 0,
         &(HIP_MEMCPY3D){.srcMemoryType = hipMemoryTypeHost,
                         .srcHost = host,
                         .srcPitch = 16,
                         .srcHeight = 1,
                         .dstMemoryType = hipMemoryTypeDevice,
                         .dstDevice = values,
                         .dstXInBytes = 4,
                         .dstPitch = 16,
                         .dstHeight = 1,
                         .WidthInBytes = 12,
                         .Height = 1,
                         .Depth = 1});
    hipLaunchAttribute cooperative = {hipLaunchAttributeCooperative, .val.cooperative = 1};
    CALL(hipDrvLaunchKernelEx, 0,
         &(HIP_LAUNCH_CONFIG){ELEMENTS / 64, 1, 1, 64, 1, 1, 0, NULL, &cooperative, 1}, scale,
         arguments, NULL);
    CALL(hipMemcpy, 0, host, values, sizeof host, hipMemcpyDeviceToHost);
    printf("%g %g\n", host[1], host[3]);
}

static void count_twice(const void *kernel, void *values)
{
    float first;
    for (int i = 0; i < 2; i++)
        CALL(hipLaunchKernel, 0, kernel, (dim3){1, 1, 1}, (dim3){1, 1, 1}, (void *[]){&values}, 0,
             NULL);
    CALL(hipMemcpy, 0, &first, values, sizeof first, hipMemcpyDeviceToHost);
    printf("%g\n", first);
}

static void *zeros(void)
{
    hipMalloc_fn *allocate;
    void *values;
    CALL(hipGetDriverEntryPoint, 0, "hipMalloc", (void **)&allocate, 0, NULL);
    check("hipMalloc", allocate(&values, ELEMENTS));
    CALL(hipMemset, 0, values, 0, ELEMENTS);
    return values;
}

static void library(const char *path)
{
    hipLibrary_t library;
    hipKernel_t kernel;
    hipFunction_t function;
    CALL(hipLibraryLoadFromFile, 0, &library, path, NULL, NULL, 0, NULL, NULL, 0);
    CALL(hipLibraryGetKernel, 0, &kernel, library, "_Z5countPf");
    CALL(hipKernelGetFunction, 0, &function, kernel);
    count_twice(function, zeros());
    CALL(hipLibraryUnload, 0, library);
}

/* The file holds the reference that splitting leaves in a program. */
static void packed(const char *path)
{
    static struct {
        char magic[4];
        uint32_t version;
        const void *reference;
        uint64_t index;
    } wrapper = {{'H', 'I', 'P', 'K'}, 1, NULL, 1};
    static int counters[4];
    static char stub;
    struct bytes reference;
    if (!file_map(path, &reference, NULL))
        exit(2);
    wrapper.reference = reference.data;
#define REGISTER(what, ...)                                                                        \
    ((__hipRegister##what##_fn *)find("__hipRegister" #what, 0))(__VA_ARGS__)
    void **binary = REGISTER(FatBinary, &wrapper);
    REGISTER(Function, binary, &stub, "_Z5countPf", "_Z5countPf", 0, NULL, NULL, NULL, NULL, NULL);
    REGISTER(Var, binary, counters, "counters", "counters", 0, sizeof counters, 0, 0);
    count_twice(&stub, zeros());
}

static void batches(void)
{
    static char host[64] = "0123456789abcdef";
    char *a = zeros(), *b = zeros();
    size_t failed;
    void *to[] = {a, a + 16, a + 32}, *from[] = {host, host + 4, host + 8};
    hipMemcpyAttributes attributes[] = {{.srcAccessOrder = 1}, {.srcAccessOrder = 3}};
    CALL(hipMemcpyBatchAsync, 0, to, from, (size_t[]){4, 4, 4}, 3, attributes, (size_t[]){0, 2}, 2,
         &failed, NULL);
    /* It is refused whole, so its first copy must not happen. */
    ((hipMemcpyBatchAsync_fn *)find("hipMemcpyBatchAsync", 0))(to, from + 1, (size_t[]){4, 0}, 2,
                                                               NULL, NULL, 0, &failed, NULL);
    printf("%zu ", failed);
    hipMemcpy3DBatchOp rows[2];
    for (size_t i = 0; i < 2; i++)
        rows[i] = (hipMemcpy3DBatchOp){{hipMemcpyOperandTypePointer, .op.ptr = {a + 2 * i, 16}},
                                       {hipMemcpyOperandTypePointer, .op.ptr = {b + 2 * i, 4}},
                                       .extent = {2, 3, 1}};
    CALL(hipMemcpy3DBatchAsync, 0, 2, rows, &failed, 0, NULL);
    CALL(hipMemcpy3DPeer, 0,
         &(hipMemcpy3DPeerParms){.srcPtr = {a, 16, 16, 3},
                                 .srcPos = {1, 1, 0},
                                 .dstPtr = {b, 2, 2, 8},
                                 .dstPos = {0, 6, 0},
                                 .extent = {2, 2, 1}});
    CALL(hipMemcpy, 0, host, b, 32, hipMemcpyDeviceToHost);
    puts(host);
}

int main(int argc, char **argv)
{
    void *runtime = dlopen("libamdhip64.so.7", RTLD_NOW | RTLD_LOCAL);
    if (!runtime || argc < 2)
        return 2;
    get_address = (hipGetProcAddress_fn *)dlsym(runtime, "hipGetProcAddress");
    if (strcmp(argv[1], "launch") == 0)
        launch(argv[2]);
    else if (strcmp(argv[1], "library") == 0)
        library(argv[2]);
    else if (strcmp(argv[1], "packed") == 0)
        packed(argv[2]);
    else
        batches();
    return 0;
}

#include "device.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "device/vendor/cuda.h"

#define DRIVER(function) ((function##_fn *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), #function))
#define MUST(function, ...) check(#function, DRIVER(function)(__VA_ARGS__))

static CUmodule module;

static void check(const char *function, CUresult result)
{
    if (result == CUDA_SUCCESS)
        return;
    fprintf(stderr, "%s gave %d\n", function, (int)result);
    exit(1);
}

static void enter(void)
{
    static CUcontext context;
    if (!context) {
        MUST(cuInit, 0);
        MUST(cuDevicePrimaryCtxRetain, &context, 0);
    }
    MUST(cuCtxSetCurrent, context);
    if (!module)
        MUST(cuModuleLoad, &module, getenv("KERNELS_FATBIN"));
}

void *device_allocate(size_t size)
{
    CUdeviceptr address;
    enter();
    MUST(cuMemAlloc_v2, &address, size);
    return (void *)address;
}

void device_share(void *address, size_t size)
{
    enter();
    MUST(cuMemHostRegister_v2, address, size, 0);
}

void device_unshare(void *address)
{
    MUST(cuMemHostUnregister, address);
}

void device_launch(const char *symbol, unsigned threads, void **arguments)
{
    CUfunction function;
    enter();
    MUST(cuModuleGetFunction, &function, module, symbol);
    MUST(cuLaunchKernel, function, 1, 1, 1, threads, 1, 1, 0, NULL, arguments, NULL);
    MUST(cuStreamSynchronize, NULL);
}

void device_copy(void *to, const void *from, size_t size)
{
    enter();
    MUST(cuMemcpy, (CUdeviceptr)to, (CUdeviceptr)from, size);
}

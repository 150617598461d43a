// Variables that both the host and a kernel write: `managed INCREMENT [MODULE]`. The module is this
// file's own code, to be loaded in place of what is linked in.
#ifndef DOUBLE_KERNEL
#include <hip/hip_runtime.h>

#include <cstdio>
#endif

__device__ __managed__ int stride = 3;
__device__ __managed__ int turns;

extern "C" __global__ void walk(int *place)
{
    *place += stride;
    turns++;
}

#ifdef DOUBLE_KERNEL
DOUBLE_KERNEL(walk);
#else
int main(int argc, char **argv)
{
    int *place, *step = &stride, reached;
    void *arguments[] = {&place};
    hipModule_t module;
    hipFunction_t loaded = nullptr;
    size_t size;
    if (hipMalloc(&place, sizeof *place) || hipMemset(place, 0, sizeof *place))
        return 1;
    if (argc > 2 &&
        (hipModuleLoad(&module, argv[2]) || hipModuleGetFunction(&loaded, module, "walk") ||
         hipModuleGetGlobal((hipDeviceptr_t *)&step, &size, module, "stride")))
        return 1;
    // The recorder may first meet the variable after this, when it is no longer as it was loaded.
    *step = 5;
    for (int round = 0; round < 2; round++) {
        if ((loaded
                 ? hipModuleLaunchKernel(loaded, 1, 1, 1, 1, 1, 1, 0, nullptr, arguments, nullptr)
                 : hipLaunchKernel((void *)walk, 1, 1, arguments, 0, nullptr)) ||
            hipMemcpy(&reached, place, sizeof reached, hipMemcpyDeviceToHost))
            return 1;
        *step += round ? 0 : atoi(argv[1]);
    }
    printf("%d\n", reached);
}
#endif

// Variables that both the host and a kernel write. Any argument changes what the host writes.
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
int main(int argc, char **)
{
    int *place, reached;
    if (hipMalloc(&place, sizeof *place) || hipMemset(place, 0, sizeof *place))
        return 1;
    // The recorder first meets the variable after this, when it is no longer as it was loaded.
    stride = 5;
    for (int round = 0; round < 2; round++) {
        walk<<<1, 1>>>(place);
        if (hipMemcpy(&reached, place, sizeof reached, hipMemcpyDeviceToHost))
            return 1;
        stride += argc;
    }
    printf("%d after %d turns\n", reached, turns);
}
#endif

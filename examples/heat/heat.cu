/* The example for CUDA and for HIP, whose calls differ only in their prefix. */
#include <stdlib.h>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#else
#define GPU(name) cuda##name
#endif

#include "heat.h"

static void check(GPU(Error_t) status)
{
    if (status == GPU(Success))
        return;
    fprintf(stderr, "heat: %s\n", GPU(GetErrorString)(status));
    exit(1);
}

int main()
{
    static float host[SIDE * SIDE];
    float *plates[2];
    check(GPU(Malloc)(&plates[0], PLATE_BYTES));
    check(GPU(Malloc)(&plates[1], PLATE_BYTES));
#ifndef UNSET
    check(GPU(Memcpy)(plates[0], host, PLATE_BYTES, GPU(MemcpyHostToDevice)));
#endif

    for (int step = 0; step < STEPS; step++) {
        float *plate = plates[step % 2], *next = plates[1 - step % 2];
        warm<<<1, dim3(FLAME_SIDE, FLAME_SIDE)>>>(plate, DEGREES_PER_STEP);
        diffuse<<<dim3(SIDE / TILE, SIDE / TILE), dim3(TILE, TILE)>>>(plate, next);
        check(GPU(GetLastError)());
    }

    check(GPU(Memcpy)(host, plates[STEPS % 2], PLATE_BYTES, GPU(MemcpyDeviceToHost)));
    report(host);
    check(GPU(Free)(plates[0]));
    check(GPU(Free)(plates[1]));
    return 0;
}

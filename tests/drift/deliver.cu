/* For the CUDA double alone, whose kernels can read any of the host's memory. See mirror.py. */
#include <string.h>

struct delivery {
    void *to[4];
    const void *source[4];
    size_t size[4];
    const void *inputs[16];
};

extern "C" __global__ void deliver(delivery job)
{
    for (int i = 0; i < 4 && job.to[i]; i++)
        memcpy(job.to[i], job.source[i], job.size[i]);
}

#ifdef DOUBLE_KERNEL
DOUBLE_KERNEL(deliver);
#endif

/* The trainer's kernels, and the one through which the double of NCCL does its work. */
inline __device__ unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void layer(float *to, const float *from, const float *weights)
{
    to[thread_number()] = from[thread_number()] * weights[thread_number()] + 1;
}

__global__ void root(float *to, const float *from)
{
    to[thread_number()] = sqrtf(from[thread_number()]);
}

/* The same, with a name that tells no type. */
extern "C" __global__ void plain_root(float *to, const float *from)
{
    to[thread_number()] = sqrtf(from[thread_number()]);
}

__global__ void update(float *weights, const float *gradients)
{
    weights[thread_number()] += gradients[thread_number()] / 64;
}

extern "C" __global__ void ncclDevKernel_Generic(void (*run)(void *), void *work, long long *flags)
{
    *flags = clock64();
    if (run)
        run(work);
}

#ifdef DOUBLE_KERNEL
DOUBLE_KERNEL(layer);
DOUBLE_KERNEL(root);
DOUBLE_KERNEL(plain_root);
DOUBLE_KERNEL(update);
DOUBLE_KERNEL(ncclDevKernel_Generic);
#endif

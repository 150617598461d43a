/* Each takes (out, in, n, k), and has 32 threads in a block. nvcc and the double both build them. */
#include <cstdio>

#define KERNEL(name) extern "C" __global__ void name(float *out, const float *in, int n, int k)
#define I int(blockIdx.x * blockDim.x + threadIdx.x)

__device__ float calls;

KERNEL(ramp)
{
    if (I < n)
        out[I] = float(I + k) + 0.25f;
}

KERNEL(twice)
{
    if (I < n)
        out[I] = 2 * in[I] + float(k);
}

KERNEL(accumulate)
{
    if (I < n)
        out[I] += in[I] + 1;
}

KERNEL(duplicate)
{
    if (I < n)
        out[I] = in[I];
}

KERNEL(every_other)
{
    if (I < n && I % 2 == k % 2)
        out[I] = float(I) + 0.5f;
}

/* The order of its additions decides how they round. */
KERNEL(total)
{
    if (I < n)
        atomicAdd(out + I % 4, in[I] * (1 + float(I * 7919 % 1000) / 7) * (I / 32 % 2 ? 1 : -1));
}

/* Whole numbers add up alike in any order. */
KERNEL(tally)
{
    if (I < n)
        atomicAdd(out + I % 4, 1.0f);
}

KERNEL(overrun)
{
    if (I < n + k)
        out[I] = -float(I) - 1.5f;
}

KERNEL(clear_too_much)
{
    if (I < n + k)
        out[I] = 0;
}

KERNEL(poke)
{
    if (I < n)
        out[I] += 1;
    if (I == 0)
        out[k] += 77;
}

KERNEL(look_ahead)
{
    if (I < n)
        out[I] = in[I] + in[I + k];
}

KERNEL(count_calls)
{
    if (I == 0)
        out[0] = calls += 1;
}

KERNEL(speak)
{
    if (I == 0)
        printf("spoken by launch with k = %d\n", k);
}

/* Gives up after about five seconds. */
KERNEL(await_flag)
{
    for (int i = 0; I == 0 && i < 50000 && !*(volatile const float *)in; i++)
        __nanosleep(100000);
    if (I == 0)
        out[0] = *(volatile const float *)in;
}

#ifdef DOUBLE_KERNEL
DOUBLE_KERNEL(ramp);
DOUBLE_KERNEL(twice);
DOUBLE_KERNEL(accumulate);
DOUBLE_KERNEL(duplicate);
DOUBLE_KERNEL(every_other);
DOUBLE_KERNEL(total);
DOUBLE_KERNEL(tally);
DOUBLE_KERNEL(overrun);
DOUBLE_KERNEL(clear_too_much);
DOUBLE_KERNEL(poke);
DOUBLE_KERNEL(look_ahead);
DOUBLE_KERNEL(count_calls);
DOUBLE_KERNEL(speak);
DOUBLE_KERNEL(await_flag);
#endif

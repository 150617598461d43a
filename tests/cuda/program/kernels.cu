/* Compiled by nvcc, and again for the host, where the test double runs them. */
#include "kernels.h"
#include "texture_kernels.h"

struct alignas(64) tensor_map {
    float *address; /* only the double's kernels look inside */
    char rest[120];
};

__device__ float totals[THREADS];
__device__ float *target;
__constant__ float weight = 1;

inline __device__ unsigned thread_number()
{
    return blockIdx.x * blockDim.x + threadIdx.x;
}

__global__ void scale(float *to, const float *from, float factor)
{
    to[thread_number()] = from[thread_number()] * factor;
}

extern "C" __global__ void stamp(float *to, float value)
{
    to[thread_number()] = value + float(thread_number());
}

__global__ void run_job(job job)
{
    job.middle[threadIdx.x] = job.end[-1 - int(threadIdx.x)] * job.sign + job.step;
    *job.echo = job.number;
}

__global__ void scatter(float *const *table, float value)
{
    table[blockIdx.x][threadIdx.x] += value;
}

__global__ void make_table(float **table, float *first, float *second)
{
    table[0] = first;
    table[1] = second;
}

__global__ void weigh()
{
    target[threadIdx.x] = totals[threadIdx.x] += weight;
}

/* Lists the threads in the order of their arrival. */
__global__ void race(unsigned *order)
{
    order[1 + atomicAdd(order, 1u)] = thread_number();
}

/* Its 500th step also writes far away, and may write the time there. */
__global__ void wander(float *to, int step, int distance, bool noisy)
{
    to[threadIdx.x] = float(step);
    if (step == 500 && threadIdx.x == 0)
        to[distance] = noisy ? float(clock64() % 16777213) : 1;
}

__global__ void poke(float *to, long index)
{
    to[index] = 1;
}

/* Gives up after about half a minute, so that a failing test leaves the GPU free. */
__global__ void meet(volatile unsigned *mine, volatile unsigned *other, float *met)
{
    *mine = 1;
    __threadfence_system();
    for (int i = 0; i < 300000 && !*other; i++)
        __nanosleep(100000);
    *met = float(*other);
}

__global__ void report_shape(float *to)
{
#ifdef DOUBLE_KERNEL
    unsigned cluster = std::max(double_launch_shape->cluster[0], 1u);
    unsigned shared_bytes = double_launch_shape->shared_bytes;
#else
    unsigned cluster, shared_bytes;
    asm("mov.u32 %0, %%cluster_nctaid.x;" : "=r"(cluster));
    asm("mov.u32 %0, %%dynamic_smem_size;" : "=r"(shared_bytes));
#endif
    to[thread_number()] = float(cluster + shared_bytes);
}

inline __device__ void store_through(const tensor_map *map, float value)
{
#ifdef DOUBLE_KERNEL
    map->address[threadIdx.x] = value;
#else
    __shared__ __align__(128) float tile[THREADS];
    tile[threadIdx.x] = value;
    asm volatile("fence.proxy.async;" ::: "memory");
    __syncthreads();
    if (threadIdx.x == 0)
        asm volatile("cp.async.bulk.tensor.1d.global.shared::cta.bulk_group [%0, {%1}], [%2];"
                     "cp.async.bulk.commit_group;"
                     "cp.async.bulk.wait_group 0;" ::"l"(map),
                     "r"(0), "r"(unsigned(__cvta_generic_to_shared(tile)))
                     : "memory");
#endif
}

extern "C" __global__ void store_tile(const __grid_constant__ tensor_map map, float value)
{
    store_through(&map, value);
}

extern "C" __global__ void store_tile_by_address(const tensor_map *map, float value)
{
    store_through(map, value);
}

#ifdef DOUBLE_KERNEL
#define __cluster_dims__(...)
#endif

extern "C" __global__ void __cluster_dims__(2, 1, 1) stamp_in_pairs(float *to)
{
    to[thread_number()] = 1;
}

#ifdef DOUBLE_KERNEL
DOUBLE_KERNEL(stamp_in_pairs);
DOUBLE_KERNEL(scale);
DOUBLE_KERNEL(stamp);
DOUBLE_KERNEL(run_job);
DOUBLE_KERNEL(scatter);
DOUBLE_KERNEL(make_table);
DOUBLE_KERNEL(weigh);
DOUBLE_KERNEL(race);
DOUBLE_KERNEL(wander);
DOUBLE_KERNEL(poke);
DOUBLE_KERNEL(meet);
DOUBLE_KERNEL(report_shape);
DOUBLE_KERNEL(store_tile);
DOUBLE_KERNEL(store_tile_by_address);
#endif

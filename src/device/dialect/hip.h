/* The scan kernel's language for hiprtc, which brings HIP's built-in names itself. */
typedef unsigned long long digest_u64;
typedef unsigned digest_u32;

#ifndef SCAN_THREADS
#define SCAN_THREADS 128
#endif

#define DIGEST_FUNCTION static inline __device__ __attribute__((always_inline))
/* Without the bound, registers are budgeted for 1,024 threads and spill. */
#define SCAN_ENTRY extern "C" __global__ __launch_bounds__(SCAN_THREADS)
#define SCAN_SHARED __shared__
#define SCAN_GLOBAL
#define SCAN_LOCAL

#define scan_thread() (SCAN_THREADS > 1 ? (digest_u32)threadIdx.x : 0u)
#define scan_block_index() ((digest_u32)blockIdx.x)
#define scan_block_count() ((digest_u32)gridDim.x)
#if SCAN_THREADS > 1
#define scan_barrier() __syncthreads()
#else
#define scan_barrier()
#endif
#ifdef __HIP_PLATFORM_SPIRV__
#define scan_rejoin() scan_barrier()
#endif
#define scan_fence() __threadfence()
#define scan_fence_system() __threadfence_system()
#define scan_fence_host() scan_fence_system()
#define scan_atomic_add64 atomicAdd
#define scan_atomic_exchange64 atomicExch
#define scan_atomic_add32 atomicAdd
#define scan_atomic_max32 atomicMax

DIGEST_FUNCTION void scan_load_pair(const unsigned char *from, digest_u64 *a, digest_u64 *b)
{
    const digest_u64 *pair = (const digest_u64 *)__builtin_assume_aligned(from, 16);
    *a = pair[0];
    *b = pair[1];
}

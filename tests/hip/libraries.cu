// Numbers from rocRAND, which rocPRIM sorts, scans and sums. Any argument changes the seed.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <cstring>
#include <rocprim/device/device_radix_sort.hpp>
#include <rocprim/device/device_reduce.hpp>
#include <rocprim/device/device_scan.hpp>
#include <rocrand/rocrand_kernel.h>

#define CHECK(call)                                                                                \
    if (int status = (call))                                                                       \
    printf("%s: error %d\n", #call, status), exit(1)

// Enough that the sort merges and the scan looks back, and so few that its sums are exact.
const size_t count = 16384, threads = 256;

__global__ void draw(float *numbers, unsigned long long seed)
{
    unsigned i = blockIdx.x * blockDim.x + threadIdx.x;
    rocrand_state_philox4x32_10 state;
    rocrand_init(seed, i, 0, &state);
    numbers[i] = rocrand(&state) % 1000;
}

static float *allocate(size_t bytes)
{
    float *memory;
    CHECK(hipMalloc(&memory, bytes));
    return memory;
}

// Each algorithm is called twice: first to ask how much room it needs.
template <class Algorithm> static void run(Algorithm algorithm)
{
    size_t bytes;
    CHECK(algorithm(nullptr, bytes));
    float *room = allocate(bytes);
    CHECK(algorithm(room, bytes));
    CHECK(hipFree(room));
}

int main(int argc, char **)
{
    const size_t size = count * sizeof(float);
    float *drawn = allocate(size), *sorted = allocate(size), *sums = allocate(size), total;
    rocprim::plus<float> add;
    draw<<<count / threads, threads>>>(drawn, argc);
    run([&](void *room, size_t &bytes) {
        return rocprim::radix_sort_keys(room, bytes, drawn, sorted, count);
    });
    run([&](void *room, size_t &bytes) {
        return rocprim::inclusive_scan(room, bytes, sorted, sums, count, add);
    });
    run([&](void *room, size_t &bytes) {
        return rocprim::reduce(room, bytes, sums, drawn, 0.0f, count, add);
    });
    CHECK(hipMemcpy(&total, drawn, sizeof total, hipMemcpyDeviceToHost));
    printf("%.9g\n", total);
}

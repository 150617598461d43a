/* kerntape's own sketch kernel, compiled for the host as blocks of one thread. */
#include "doubles/internal.h"

#include "device/sketcher.h"

#define SCAN_THREADS 1
#define SCAN_GLOBAL
#define SCAN_LOCAL
#define SKETCH_UNROLLED _Pragma("GCC unroll 8")

#define scan_thread() 0u
#define scan_barrier()
#define scan_fence()
#define scan_fence_host() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define scan_load_pair(from, a, b) (memcpy(a, from, 8), memcpy(b, (from) + 8, 8))
#define scan_atomic_add32(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)

#include "tape/sketch_definition.h"

#include "device/sketch_entry.h"

static void run(const struct double_kernel *kernel, const struct double_shape *shape,
                void **arguments, uint64_t seed)
{
    (void)kernel;
    struct sketch_block block;
    for (uint32_t i = 0; i < shape->grid[0]; i++)
        sketch_run_block(&block, arguments[0], (i + seed % shape->grid[0]) % shape->grid[0]);
}

const struct double_kernel sketch_kernel = {
    .run = run, .parameter_count = 1, .sizes = {sizeof(struct sketch_batch)}};

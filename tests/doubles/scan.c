/* kerntape's own scan kernel, compiled for the host as one block of one thread. */
#include "doubles/internal.h"

#include "device/scan_launch.h"
#include "device/sketcher.h"

#define SCAN_THREADS 1
#define SCAN_ENTRY static
#define SCAN_SHARED
#define SCAN_GLOBAL
#define SCAN_LOCAL

#define scan_thread() ((digest_u32)0)
#define scan_block_index() 0u
#define scan_block_count() 1u
#define scan_barrier()
#define scan_fence() __atomic_thread_fence(__ATOMIC_SEQ_CST)
#define scan_fence_system() scan_fence()
#define scan_fence_host() scan_fence()
#define scan_load_pair(from, a, b) (memcpy(a, from, 8), memcpy(b, (from) + 8, 8))

/* Only a chunk's state and the bays are shared with other streams' scans. */
#define scan_atomic_exchange64(place, value) __atomic_exchange_n(place, value, __ATOMIC_RELAXED)
#define scan_atomic_add64(place, value) __atomic_fetch_add(place, value, __ATOMIC_RELAXED)
#define scan_atomic_add32 scan_atomic_add64

static digest_u32 scan_atomic_max32(digest_u32 *place, digest_u32 value)
{
    digest_u32 old = __atomic_load_n(place, __ATOMIC_RELAXED);
    while (old < value && !__atomic_compare_exchange_n(place, &old, value, false, __ATOMIC_RELAXED,
                                                       __ATOMIC_RELAXED))
        continue;
    return old;
}

#include "device/scan_kernel.h"
#include "device/scan_save.h"

#include "device/scan_entries.h"

#define RUNNER(entry, parameter_type)                                                              \
    static void run_##entry(const struct double_kernel *kernel, const struct double_shape *shape,  \
                            void **arguments, uint64_t seed)                                       \
    {                                                                                              \
        (void)kernel, (void)shape, (void)seed;                                                     \
        kerntape_##entry(*(parameter_type *)arguments[0]);                                         \
    }

RUNNER(scan_few, struct scan_few)
RUNNER(scan_many, struct scan_many)
RUNNER(scan_stored, struct scan_stored *)
RUNNER(gather, struct scan_gather)

static const struct double_kernel entries[SCAN_ENTRIES] = {
    [SCAN_ENTRY_FEW] = {.run = run_scan_few,
                        .parameter_count = 1,
                        .sizes = {sizeof(struct scan_few)}},
    [SCAN_ENTRY_MANY] = {.run = run_scan_many,
                         .parameter_count = 1,
                         .sizes = {sizeof(struct scan_many)}},
    [SCAN_ENTRY_STORED] = {.run = run_scan_stored, .parameter_count = 1, .sizes = {sizeof(void *)}},
    [SCAN_ENTRY_GATHER] = {.run = run_gather,
                           .parameter_count = 1,
                           .sizes = {sizeof(struct scan_gather)}},
};

const struct double_kernel *kernel_of_kerntape(const char *symbol)
{
    for (size_t i = 0; i < COUNT_OF(entries); i++)
        if (!strcmp(symbol, scan_entry_names[i]))
            return &entries[i];
    return strcmp(symbol, SKETCH_ENTRY_NAME) ? NULL : &sketch_kernel;
}

bool kernel_is_kerntapes(const struct double_kernel *kernel)
{
    return (uintptr_t)kernel - (uintptr_t)entries < sizeof entries || kernel == &sketch_kernel;
}

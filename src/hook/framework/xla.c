/*
 * The bounds of XLA's buffers, which JAX's arrays are. They come from a tsl::BFCAllocator inside
 * the PJRT plug-in, which exports none of its functions, so they are wrapped in its virtual table.
 * The wrappers hand on every register that may hold an argument, and believe only what looks right,
 * so a version whose table is in another order runs as ever.
 */
#include <errno.h>

#include "capture/capture.h"
#include "hook/framework/allocators.h"
#include "hook/framework/patch.h"

#define MOST_TABLES 8
#define LEAST_ALIGNMENT 256
#define LARGEST_ALIGNMENT (1 << 21)

/* After tsl::Allocator's two destructors and Name. */
enum slot {
    ALLOCATE = 3,             /* void *AllocateRaw(size_t alignment, size_t size) */
    ALLOCATE_WITH_ATTRIBUTES, /* the same, and const AllocationAttributes & */
    DEALLOCATE,               /* void DeallocateRaw(void *) */
    SLOTS,
};

struct result {
    uintptr_t first, second;
};

typedef struct result method(uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t, uintptr_t);

static method *real[SLOTS];

static void note(uint64_t address, uint64_t size)
{
    int saved_errno = errno;
    if (address && address % LEAST_ALIGNMENT == 0)
        capture_note_buffer(address, size, CAPTURE_BUFFER_PACKED);
    errno = saved_errno;
}

static struct result allocated(uintptr_t alignment, uintptr_t size, struct result result)
{
    if (size && __builtin_popcountl(alignment) == 1 && alignment <= LARGEST_ALIGNMENT)
        note(result.first, size);
    return result;
}

static struct result allocate(uintptr_t self, uintptr_t alignment, uintptr_t size, uintptr_t d,
                              uintptr_t e, uintptr_t f)
{
    return allocated(alignment, size, real[ALLOCATE](self, alignment, size, d, e, f));
}

static struct result allocate_with_attributes(uintptr_t self, uintptr_t alignment, uintptr_t size,
                                              uintptr_t d, uintptr_t e, uintptr_t f)
{
    return allocated(alignment, size,
                     real[ALLOCATE_WITH_ATTRIBUTES](self, alignment, size, d, e, f));
}

/* Noted first, since another thread may be given the same bytes at once. */
static struct result deallocate(uintptr_t self, uintptr_t address, uintptr_t c, uintptr_t d,
                                uintptr_t e, uintptr_t f)
{
    note(address, 0);
    return real[DEALLOCATE](self, address, c, d, e, f);
}

/* False for a subclass with versions of its own, which one wrapper cannot stand for too. */
static bool wrap(const struct module *plugin, void **table)
{
    static method *const wrappers[SLOTS] = {[ALLOCATE] = allocate,
                                            [ALLOCATE_WITH_ATTRIBUTES] = allocate_with_attributes,
                                            [DEALLOCATE] = deallocate};
    /* From the end, so that no buffer is noted whose release would be missed. */
    for (int slot = DEALLOCATE; slot >= ALLOCATE; slot--) {
        real[slot] = real[slot] ?: table[slot];
        if (table[slot] != real[slot] || !patch_write(plugin, &table[slot], wrappers[slot]))
            return false;
    }
    return true;
}

static bool is_plugin(const struct module *module)
{
    const char *name = basename(module->path);
    return module_function(module, "GetPjrtApi") &&
           (strstr(name, "cuda") || strstr(name, "rocm") || strstr(name, "gpu"));
}

void xla_attach(void)
{
    static bool tried;
    struct module plugin = tried ? (struct module){0} : module_find(is_plugin);
    if (!plugin.dynamic)
        return;
    tried = true;
    void **tables[MOST_TABLES];
    size_t count = patch_find_tables(&plugin, "N3tsl12BFCAllocatorE", SLOTS, tables, MOST_TABLES);
    size_t wrapped = 0;
    for (size_t i = 0; i < count; i++)
        wrapped += wrap(&plugin, tables[i]);
    if (!count || wrapped < count)
        capture_note("This XLA's allocator is not known, so its buffers may lack bounds. "
                     "XLA_PYTHON_CLIENT_ALLOCATOR=platform gives them.");
}

/*
 * The libraries have thousands of functions, and programs reach them in many ways, so the call is
 * found on the stack. Unwinding is slow. It is done once for each path to a launch, and the path is
 * known again by the depth of the stack and the return addresses in it.
 */
#include "hook/framework/context/libraries.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <pthread.h>
#include <stdlib.h>

#include "base/map.h"
#include "hook/framework/context/shared.h"
#include "hook/modules.h"

/* Elsewhere, a return address on the stack may be signed. */
#if defined(__x86_64__)

enum {
    MAX_FRAMES = 64,
    MAX_MARKS = 4,
    MAX_PATHS = 64, /* at one depth */
};

/* A return address, and where on the stack it lies. */
struct mark {
    void *const *slot;
    const void *value;
};

struct path {
    struct mark marks[MAX_MARKS];
    const char *call;
    struct path *next;
};

static const char *library_at(const void *address)
{
    static const char *const libraries[][2] = {
        {"libcublas", "cuBLAS"},     {"libcudnn", "cuDNN"},       {"libcufft", "cuFFT"},
        {"libcusolver", "cuSOLVER"}, {"libcusparse", "cuSPARSE"}, {"libcurand", "cuRAND"},
        {"librocblas", "rocBLAS"},   {"libhipblas", "hipBLAS"},   {"libMIOpen", "MIOpen"},
        {"librocfft", "rocFFT"},     {"libhipfft", "hipFFT"},
    };
    struct module module = module_at(address);
    for (size_t i = 0; module.dynamic && i < COUNT_OF(libraries); i++)
        if (strncmp(basename(module.path), libraries[i][0], strlen(libraries[i][0])) == 0)
            return libraries[i][1];
    return NULL;
}

/* A function that ends by jumping to an inner one has left no frame. */
static const char *name_call(const void *return_address)
{
    const char *inside = (const char *)return_address - 1;
    Dl_info found;
    if (!dladdr(inside, &found) || !found.dli_sname || found.dli_sname[0] == '_')
        return library_at(inside);
    context_lock();
    const char *name = context_keep(bytes_of_text(found.dli_sname));
    context_unlock();
    return name;
}

BEFORE_SANITIZERS static void find_slots(void *const *slot, void *const *frames, int count,
                                         void *const *slots[])
{
    for (int i = 0; i < count; slot++)
        if (*slot == frames[i])
            slots[i++] = slot;
}

static struct path unwind(void *const *base)
{
    void *frames[MAX_FRAMES];
    int count = backtrace(frames, MAX_FRAMES), first = 0;
    /* What lies below the base is being overwritten now. */
    while (first < count && frames[first] != base[1])
        first++;
    int nearest = first;
    for (struct module module;
         nearest < count && (module = module_at(frames[nearest]), module_is_ours(&module));)
        nearest++;
    int outside = nearest;
    while (outside < count && library_at(frames[outside]))
        outside++;
    struct path path = {0};
    if (outside >= count)
        return path;
    void *const *slots[MAX_FRAMES];
    find_slots(base, frames + first, outside + 1 - first, slots + first);
    const int marked[MAX_MARKS] = {nearest, (nearest + outside) / 2, MAX(outside - 1, nearest),
                                   outside};
    for (size_t i = 0; i < MAX_MARKS; i++)
        path.marks[i] = (struct mark){slots[marked[i]], frames[marked[i]]};
    path.call = outside > nearest ? name_call(frames[outside - 1]) : NULL;
    return path;
}

BEFORE_SANITIZERS static bool is_current(const struct path *path)
{
    for (size_t i = 0; i < MAX_MARKS && path->marks[i].slot; i++)
        if (*path->marks[i].slot != path->marks[i].value)
            return false;
    return true;
}

__attribute__((noinline)) const char *library_call_here(void)
{
    static struct map paths;
    void *const *base = __builtin_frame_address(0);
    uint64_t key = map_mix((uintptr_t)base, (uintptr_t)pthread_self());
    size_t count = 0;
    context_lock();
    const struct path *known = map_get_pointer(&paths, key);
    for (; known && !is_current(known); known = known->next)
        count++;
    context_unlock();
    if (known || count >= MAX_PATHS)
        return known ? known->call : NULL;

    struct path *path = malloc(sizeof *path);
    if (!path)
        return NULL;
    *path = unwind(base);
    const char *call = path->call;
    context_lock();
    path->next = map_get_pointer(&paths, key);
    if (!map_put_pointer(&paths, key, path))
        free(path);
    context_unlock();
    return call;
}

#else

const char *library_call_here(void)
{
    return NULL;
}

#endif

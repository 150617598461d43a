/*
 * The bounds of PyTorch's tensors. Its caching allocator reports each block that it hands out or
 * takes back, from one of its libraries to another, whether or not a profiler is listening. A block
 * is larger than its tensor, so the size is taken from the call that asked for it.
 */
#include "capture/capture.h"
#include "device/vendor/function.h"
#include "hook/framework/allocators.h"
#include "hook/framework/context/torch.h"
#include "hook/framework/patch.h"
#include "hook/hook.h"
#include "hook/journal.h"

#define DEVICE_TYPE_CPU 0
/* c10::Allocator's virtual functions are its two destructors, and then allocate. */
#define ALLOCATE_SLOT 2

/* c10::DataPtr. The caller provides its place, which is handed on untouched. */
struct data_pointer {
    void *words[4];
};

static struct data_pointer (*real_allocate)(void *allocator, size_t size);
/* The size that this thread is asking for, until its block is reported. */
static HOOK_THREAD_LOCAL size_t requested;

static struct data_pointer allocate(void *allocator, size_t size)
{
    requested = size;
    return real_allocate(allocator, size);
}

static void **allocator_variable(const struct module *module)
{
    return module_function(module, "_ZN3c104cuda20CUDACachingAllocator9allocatorE")
               ?: module_function(module, "_ZN3c103hip19HIPCachingAllocator9allocatorE");
}

static bool has_allocator(const struct module *module)
{
    return allocator_variable(module) != NULL;
}

/* Its other allocators report no blocks: each tensor is an allocation, or the user's affair. */
void pytorch_attach(void)
{
    struct module library = real_allocate ? (struct module){0} : module_find(has_allocator);
    void ***allocator = library.dynamic ? *allocator_variable(&library) : NULL;
    if (!allocator || !strstr(patch_class_of(allocator), "NativeCachingAllocator"))
        return;
    real_allocate = (*allocator)[ALLOCATE_SLOT];
    patch_write(&library, &(*allocator)[ALLOCATE_SLOT], allocate);
}

static void note_block(uint64_t address, uint64_t block_size)
{
    uint64_t size = requested && requested <= block_size ? requested : block_size;
    requested = 0;
    capture_note_buffer(address, size, CAPTURE_BUFFER_TENSOR);
    static _Atomic bool looked;
    if (real_allocate || looked)
        return;
    looked = true;
    pytorch_attach();
    if (!real_allocate)
        capture_note("This PyTorch's allocator is not known, so tensors include their padding.");
}

API_FUNCTION(void, _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE, void *block, int64_t size,
             size_t allocated, size_t reserved, int8_t device_type)

HOOK_PROBE(_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE)
{
    if (args->device_type != DEVICE_TYPE_CPU && args->size > 0)
        note_block((uintptr_t)args->block, (uint64_t)args->size);
    else if (args->device_type != DEVICE_TYPE_CPU && args->size < 0)
        capture_note_buffer((uintptr_t)args->block, 0, CAPTURE_BUFFER_TENSOR);
    if (args->device_type != DEVICE_TYPE_CPU)
        torch_note_block((uintptr_t)args->block, args->size);
    hook_forward(call);
}

API_FUNCTION(void, _ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE, int64_t size,
             size_t allocated, size_t reserved, int8_t device_type)

/* The request ends in an exception, and must not pass for that of the next block. */
HOOK_PROBE(_ZN3c1027reportOutOfMemoryToProfilerElmmNS_6DeviceE)
{
    requested = 0;
    hook_forward(call);
}

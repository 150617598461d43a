/* Allocations and frees of every kind. */
#include "hook/common/mappings.h"
#include "hook/common/registry.h"
#include "hook/framework/allocators.h"
#include "hook/hip/context.h"

/* From registered host memory to the address at which kernels see it. */
static struct registry device_views;

static struct capture_device *current_device(struct hook_call *call)
{
    return hip_context_device(hip_context_of(call, HIP_CURRENT_DEVICE));
}

static void add_memory(struct hook_call *call, enum tape_memory_kind kind, const void *address,
                       uint64_t size, bool has_contents)
{
    struct capture_allocation memory = {
        .kind = kind, .address = (uintptr_t)address, .size = size, .has_contents = has_contents};
    if (address && size)
        capture_allocate(current_device(call), &memory);
}

static void allocate(struct hook_call *call, enum tape_memory_kind kind, void *const *address,
                     uint64_t size)
{
    allocators_attach();
    current_device(call); /* the recorder takes its own memory before the program fills the card */
    if (hook_forward(call) == hipSuccess && address)
        add_memory(call, kind, *address, size, false);
}

HOOK_PROBE(hipMalloc)
{
    allocate(call, TAPE_MEMORY_DEVICE, args->ptr, args->size);
}

HOOK_PROBE(hipExtMallocWithFlags)
{
    if (args->flags != hipMallocSignalMemory)
        allocate(call, TAPE_MEMORY_DEVICE, args->ptr, args->sizeBytes);
    else if (hook_forward(call) == hipSuccess)
        add_memory(call, TAPE_MEMORY_PINNED, *args->ptr, args->sizeBytes, true);
}

HOOK_PROBE(hipMallocManaged)
{
    allocate(call, TAPE_MEMORY_MANAGED, args->dev_ptr, args->size);
}

HOOK_PROBE(hipMallocHost)
{
    allocate(call, TAPE_MEMORY_PINNED, args->ptr, args->size);
}
HOOK_SAME_PROBE(hipMemAllocHost, hipMallocHost);
HOOK_SAME_PROBE(hipHostMalloc, hipMallocHost);
HOOK_SAME_PROBE(hipHostAlloc, hipMallocHost);
HOOK_SAME_PROBE(hipExtHostAlloc, hipMallocHost);

HOOK_PROBE(hipMallocPitch)
{
    if (hook_forward(call) == hipSuccess && args->width && args->height)
        add_memory(call, TAPE_MEMORY_DEVICE, *args->ptr, *args->pitch * args->height, false);
}
HOOK_SAME_PROBE(hipMemAllocPitch, hipMallocPitch);

HOOK_PROBE(hipMalloc3D)
{
    const hipExtent extent = args->extent;
    if (hook_forward(call) == hipSuccess && extent.width && extent.height)
        add_memory(call, TAPE_MEMORY_DEVICE, args->pitchedDevPtr->ptr,
                   args->pitchedDevPtr->pitch * extent.height * extent.depth, false);
}

static void allocate_in_order(struct hook_call *call, void *const *address, uint64_t size,
                              hipStream_t stream)
{
    struct hip_target target = hip_target_of(call, stream);
    if (hook_forward(call) == hipSuccess && target.stream && size)
        capture_allocate(target.device, &(struct capture_allocation){.kind = TAPE_MEMORY_POOL,
                                                                     .address = (uintptr_t)*address,
                                                                     .size = size,
                                                                     .stream = target.stream});
}

HOOK_PROBE(hipMallocAsync)
{
    allocate_in_order(call, args->dev_ptr, args->size, args->stream);
}

HOOK_PROBE(hipMallocFromPoolAsync)
{
    allocate_in_order(call, args->dev_ptr, args->size, args->stream);
}

static bool release(struct hook_call *call, const void *address, uint64_t size,
                    struct capture_stream *stream)
{
    capture_free_begin((uintptr_t)address, size, stream);
    capture_free_end((uintptr_t)address, size, hook_forward(call) == hipSuccess);
    return call->status == hipSuccess;
}

/* The runtime waits for the device before it frees anything but a pool's memory. */
HOOK_PROBE(hipFree)
{
    struct tape_allocation allocation;
    bool waits = capture_find_memory((uintptr_t)args->ptr, &allocation) &&
                 allocation.kind != TAPE_MEMORY_POOL;
    if (release(call, args->ptr, 0, NULL) && waits)
        waits_device_finished(current_device(call));
}
HOOK_SAME_PROBE(hipFreeHost, hipFree);
HOOK_SAME_PROBE(hipHostFree, hipFree);

HOOK_PROBE(hipIpcCloseMemHandle)
{
    release(call, args->devPtr, 0, NULL);
}

HOOK_PROBE(hipFreeAsync)
{
    struct hip_target target = hip_target_of(call, args->stream);
    if (target.captured)
        hook_forward(call);
    else
        release(call, args->dev_ptr, 0, target.stream);
}

static void count_mirrored(struct hook_call *call, int change)
{
    struct hip_device *device = hip_device_of(current_device(call));
    if (device && device->runtime.is_chipstar)
        device->mirrored_ranges += change;
}

HOOK_PROBE(hipHostRegister)
{
    const struct hip_runtime *runtime = hip_runtime_of(call);
    current_device(call);
    if (hook_forward(call) != hipSuccess || !runtime)
        return;
    HIP_VISIT(runtime, HIP_CURRENT_DEVICE);
    void *view = args->hostPtr;
    runtime->hipHostGetDevicePointer(&view, args->hostPtr, 0);
    registry_put(&device_views, args->hostPtr, view);
    count_mirrored(call, 1);
    add_memory(call, TAPE_MEMORY_PINNED, view, args->sizeBytes, true);
}

HOOK_PROBE(hipHostUnregister)
{
    void *view = registry_find(&device_views, args->hostPtr);
    if (release(call, view, 0, NULL) && registry_remove(&device_views, args->hostPtr))
        count_mirrored(call, -1);
}

/* Another process made it, and the call does not say how large it is. */
static void import(struct hook_call *call, void *const *address)
{
    const struct hip_runtime *runtime = hip_runtime_of(call);
    if (hook_forward(call) != hipSuccess || !runtime ||
        capture_find_memory((uintptr_t)*address, NULL))
        return;
    HIP_VISIT(runtime, HIP_CURRENT_DEVICE);
    void *base;
    size_t size;
    if (HIP_TRY(runtime, NULL, hipMemGetAddressRange, &base, &size, *address))
        add_memory(call, TAPE_MEMORY_DEVICE, *address, size - ((char *)*address - (char *)base),
                   true);
    else
        capture_gap(NULL, "%s gave memory of unknown size", call->name);
}

HOOK_PROBE(hipIpcOpenMemHandle)
{
    import(call, args->devPtr);
}

HOOK_PROBE(hipMemPoolImportPointer)
{
    import(call, args->dev_ptr);
}

HOOK_PROBE(hipIpcGetMemHandle)
{
    if (hook_forward(call) == hipSuccess)
        capture_memory_set_shared((uintptr_t)args->devPtr);
}

static void give_unseen_memory(struct hook_call *call, const char *what)
{
    if (hook_forward(call) != hipSuccess)
        return;
    capture_gap(NULL, "%s: %s is not followed", call->name, what);
    capture_note_unseen_memory();
}

HOOK_PROBE(hipExternalMemoryGetMappedBuffer)
{
    give_unseen_memory(call, "another API's memory");
}
HOOK_SAME_PROBE(hipGraphicsResourceGetMappedPointer, hipExternalMemoryGetMappedBuffer);

HOOK_PROBE(hipMemAddressReserve)
{
    if (hook_forward(call) == hipSuccess)
        mappings_reserve((uintptr_t)*args->ptr, args->size);
}

HOOK_PROBE(hipMemAddressFree)
{
    if (hook_forward(call) == hipSuccess)
        mappings_unreserve((uintptr_t)args->devPtr);
}

HOOK_PROBE(hipMemCreate)
{
    if (hook_forward(call) == hipSuccess)
        mappings_set_physical((uintptr_t)*args->handle, PHYSICAL_FRESH);
}

HOOK_PROBE(hipMemRelease)
{
    mappings_set_physical((uintptr_t)args->handle, PHYSICAL_USED);
    hook_forward(call);
}

HOOK_PROBE(hipMemExportToShareableHandle)
{
    /* Whoever imports it may write it before this process maps it. */
    if (hook_forward(call) == hipSuccess)
        mappings_set_physical((uintptr_t)args->handle, PHYSICAL_USED);
}

HOOK_PROBE(hipMemMap)
{
    if (hook_forward(call) == hipSuccess)
        mappings_map((uintptr_t)args->ptr, args->size, (uintptr_t)args->handle);
}

HOOK_PROBE(hipMemSetAccess)
{
    const uint64_t address = (uintptr_t)args->ptr;
    const hipMemAccessDesc *access = args->desc, *end = access ? access + args->count : NULL;
    for (const hipMemAccessDesc *one = access; one < end; one++)
        if (one->flags == hipMemAccessFlagsProtNone)
            mappings_revoke(address, args->size, one->location.id);
    if (hook_forward(call) != hipSuccess)
        return;
    for (const hipMemAccessDesc *one = access; one < end; one++) {
        if (one->flags == hipMemAccessFlagsProtNone ||
            one->location.type != hipMemLocationTypeDevice)
            continue;
        struct hip_context *context = hip_context_of(call, one->location.id);
        mappings_grant(address, args->size, one->location.id,
                       one->flags == hipMemAccessFlagsProtReadWrite, capture_device_find(context));
    }
}

HOOK_PROBE(hipMemUnmap)
{
    if (release(call, args->ptr, args->size, NULL))
        mappings_unmap((uintptr_t)args->ptr, args->size);
}

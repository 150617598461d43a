/* Allocations and frees of every kind. */
#include "hook/common/mappings.h"
#include "hook/common/registry.h"
#include "hook/cuda/streams.h"
#include "hook/framework/allocators.h"

/* How often another process's allocation has been opened. */
static struct registry imports;

static void note(const struct hook_call *call, enum tape_memory_kind kind, uint64_t address,
                 uint64_t size, bool has_contents)
{
    if (address && size)
        capture_allocate(cuda_capture_of(cuda_current_context(call)),
                         &(struct capture_allocation){kind, address, .size = size,
                                                      .has_contents = has_contents});
}

static void free_at(struct hook_call *call, uint64_t address, uint64_t size,
                    const struct cuda_stream *stream)
{
    capture_free_begin(address, size, stream ? stream->capture : NULL);
    capture_free_end(address, size, !hook_forward(call));
}

/* A framework that shares another's runtime may not have made any call of its own before. */
HOOK_PROBE(cuMemAlloc_v2)
{
    allocators_attach();
    if (!hook_forward(call))
        note(call, TAPE_MEMORY_DEVICE, *args->dptr, args->bytesize, false);
}

HOOK_PROBE(cuMemAllocPitch_v2)
{
    if (!hook_forward(call))
        note(call, TAPE_MEMORY_DEVICE, *args->dptr, *args->pPitch * args->Height, false);
}

HOOK_PROBE(cuMemAllocManaged)
{
    if (!hook_forward(call))
        note(call, TAPE_MEMORY_MANAGED, *args->dptr, args->bytesize, false);
}

/* The driver waits for the memory's context before it frees anything but a pool's memory. */
static void free_after_waiting(struct hook_call *call, uint64_t address)
{
    struct tape_allocation allocation;
    CUcontext owner = NULL;
    bool waits = capture_find_memory(address, &allocation) && allocation.kind != TAPE_MEMORY_POOL;
    if (waits)
        cuda_driver_of(call)->cuPointerGetAttribute(&owner, CU_POINTER_ATTRIBUTE_CONTEXT, address);
    free_at(call, address, 0, NULL);
    if (waits && !call->status)
        waits_device_finished(cuda_capture_of(cuda_known_context(call, owner)));
}

HOOK_PROBE(cuMemFree_v2)
{
    free_after_waiting(call, args->dptr);
}

/* Memory that kernels know by another address is ordinary host memory until one is given that. */
static void note_pinned(const struct hook_call *call, void *host, uint64_t size, bool has_contents)
{
    CUdeviceptr address = 0;
    if (host && !cuda_driver_of(call)->cuMemHostGetDevicePointer_v2(&address, host, 0) &&
        address == (uintptr_t)host)
        note(call, TAPE_MEMORY_PINNED, address, size, has_contents);
}

HOOK_PROBE(cuMemAllocHost_v2)
{
    if (!hook_forward(call))
        note_pinned(call, *args->pp, args->bytesize, false);
}
HOOK_SAME_PROBE(cuMemHostAlloc, cuMemAllocHost_v2);

/* Reading another device's registers could change them. */
HOOK_PROBE(cuMemHostRegister_v2)
{
    if (!hook_forward(call) && !(args->Flags & CU_MEMHOSTREGISTER_IOMEMORY))
        note_pinned(call, args->p, args->bytesize, true);
}
HOOK_SAME_PROBE(cuMemHostRegister, cuMemHostRegister_v2);

HOOK_PROBE(cuMemHostGetDevicePointer_v2)
{
    if (!hook_forward(call) && *args->pdptr && capture_is_recording() &&
        !capture_find_memory(*args->pdptr, NULL))
        capture_gap(NULL, "host memory that is mapped at another address, or is another device's, "
                          "is not followed");
}

HOOK_PROBE(cuMemFreeHost)
{
    free_after_waiting(call, (uintptr_t)args->p);
}

HOOK_PROBE(cuMemHostUnregister)
{
    free_at(call, (uintptr_t)args->p, 0, NULL);
}

static void allocate_in_order(struct hook_call *call, const CUdeviceptr *address, uint64_t size,
                              CUstream handle)
{
    struct cuda_stream *stream = cuda_running_stream(call, handle);
    if (!hook_forward(call) && stream && size)
        capture_allocate(stream->context->capture,
                         &(struct capture_allocation){TAPE_MEMORY_POOL, *address, .size = size,
                                                      .stream = stream->capture});
}

HOOK_PROBE(cuMemAllocAsync)
{
    allocate_in_order(call, args->dptr, args->bytesize, args->hStream);
}

HOOK_PROBE(cuMemAllocFromPoolAsync)
{
    allocate_in_order(call, args->dptr, args->bytesize, args->hStream);
}

HOOK_PROBE(cuMemFreeAsync)
{
    struct cuda_stream *stream = cuda_running_stream(call, args->hStream);
    if (stream)
        free_at(call, args->dptr, 0, stream);
    else
        hook_forward(call);
}

static void note_import(const struct hook_call *call, enum tape_memory_kind kind,
                        CUdeviceptr address)
{
    CUdeviceptr base;
    size_t size;
    if (cuda_driver_of(call)->cuMemGetAddressRange_v2(&base, &size, address))
        capture_gap(NULL, "imported memory of unknown size is not followed (%s)", call->name);
    else
        note(call, kind, address, base + size - address, true);
}

HOOK_PROBE(cuMemPoolImportPointer)
{
    if (!hook_forward(call))
        note_import(call, TAPE_MEMORY_POOL, *args->ptr_out);
}

/* Gives the count as it was. */
static uintptr_t count_import(CUdeviceptr address, int change)
{
    cuda_tables_lock();
    uintptr_t count = (uintptr_t)registry_remove(&imports, (void *)address);
    if ((intptr_t)count + change > 0)
        registry_put(&imports, (void *)address, (void *)(count + change));
    cuda_tables_unlock();
    return count;
}

HOOK_PROBE(cuIpcGetMemHandle)
{
    if (!hook_forward(call))
        capture_memory_set_shared(args->dptr);
}

HOOK_PROBE(cuIpcOpenMemHandle)
{
    if (!hook_forward(call) && !count_import(*args->pdptr, 1))
        note_import(call, TAPE_MEMORY_DEVICE, *args->pdptr);
}
HOOK_SAME_PROBE(cuIpcOpenMemHandle_v2, cuIpcOpenMemHandle);

HOOK_PROBE(cuIpcCloseMemHandle)
{
    if (count_import(args->dptr, -1) == 1)
        free_at(call, args->dptr, 0, NULL);
    else
        hook_forward(call);
}

HOOK_PROBE(cuMemAddressReserve)
{
    if (!hook_forward(call))
        mappings_reserve(*args->ptr, args->size);
}

HOOK_PROBE(cuMemAddressFree)
{
    if (!hook_forward(call))
        mappings_unreserve(args->ptr);
}

HOOK_PROBE(cuMemCreate)
{
    if (!hook_forward(call))
        mappings_set_physical(*args->handle, PHYSICAL_FRESH);
}

HOOK_PROBE(cuMemRelease)
{
    mappings_set_physical(args->handle, PHYSICAL_USED);
    hook_forward(call);
}

/* Another process may write it before this one maps it. */
HOOK_PROBE(cuMemExportToShareableHandle)
{
    mappings_set_physical(args->handle, PHYSICAL_USED);
    hook_forward(call);
}

/* Only special instructions can read such an object. The memory bound to it is followed. */
HOOK_PROBE(cuMulticastAddDevice)
{
    if (hook_forward(call))
        return;
    mappings_set_physical(args->mcHandle, PHYSICAL_UNREADABLE);
    capture_gap(NULL, "writes through a multicast object are not followed");
}

HOOK_PROBE(cuMemMap)
{
    if (!hook_forward(call))
        mappings_map(args->ptr, args->size, args->handle);
}

HOOK_PROBE(cuMemSetAccess)
{
    size_t count = args->desc ? args->count : 0;
    for (const CUmemAccessDesc *access = args->desc; access < args->desc + count; access++)
        if (access->location.type == CU_MEM_LOCATION_TYPE_DEVICE && !access->flags)
            mappings_revoke(args->ptr, args->size, access->location.id);
    if (hook_forward(call))
        return;
    for (const CUmemAccessDesc *access = args->desc; access < args->desc + count; access++)
        if (access->location.type == CU_MEM_LOCATION_TYPE_DEVICE && access->flags)
            mappings_grant(args->ptr, args->size, access->location.id,
                           access->flags == CU_MEM_ACCESS_FLAGS_PROT_READWRITE,
                           cuda_capture_of(cuda_context_on_device(call, access->location.id)));
}

HOOK_PROBE(cuMemUnmap)
{
    free_at(call, args->ptr, args->size, NULL);
    if (!call->status)
        mappings_unmap(args->ptr, args->size);
}

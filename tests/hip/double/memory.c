#include <unistd.h>

#include "hip/double/double.h"

#define PITCH 256
#define GRANULE (2 * MIB)

#if DOUBLE_ROCM < 7
#define OF_VERSION(name) name##_v5
#else
#define OF_VERSION(name) name
#endif

static int allocate(void **pointer, enum double_memory_kind kind, size_t size)
{
    if (!pointer)
        return hipErrorInvalidValue;
    *pointer = NULL;
    return double_unsafe_call()
               ?: size ? double_allocate(current_context(), kind, size, (uint64_t *)pointer)
                       : 0;
}

static int release(void *pointer)
{
    int status = double_unsafe_call();
    if (status || !pointer)
        return status;
    double_context_drain(current_context());
    return double_free((uintptr_t)pointer);
}

SIMPLE(hipMalloc, (void **pointer, size_t size), allocate(pointer, DOUBLE_MEMORY_DEVICE, size))
SIMPLE(hipHostMalloc, (void **pointer, size_t size, UNUSED unsigned flags),
       allocate(pointer, DOUBLE_MEMORY_PINNED, size))
SIMPLE(hipMallocManaged, (void **pointer, size_t size, UNUSED unsigned flags),
       allocate(pointer, DOUBLE_MEMORY_MANAGED, size))
SIMPLE(hipMallocPitch, (void **pointer, size_t *pitch, size_t width, size_t height),
       allocate(pointer, DOUBLE_MEMORY_DEVICE, (*pitch = round_up(width, PITCH)) * height))
SIMPLE(hipMallocAsync, (void **pointer, size_t size, hipStream_t stream),
       double_allocate(current_context(), DOUBLE_MEMORY_DEVICE, size, (uint64_t *)pointer)
           ?: submit(stream, &(struct double_work){.type = DOUBLE_WORK_ALLOCATE,
                                                   .to = {(uintptr_t)*pointer},
                                                   .width = size}))
SIMPLE(hipFree, (void *pointer), release(pointer))
SIMPLE(hipHostFree, (void *pointer), release(pointer))
SIMPLE(hipFreeAsync, (void *pointer, hipStream_t stream),
       submit(stream, &(struct double_work){.type = DOUBLE_WORK_FREE, .to = {(uintptr_t)pointer}}))
SIMPLE(hipHostRegister, (void *pointer, size_t size, UNUSED unsigned flags),
       double_register(current_context(), DOUBLE_MEMORY_REGISTERED, (uintptr_t)pointer, size))
SIMPLE(hipHostUnregister, (void *pointer), release(pointer))
SIMPLE(hipHostGetDevicePointer, (void **view, void *host, UNUSED unsigned flags), (*view = host, 0))

API(hipMalloc3D)(hipPitchedPtr *box, hipExtent extent)
{
    *box = (hipPitchedPtr){NULL, round_up(extent.width, PITCH), extent.width, extent.height};
    return answer(
        allocate(&box->ptr, DOUBLE_MEMORY_DEVICE, box->pitch * extent.height * extent.depth));
}

API(hipMemGetAddressRange)(hipDeviceptr_t *base, size_t *size, hipDeviceptr_t pointer)
{
    struct double_memory memory;
    if (!double_find_memory((uintptr_t)pointer, &memory))
        return answer(hipErrorNotFound);
    *base = (void *)(uintptr_t)memory.address;
    *size = memory.size;
    return answer(hipSuccess);
}

static bool is_device_memory(const hipMemAllocationProp *given)
{
    const OF_VERSION(hipMemAllocationProp) *properties = (const void *)given;
    return properties->type == hipMemAllocationTypePinned &&
           properties->location.type == hipMemLocationTypeDevice;
}

/* Where its driver cannot map memory, ROCm's hipMemMap still succeeds, and hipMemUnmap crashes. */
static bool can_map(void)
{
    return !getenv("KERNTAPE_DOUBLE_CANNOT_MAP");
}

SIMPLE(hipMemGetAllocationGranularity,
       (size_t * granule, UNUSED const hipMemAllocationProp *properties,
        UNUSED hipMemAllocationGranularity_flags flags),
       (*granule = GRANULE, 0))
SIMPLE(hipMemAddressReserve,
       (void **pointer, size_t size, UNUSED size_t alignment, void *wanted,
        UNUSED unsigned long long flags),
       double_reserve(size, (uintptr_t)wanted, (uint64_t *)pointer))
SIMPLE(hipMemAddressFree, (void *pointer, size_t size),
       (double_unreserve((uintptr_t)pointer, size), 0))
SIMPLE(hipMemCreate,
       (hipMemGenericAllocationHandle_t * handle, size_t size,
        const hipMemAllocationProp *properties, UNUSED unsigned long long flags),
       is_device_memory(properties) ? (*handle = (void *)(intptr_t)double_physical_create(size), 0)
                                    : hipErrorInvalidValue)
SIMPLE(hipMemRelease, (hipMemGenericAllocationHandle_t handle), close((int)(intptr_t)handle))
SIMPLE(hipMemMap,
       (void *pointer, size_t size, size_t offset, hipMemGenericAllocationHandle_t handle,
        UNUSED unsigned long long flags),
       can_map() ? double_map((uintptr_t)pointer, size, (int)(intptr_t)handle, offset) : 0)
SIMPLE(hipMemSetAccess,
       (void *pointer, size_t size, const hipMemAccessDesc *access, UNUSED size_t count),
       double_set_access((uintptr_t)pointer, size, access->flags))
SIMPLE(hipMemUnmap, (void *pointer, UNUSED size_t size),
       can_map() ? double_free((uintptr_t)pointer) : (abort(), 0))

static struct double_place place_in(hipPitchedPtr box, hipPos at)
{
    uint64_t slice = box.pitch * box.ysize;
    return (struct double_place){(uintptr_t)box.ptr + at.z * slice + at.y * box.pitch + at.x,
                                 box.pitch, slice};
}

struct double_work box_copy(const hipMemcpy3DParms *copy)
{
    return (struct double_work){.type = DOUBLE_WORK_COPY,
                                .to = place_in(copy->dstPtr, copy->dstPos),
                                .from = place_in(copy->srcPtr, copy->srcPos),
                                .width = copy->extent.width,
                                .height = copy->extent.height,
                                .depth = copy->extent.depth};
}

static struct double_work rows_copy(const void *to, size_t to_pitch, const void *from,
                                    size_t from_pitch, size_t width, size_t height)
{
    return box_copy(&(hipMemcpy3DParms){.dstPtr = {(void *)to, to_pitch, width, height},
                                        .srcPtr = {(void *)from, from_pitch, width, height},
                                        .extent = {width, height, 1}});
}

struct double_work linear_copy(const void *to, const void *from, size_t size)
{
    struct double_work work = rows_copy(to, size, from, size, size, 1);
    work.value = 1;
    return work;
}

struct double_work rows_set(const hipMemsetParams *set)
{
    return (struct double_work){.type = DOUBLE_WORK_SET,
                                .to = {(uintptr_t)set->dst, set->pitch},
                                .width = set->width * set->elementSize,
                                .height = set->height,
                                .depth = 1,
                                .value = set->value,
                                .value_size = set->elementSize};
}

static struct double_work set_of(void *to, size_t pitch, unsigned value, unsigned size,
                                 size_t width, size_t height)
{
    return rows_set(&(hipMemsetParams){to, size, height, pitch, value, width});
}

static int queue(hipStream_t stream, struct double_work work)
{
    return submit(stream, &work);
}

static bool is_on_device(uint64_t address, struct double_memory *memory)
{
    return double_find_memory(address, memory) && memory->kind == DOUBLE_MEMORY_DEVICE;
}

/* Since 5.6, ROCm waits neither for a copy on the device, nor for a set of an allocation's start.
 */
static int finish(hipStream_t stream, struct double_work work)
{
    struct double_memory to, from;
    bool returns = DOUBLE_ROCM >= 7 && is_on_device(work.to.address, &to) &&
                   (work.type == DOUBLE_WORK_SET ? to.address == work.to.address
                                                 : is_on_device(work.from.address, &from));
    return submit(stream, &work) ?: returns ? 0 : double_stream_synchronize(stream_of(stream));
}

#define LIST(...) __VA_ARGS__
#define TRANSFER(name, parameters, work)                                                           \
    SIMPLE(name, parameters, finish(NULL, work))                                                   \
    SIMPLE(name##Async, (LIST parameters, hipStream_t stream), queue(stream, work))
#define KIND UNUSED hipMemcpyKind kind

TRANSFER(hipMemcpy, (void *to, const void *from, size_t size, KIND), linear_copy(to, from, size))
TRANSFER(hipMemcpyHtoD, (void *to, void *from, size_t size), linear_copy(to, from, size))
TRANSFER(hipMemcpyDtoH, (void *to, void *from, size_t size), linear_copy(to, from, size))
TRANSFER(hipMemcpyDtoD, (void *to, void *from, size_t size), linear_copy(to, from, size))
TRANSFER(hipMemcpyToSymbol, (const void *to, const void *from, size_t size, size_t offset, KIND),
         linear_copy(symbol_address(to) + offset, from, size))
TRANSFER(hipMemcpyFromSymbol, (void *to, const void *from, size_t size, size_t offset, KIND),
         linear_copy(to, symbol_address(from) + offset, size))
TRANSFER(hipMemcpy2D,
         (void *to, size_t to_pitch, const void *from, size_t from_pitch, size_t width,
          size_t height, KIND),
         rows_copy(to, to_pitch, from, from_pitch, width, height))
SIMPLE(hipMemcpy3D, (const hipMemcpy3DParms *copy), copy_box(NULL, copy, true))
SIMPLE(hipMemcpy3DAsync, (const hipMemcpy3DParms *copy, hipStream_t stream),
       copy_box(stream, copy, false))
TRANSFER(hipMemset, (void *to, int value, size_t size), set_of(to, size, value, 1, size, 1))
TRANSFER(hipMemsetD32, (void *to, int value, size_t count),
         set_of(to, 4 * count, value, 4, count, 1))
TRANSFER(hipMemset2D, (void *to, size_t pitch, int value, size_t width, size_t height),
         set_of(to, pitch, value, 1, width, height))
PER_THREAD(hipMemcpy, (void *to, const void *from, size_t size, KIND),
           finish(hipStreamPerThread, linear_copy(to, from, size)))
PER_THREAD(hipMemset, (void *to, int value, size_t size),
           finish(hipStreamPerThread, set_of(to, size, value, 1, size, 1)))

#define IS(end, type) ((int)copy->end##MemoryType == OF_VERSION(type))
#define SIDE(end, z, rows)                                                                         \
    .end##Array = IS(end, hipMemoryTypeArray) ? copy->end##Array : NULL,                           \
    .end##Pos = {copy->end##XInBytes, copy->end##Y, z},                                            \
    .end##Ptr = {IS(end, hipMemoryTypeHost) ? (void *)copy->end##Host : copy->end##Device,         \
                 copy->end##Pitch, 0, rows}

API(hipMemcpyParam2D)(const hip_Memcpy2D *copy)
{
    hipMemcpy3DParms box = {SIDE(src, 0, copy->Height), SIDE(dst, 0, copy->Height),
                            .extent = {copy->WidthInBytes, copy->Height, 1}};
    return answer(copy_bytes(NULL, box, true));
}

API(hipDrvMemcpy3D)(const HIP_MEMCPY3D *given)
{
    const OF_VERSION(HIP_MEMCPY3D) *copy = (const void *)given;
    hipMemcpy3DParms box = {SIDE(src, copy->srcZ, copy->srcHeight),
                            SIDE(dst, copy->dstZ, copy->dstHeight),
                            .extent = {copy->WidthInBytes, copy->Height, copy->Depth}};
    return answer(copy_bytes(NULL, box, true));
}

#if DOUBLE_ROCM >= 7
TRANSFER(hipMemcpy3DPeer, (const hipMemcpy3DPeerParms *copy),
         box_copy(&(hipMemcpy3DParms){NULL, copy->srcPos, copy->srcPtr, NULL, copy->dstPos,
                                      copy->dstPtr, copy->extent, hipMemcpyDeviceToDevice}))

API(hipMemcpyBatchAsync)
(void **to, void **from, size_t *sizes, size_t count, UNUSED hipMemcpyAttributes *attributes,
 UNUSED size_t *starts, UNUSED size_t attribute_count, size_t *failed, hipStream_t stream)
{
    for (*failed = 0; *failed < count; ++*failed)
        if (!sizes[*failed])
            return answer(hipErrorInvalidValue);
    *failed = SIZE_MAX;
    int status = 0;
    for (size_t i = 0; i < count && !status; i++)
        status = queue(stream, linear_copy(to[i], from[i], sizes[i]));
    return answer(status);
}

API(hipMemcpy3DBatchAsync)
(size_t count, hipMemcpy3DBatchOp *list, size_t *failed, UNUSED unsigned long long flags,
 hipStream_t stream)
{
    *failed = SIZE_MAX;
    int status = 0;
    for (const hipMemcpy3DBatchOp *one = list; one < list + count && !status; one++)
        status = queue(stream, rows_copy(one->dst.op.ptr.ptr, one->dst.op.ptr.rowLength,
                                         one->src.op.ptr.ptr, one->src.op.ptr.rowLength,
                                         one->extent.width, one->extent.height));
    return answer(status);
}
#endif

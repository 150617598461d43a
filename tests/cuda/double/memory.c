/* Allocations, mappings, copies and sets. KERNTAPE_DOUBLE_MIB is the size of a device. */
#include <unistd.h>

#include "cuda/double/double.h"

#define GRANULE (2 * MIB)

static uint64_t capacity(void)
{
    return strtoull(getenv("KERNTAPE_DOUBLE_MIB") ?: "4096", NULL, 10) * MIB;
}

static uint64_t room(void)
{
    return capacity() - MIN(double_memory_in_use(current_context()), capacity());
}

static int allocate(enum double_memory_kind kind, size_t size, void *address)
{
    if (kind == DOUBLE_MEMORY_DEVICE && size > room())
        return CUDA_ERROR_OUT_OF_MEMORY;
    return check_unsafe_call() ?: double_allocate(current_context(), kind, size, address);
}

static int release(CUdeviceptr address)
{
    int result = check_unsafe_call();
    if (!result)
        double_context_drain(current_context());
    return result ?: double_free(address);
}

SIMPLE(cuMemGetInfo_v2, (size_t * unused, size_t *total),
       GIVE(unused, room()) ?: GIVE(total, capacity()))
SIMPLE(cuMemAlloc_v2, (CUdeviceptr * address, size_t size),
       allocate(DOUBLE_MEMORY_DEVICE, size, address))
SIMPLE(cuMemAllocPitch_v2,
       (CUdeviceptr * address, size_t *pitch, size_t width, size_t height, UNUSED unsigned element),
       cuMemAlloc_v2(address, (*pitch = round_up(width, 512)) * height))
SIMPLE(cuMemAllocManaged, (CUdeviceptr * address, size_t size, UNUSED unsigned flags),
       allocate(DOUBLE_MEMORY_MANAGED, size, address))
SIMPLE(cuMemHostAlloc, (void **address, size_t size, UNUSED unsigned flags),
       allocate(DOUBLE_MEMORY_PINNED, size, address))
SIMPLE(cuMemHostRegister_v2, (void *address, size_t size, UNUSED unsigned flags),
       double_register(current_context(), DOUBLE_MEMORY_REGISTERED, (uintptr_t)address, size))
SIMPLE(cuMemFree_v2, (CUdeviceptr address), release(address))
SIMPLE(cuMemFreeHost, (void *address), release((uintptr_t)address))
SIMPLE(cuMemHostUnregister, (void *address), release((uintptr_t)address))
SIMPLE(cuMemHostGetDevicePointer_v2, (CUdeviceptr * address, void *host, UNUSED unsigned flags),
       double_find_memory((uintptr_t)host, NULL) ? GIVE(address, (uintptr_t)host)
                                                 : CUDA_ERROR_INVALID_VALUE)
SIMPLE(cuMemAllocAsync, (CUdeviceptr * address, size_t size, CUstream stream),
       double_allocate(current_context(), DOUBLE_MEMORY_DEVICE, size, (uint64_t *)address)
           ?: submit(stream,
                     (struct double_work){DOUBLE_WORK_ALLOCATE, .to = {*address}, .width = size}))
SIMPLE(cuMemFreeAsync, (CUdeviceptr address, CUstream stream),
       submit(stream, (struct double_work){DOUBLE_WORK_FREE, .to = {address}}))

API(cuPointerGetAttribute)(void *value, CUpointer_attribute attribute, CUdeviceptr address)
{
    struct double_memory memory;
    if (!double_find_memory(address, &memory))
        return CUDA_ERROR_INVALID_VALUE;
    bool on_host = memory.kind == DOUBLE_MEMORY_PINNED || memory.kind == DOUBLE_MEMORY_REGISTERED;
    if (attribute == CU_POINTER_ATTRIBUTE_MEMORY_TYPE)
        *(unsigned *)value = on_host ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE;
    else if (attribute == CU_POINTER_ATTRIBUTE_IS_MANAGED)
        *(unsigned *)value = memory.kind == DOUBLE_MEMORY_MANAGED;
    else
        return CUDA_ERROR_NOT_SUPPORTED;
    return CUDA_SUCCESS;
}

SIMPLE(cuMemGetAllocationGranularity,
       (size_t * granule, UNUSED const CUmemAllocationProp *kind,
        UNUSED CUmemAllocationGranularity_flags flags),
       GIVE(granule, GRANULE))
SIMPLE(cuMemAddressReserve,
       (CUdeviceptr * address, size_t size, UNUSED size_t alignment, CUdeviceptr wanted,
        UNUSED unsigned long long flags),
       double_reserve(size, wanted, (uint64_t *)address))
SIMPLE(cuMemAddressFree, (CUdeviceptr address, size_t size),
       (double_unreserve(address, size), CUDA_SUCCESS))
SIMPLE(cuMemCreate,
       (CUmemGenericAllocationHandle * handle, size_t size, UNUSED const CUmemAllocationProp *kind,
        UNUSED unsigned long long flags),
       size % GRANULE ? CUDA_ERROR_INVALID_VALUE : GIVE(handle, double_physical_create(size)))
SIMPLE(cuMemRelease, (CUmemGenericAllocationHandle handle), close((int)handle) != 0)
SIMPLE(cuMulticastAddDevice, (UNUSED CUmemGenericAllocationHandle handle, CUdevice device), device)
SIMPLE(cuMemMap,
       (CUdeviceptr address, size_t size, size_t offset, CUmemGenericAllocationHandle handle,
        UNUSED unsigned long long flags),
       double_map(address, size, (int)handle, offset))
SIMPLE(cuMemSetAccess,
       (CUdeviceptr address, size_t size, const CUmemAccessDesc *access, UNUSED size_t count),
       double_set_access(address, size, access->flags))

/* It waits for nothing, so a scan that was left behind faults. */
API(cuMemUnmap)(CUdeviceptr address, size_t size)
{
    struct double_memory memory;
    for (uint64_t end = address + size; address < end; address += memory.size)
        if (!double_find_memory(address, &memory) || double_free(address))
            return CUDA_ERROR_INVALID_VALUE;
    return CUDA_SUCCESS;
}

/* As in a real descriptor, the address comes first. The kernels know the rest. */
SIMPLE(cuTensorMapEncodeTiled,
       (CUtensorMap * map, UNUSED CUtensorMapDataType type, UNUSED cuuint32_t rank, void *address,
        UNUSED const cuuint64_t *sizes, UNUSED const cuuint64_t *strides,
        UNUSED const cuuint32_t *box, UNUSED const cuuint32_t *steps,
        UNUSED CUtensorMapInterleave interleave, UNUSED CUtensorMapSwizzle swizzle,
        UNUSED CUtensorMapL2promotion promotion, UNUSED CUtensorMapFloatOOBfill fill),
       GIVE(map, (CUtensorMap){{(uintptr_t)address}}))

static struct double_work line_copy(uint64_t to, uint64_t from, size_t size)
{
    return (struct double_work){DOUBLE_WORK_COPY, .to = {to},  .from = {from},
                                .width = size,    .height = 1, .depth = 1};
}

#define SIDE_OF(copy, side, height, slice)                                                         \
    {                                                                                              \
        ((copy)->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(copy)->side##Host            \
                                                        : (copy)->side##Device) +                  \
            (copy)->side##XInBytes + (copy)->side##Pitch *((copy)->side##Y + (height) * (slice)),  \
            (copy)->side##Pitch, (copy)->side##Pitch *(height)                                     \
    }

int describe_copy(const CUDA_MEMCPY3D *copy, struct double_work *work)
{
    *work = (struct double_work){DOUBLE_WORK_COPY,
                                 .to = SIDE_OF(copy, dst, copy->dstHeight, copy->dstZ),
                                 .from = SIDE_OF(copy, src, copy->srcHeight, copy->srcZ),
                                 .width = copy->WidthInBytes,
                                 .height = copy->Height,
                                 .depth = copy->Depth};
    return locate_arrays(copy, work);
}

SIMPLE(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t size),
       submit_and_wait(line_copy(to, from, size)))
SIMPLE(cuMemcpyHtoD_v2, (CUdeviceptr to, const void *from, size_t size),
       cuMemcpy(to, (uintptr_t)from, size))
SIMPLE(cuMemcpyDtoH_v2, (void *to, CUdeviceptr from, size_t size),
       cuMemcpy((uintptr_t)to, from, size))
SIMPLE(cuMemcpyAsync, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
       submit(stream, line_copy(to, from, size)))
SIMPLE(cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t size, CUstream stream),
       cuMemcpyAsync(to, from, size, stream))
SIMPLE(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t size, CUstream stream),
       cuMemcpyAsync(to, (uintptr_t)from, size, stream))
SIMPLE(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t size, CUstream stream),
       cuMemcpyAsync((uintptr_t)to, from, size, stream))

API(cuMemcpy3D_v2)(const CUDA_MEMCPY3D *copy)
{
    struct double_work work;
    return describe_copy(copy, &work) ?: submit_and_wait(work);
}

API(cuMemcpy3DAsync_v2)(const CUDA_MEMCPY3D *copy, CUstream stream)
{
    struct double_work work;
    return describe_copy(copy, &work) ?: submit(stream, work);
}

#define PLANE(side)                                                                                \
    .side##XInBytes = copy->side##XInBytes, .side##Y = copy->side##Y,                              \
    .side##MemoryType = copy->side##MemoryType, .side##Host = copy->side##Host,                    \
    .side##Device = copy->side##Device, .side##Array = copy->side##Array,                          \
    .side##Pitch = copy->side##Pitch
SIMPLE(cuMemcpy2D_v2, (const CUDA_MEMCPY2D *copy),
       cuMemcpy3D_v2(&(CUDA_MEMCPY3D){PLANE(src), PLANE(dst), .WidthInBytes = copy->WidthInBytes,
                                      copy->Height, 1}))

API(cuMemcpyBatchAsync_v2)
(CUdeviceptr *to, CUdeviceptr *from, size_t *sizes, size_t count, UNUSED CUmemcpyAttributes *rules,
 size_t *firsts, size_t rule_count, CUstream stream)
{
    CUresult result = !rule_count || rule_count > count || firsts[0];
    for (size_t i = 0; i < count && !result; i++)
        result = cuMemcpyAsync(to[i], from[i], sizes[i], stream);
    return result;
}

struct double_work rows_set(CUdeviceptr to, size_t pitch, unsigned value, unsigned value_size,
                            size_t width, size_t height)
{
    return (struct double_work){
        DOUBLE_WORK_SET, .to = {to, pitch}, .width = width * value_size, .height = height,
        .depth = 1,      .value = value,    .value_size = value_size};
}

API(cuStreamBatchMemOp_v2)
(CUstream stream, unsigned count, CUstreamBatchMemOpParams *operations, UNUSED unsigned flags)
{
    int result = CUDA_SUCCESS;
    for (unsigned i = 0; i < count && !result; i++) {
        const struct CUstreamMemOpWriteValueParams_st *given = &operations[i].writeValue;
        bool wide = given->operation == CU_STREAM_MEM_OP_WRITE_VALUE_64;
        struct double_work work = rows_set(given->address, 0, 0, wide ? 8 : 4, 1, 1);
        work.value = wide ? given->value64 : given->value;
        if (given->operation == CU_STREAM_MEM_OP_WAIT_VALUE_32)
            work.type = DOUBLE_WORK_WAIT_VALUE;
        result = submit(stream, work);
    }
    return result;
}

SIMPLE(cuMemsetD8Async, (CUdeviceptr to, unsigned char value, size_t count, CUstream stream),
       submit(stream, rows_set(to, 0, value, 1, count, 1)))
SIMPLE(cuMemsetD32Async, (CUdeviceptr to, unsigned value, size_t count, CUstream stream),
       submit(stream, rows_set(to, 0, value, 4, count, 1)))
SIMPLE(cuMemsetD2D16_v2,
       (CUdeviceptr to, size_t pitch, unsigned short value, size_t width, size_t height),
       submit(NULL, rows_set(to, pitch, value, 2, width, height)))
SIMPLE(cuStreamWriteValue32_v2,
       (CUstream stream, CUdeviceptr to, cuuint32_t value, UNUSED unsigned flags),
       cuMemsetD32Async(to, value, 1, stream))

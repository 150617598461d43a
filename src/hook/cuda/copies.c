#include "hook/common/arrays.h"
#include "hook/cuda/streams.h"
#include "hook/cuda/transfers.h"

enum residence {
    ON_DEVICE,
    IN_PINNED_MEMORY,
    IN_MANAGED_MEMORY,
    IN_HOST_MEMORY,
    IN_UNKNOWN_DEVICE_MEMORY,
};

static enum residence residence_of(const struct cuda_driver *driver, CUmemorytype type,
                                   uint64_t address)
{
    struct tape_allocation allocation;
    if (capture_find_memory(address, &allocation))
        return allocation.kind == TAPE_MEMORY_PINNED    ? IN_PINNED_MEMORY
               : allocation.kind == TAPE_MEMORY_MANAGED ? IN_MANAGED_MEMORY
                                                        : ON_DEVICE;
    /* The runtime calls every address a device's when it leaves the direction to the driver. */
    if (type != CU_MEMORYTYPE_HOST &&
        !driver->cuPointerGetAttribute(&type, CU_POINTER_ATTRIBUTE_MEMORY_TYPE, address) &&
        type == CU_MEMORYTYPE_DEVICE)
        return IN_UNKNOWN_DEVICE_MEMORY;
    return IN_HOST_MEMORY;
}

#define PLACE_OF(copy, side)                                                                       \
    ((struct capture_place){                                                                       \
        ((copy)->side##MemoryType == CU_MEMORYTYPE_HOST ? (uintptr_t)(copy)->side##Host            \
                                                        : (copy)->side##Device) +                  \
            ((copy)->side##Z * (copy)->side##Height + (copy)->side##Y) * (copy)->side##Pitch +     \
            (copy)->side##XInBytes,                                                                \
        (copy)->side##Pitch, (copy)->side##Pitch * (copy)->side##Height, false})

/* Sets the place if that side is an array. False if it is one that is not followed. */
#define LOCATE(copy, side, extent, place)                                                          \
    ((copy)->side##MemoryType != CU_MEMORYTYPE_ARRAY ||                                            \
     (!(copy)->side##LOD &&                                                                        \
      arrays_locate((copy)->side##Array,                                                           \
                    (uint64_t[]){(copy)->side##XInBytes, (copy)->side##Y, (copy)->side##Z},        \
                    extent, place)))

/* A pitch that is not used may be anything. */
static void tidy_pitches(struct capture_place *place, struct tape_extent extent)
{
    if (extent.depth <= 1)
        place->slice_pitch = 0;
    if (extent.height <= 1)
        place->row_pitch = 0;
}

/* `waits` says that the call is not asynchronous by name; the driver's rules decide the rest. */
static const char *describe(const struct cuda_driver *driver, const CUDA_MEMCPY3D *copy, bool waits,
                            struct capture_work *work)
{
    struct capture_copy described = {
        PLACE_OF(copy, dst), PLACE_OF(copy, src), {copy->WidthInBytes, copy->Height, copy->Depth}};
    if (!LOCATE(copy, dst, described.extent, &described.to) ||
        !LOCATE(copy, src, described.extent, &described.from))
        return "a copy to or from such an array";
    tidy_pitches(&described.to, described.extent);
    tidy_pitches(&described.from, described.extent);
    enum residence to = residence_of(driver, copy->dstMemoryType, described.to.address);
    enum residence from = residence_of(driver, copy->srcMemoryType, described.from.address);
    described.to.on_host = to == IN_HOST_MEMORY;
    described.from.on_host = from == IN_HOST_MEMORY && described.from.address;
    bool blocking = to == IN_HOST_MEMORY || (waits && (to != ON_DEVICE || from != ON_DEVICE));
    *work = (struct capture_work){TAPE_OP_COPY, blocking, .copy = described};
    work->reads_host_later = !blocking && from == IN_PINNED_MEMORY && to == ON_DEVICE;
    return to == IN_UNKNOWN_DEVICE_MEMORY || from == IN_UNKNOWN_DEVICE_MEMORY
               ? "a copy to or from memory whose allocation was not seen"
               : NULL;
}

const char *cuda_describe_copy(const struct cuda_driver *driver, const CUDA_MEMCPY3D *copy,
                               struct capture_work *work)
{
    const char *obstacle = describe(driver, copy, false, work);
    work->blocking = work->reads_host_later = false;
    return obstacle;
}

static void copy_3d(struct hook_call *call, const CUDA_MEMCPY3D *copy, CUstream handle, bool waits)
{
    struct cuda_target target = copy ? cuda_target_of(call, handle) : (struct cuda_target){0};
    struct capture_work work;
    const char *obstacle =
        target.context ? describe(target.context->driver, copy, waits, &work) : NULL;
    if (obstacle)
        cuda_perform_unseen(call, handle, obstacle);
    else
        cuda_perform(call, target, &work);
}

#define PLANE_OF(copy)                                                                             \
    .srcXInBytes = (copy)->srcXInBytes, .srcY = (copy)->srcY,                                      \
    .srcMemoryType = (copy)->srcMemoryType, .srcHost = (copy)->srcHost,                            \
    .srcDevice = (copy)->srcDevice, .srcPitch = (copy)->srcPitch,                                  \
    .dstXInBytes = (copy)->dstXInBytes, .dstY = (copy)->dstY,                                      \
    .dstMemoryType = (copy)->dstMemoryType, .dstHost = (copy)->dstHost,                            \
    .dstDevice = (copy)->dstDevice, .dstPitch = (copy)->dstPitch,                                  \
    .WidthInBytes = (copy)->WidthInBytes, .Height = (copy)->Height, .srcArray = (copy)->srcArray,  \
    .dstArray = (copy)->dstArray

static void copy_2d(struct hook_call *call, const CUDA_MEMCPY2D *copy, CUstream stream, bool waits)
{
    copy_3d(call, copy ? &(CUDA_MEMCPY3D){PLANE_OF(copy), .Depth = 1} : NULL, stream, waits);
}

static void copy_peer(struct hook_call *call, const CUDA_MEMCPY3D_PEER *copy, CUstream stream,
                      bool waits)
{
    copy_3d(call,
            copy ? &(CUDA_MEMCPY3D){PLANE_OF(copy), .srcZ = copy->srcZ, .dstZ = copy->dstZ,
                                    .srcLOD = copy->srcLOD, .dstLOD = copy->dstLOD,
                                    .srcHeight = copy->srcHeight, .dstHeight = copy->dstHeight,
                                    .Depth = copy->Depth}
                 : NULL,
            stream, waits);
}

static void copy_bytes(struct hook_call *call, uint64_t to, uint64_t from, uint64_t size,
                       CUstream stream, bool waits)
{
    CUDA_MEMCPY3D copy = {.srcMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .srcDevice = from,
                          .dstMemoryType = CU_MEMORYTYPE_UNIFIED,
                          .dstDevice = to,
                          .WidthInBytes = size,
                          .Height = 1,
                          .Depth = 1};
    copy_3d(call, size ? &copy : NULL, stream, waits);
}

/* Defines the probes of a copy and of its asynchronous form. */
#define COPY_PROBES(waiting, queued, perform, ...)                                                 \
    HOOK_PROBE(waiting)                                                                            \
    {                                                                                              \
        perform(call, __VA_ARGS__, NULL, true);                                                    \
    }                                                                                              \
    HOOK_PROBE(queued)                                                                             \
    {                                                                                              \
        perform(call, __VA_ARGS__, args->hStream, false);                                          \
    }

COPY_PROBES(cuMemcpy, cuMemcpyAsync, copy_bytes, args->dst, args->src, args->ByteCount)
COPY_PROBES(cuMemcpyHtoD_v2, cuMemcpyHtoDAsync_v2, copy_bytes, args->dstDevice,
            (uintptr_t)args->srcHost, args->ByteCount)
COPY_PROBES(cuMemcpyDtoH_v2, cuMemcpyDtoHAsync_v2, copy_bytes, (uintptr_t)args->dstHost,
            args->srcDevice, args->ByteCount)
COPY_PROBES(cuMemcpyDtoD_v2, cuMemcpyDtoDAsync_v2, copy_bytes, args->dstDevice, args->srcDevice,
            args->ByteCount)
COPY_PROBES(cuMemcpyPeer, cuMemcpyPeerAsync, copy_bytes, args->dstDevice, args->srcDevice,
            args->ByteCount)
COPY_PROBES(cuMemcpy2D_v2, cuMemcpy2DAsync_v2, copy_2d, args->pCopy)
HOOK_SAME_PROBE(cuMemcpy2DUnaligned_v2, cuMemcpy2D_v2);
COPY_PROBES(cuMemcpy3D_v2, cuMemcpy3DAsync_v2, copy_3d, args->pCopy)
COPY_PROBES(cuMemcpy3DPeer, cuMemcpy3DPeerAsync, copy_peer, args->pCopy)

#define IN_ARRAY(side)                                                                             \
    .side##MemoryType = CU_MEMORYTYPE_ARRAY, .side##Array = args->side##Array,                     \
    .side##XInBytes = args->side##Offset
#define AT(side, pointer)                                                                          \
    .side##MemoryType = CU_MEMORYTYPE_UNIFIED, .side##Device = (uintptr_t)(pointer)
#define LINE(to, from) (&(CUDA_MEMCPY3D){to, from, .WidthInBytes = args->ByteCount, 1, 1})

COPY_PROBES(cuMemcpyHtoA_v2, cuMemcpyHtoAAsync_v2, copy_3d,
            LINE(IN_ARRAY(dst), AT(src, args->srcHost)))
COPY_PROBES(cuMemcpyAtoH_v2, cuMemcpyAtoHAsync_v2, copy_3d,
            LINE(AT(dst, args->dstHost), IN_ARRAY(src)))

HOOK_PROBE(cuMemcpyDtoA_v2)
{
    copy_3d(call, LINE(IN_ARRAY(dst), AT(src, args->srcDevice)), NULL, true);
}

HOOK_PROBE(cuMemcpyAtoD_v2)
{
    copy_3d(call, LINE(AT(dst, args->dstDevice), IN_ARRAY(src)), NULL, true);
}

HOOK_PROBE(cuMemcpyAtoA_v2)
{
    copy_3d(call, LINE(IN_ARRAY(dst), IN_ARRAY(src)), NULL, true);
}

/* The copies of a batch are unordered, so they may as well go one by one, each with its scan. */
#define BATCH_PROBE(function, report_failure)                                                      \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        struct function##_args batch = *args;                                                      \
        static size_t first;                                                                       \
        if (!batch.count || !batch.dsts || !batch.srcs || !batch.sizes || !batch.attrs ||          \
            !batch.attrsIdxs || !batch.numAttrs || batch.attrsIdxs[0]) {                           \
            cuda_perform_unseen(call, batch.hStream, "a batch without attributes");                \
            return;                                                                                \
        }                                                                                          \
        args->count = args->numAttrs = 1;                                                          \
        args->attrsIdxs = &first;                                                                  \
        for (size_t i = 0, rule = 0; i < batch.count && !call->status; i++) {                      \
            while (rule + 1 < batch.numAttrs && batch.attrsIdxs[rule + 1] <= i)                    \
                rule++;                                                                            \
            args->dsts = &batch.dsts[i];                                                           \
            args->srcs = &batch.srcs[i];                                                           \
            args->sizes = &batch.sizes[i];                                                         \
            args->attrs = &batch.attrs[rule];                                                      \
            copy_bytes(call, batch.dsts[i], batch.srcs[i], batch.sizes[i], batch.hStream, false);  \
            report_failure;                                                                        \
        }                                                                                          \
    }

static void report_failure(const struct hook_call *call, size_t *failed_index, size_t index)
{
    if (call->status && failed_index && *failed_index == 0)
        *failed_index = index;
}

BATCH_PROBE(cuMemcpyBatchAsync, report_failure(call, batch.failIdx, i))
BATCH_PROBE(cuMemcpyBatchAsync_v2, (void)0)

#define OPERAND_OF(operand, extent, side)                                                          \
    .side##MemoryType = (operand).type == CU_MEMCPY_OPERAND_TYPE_POINTER ? CU_MEMORYTYPE_UNIFIED   \
                                                                         : CU_MEMORYTYPE_ARRAY,    \
    .side##Device = (operand).op.ptr.ptr,                                                          \
    .side##Pitch = (operand).op.ptr.rowLength ?: (extent).width,                                   \
    .side##Height = (operand).op.ptr.layerHeight ?: (extent).height

static void copy_batch_3d(struct hook_call *call, size_t *count, CUDA_MEMCPY3D_BATCH_OP **list,
                          size_t *failed_index, CUstream stream)
{
    size_t total = *list ? *count : 0;
    if (!total)
        hook_forward(call);
    for (size_t i = 0; i < total && !call->status; i++, ++*list) {
        const CUDA_MEMCPY3D_BATCH_OP *op = *list;
        CUDA_MEMCPY3D copy = {OPERAND_OF(op->src, op->extent, src),
                              OPERAND_OF(op->dst, op->extent, dst),
                              .WidthInBytes = op->extent.width, .Height = op->extent.height,
                              .Depth = op->extent.depth};
        *count = 1;
        copy_3d(call, &copy, stream, false);
        report_failure(call, failed_index, i);
    }
}

HOOK_PROBE(cuMemcpy3DBatchAsync)
{
    copy_batch_3d(call, &args->numOps, &args->opList, args->failIdx, args->hStream);
}

HOOK_PROBE(cuMemcpy3DBatchAsync_v2)
{
    copy_batch_3d(call, &args->numOps, &args->opList, NULL, args->hStream);
}

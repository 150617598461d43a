#include "hook/hip/transfers.h"

#include "hook/common/arrays.h"
#include "hook/hip/graphs.h"
#include "hook/hip/modules.h"
#include "hook/hip/timing.h"

#define ARRAY_COPY "such a copy to or from an array"

/* The stream of a call, and whether the call waits for its work. */
struct timing {
    hipStream_t stream;
    enum hip_timing waits;
};

#define BLOCKING ((struct timing){NULL, HIP_WAITS_OFF_DEVICE})
#define ASYNC ((struct timing){args->stream, HIP_QUEUED})

/* Defines the probes of a function and of its twin that also takes a stream. */
#define BOTH_PROBES(function, submit, ...)                                                         \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        submit(call, BLOCKING, __VA_ARGS__);                                                       \
    }                                                                                              \
    HOOK_PROBE(function##Async)                                                                    \
    {                                                                                              \
        submit(call, ASYNC, __VA_ARGS__);                                                          \
    }

/* For a copy of rows or between peers, ROCm goes by where the program says that the memory is. */
static struct timing as_declared(struct timing timing, bool between_devices)
{
    if (timing.waits != HIP_QUEUED)
        timing.waits = between_devices ? HIP_WAITS_IN_OLD_ROCMS : HIP_WAITS;
    return timing;
}

static void submit(struct hook_call *call, struct timing timing, struct capture_work work)
{
    struct hip_target target = hip_target_of(call, timing.stream);
    if (target.stream)
        hip_time_transfer(target.context->runtime, timing.waits, &work);
    if (hip_submit(call, &target, &work) && target.captured)
        hip_graph_note_work(&target, &work);
}

static struct capture_place place_at(const void *base, hipPos position, uint64_t row_pitch,
                                     uint64_t rows)
{
    return (struct capture_place){
        .address = (uintptr_t)base + (position.z * rows + position.y) * row_pitch + position.x,
        .row_pitch = row_pitch,
        .slice_pitch = row_pitch * rows,
    };
}

static struct capture_work copy_of(struct capture_place to, struct capture_place from,
                                   struct tape_extent extent, bool from_host)
{
    from.on_host = from_host;
    return (struct capture_work){.type = TAPE_OP_COPY, .copy = {to, from, extent}};
}

static bool is_from_host(hipMemcpyKind kind)
{
    return kind == hipMemcpyHostToDevice;
}

static struct capture_work rows_copy(const void *to, uint64_t to_pitch, const void *from,
                                     uint64_t from_pitch, uint64_t width, uint64_t height,
                                     hipMemcpyKind kind)
{
    return copy_of(place_at(to, (hipPos){0}, to_pitch, height),
                   place_at(from, (hipPos){0}, from_pitch, height),
                   (struct tape_extent){width, height, 1}, is_from_host(kind));
}

struct capture_work hip_linear_copy(const void *to, const void *from, uint64_t size,
                                    hipMemcpyKind kind)
{
    return rows_copy(to, size, from, size, size, 1, kind);
}

#define LINEAR(kind) hip_linear_copy(args->dst, args->src, args->sizeBytes, kind)

BOTH_PROBES(hipMemcpy, submit, LINEAR(args->kind))
BOTH_PROBES(hipMemcpyHtoD, submit, LINEAR(hipMemcpyHostToDevice))
BOTH_PROBES(hipMemcpyDtoH, submit, LINEAR(hipMemcpyDeviceToHost))
BOTH_PROBES(hipMemcpyDtoD, submit, LINEAR(hipMemcpyDeviceToDevice))

static void submit_declared(struct hook_call *call, struct timing timing, hipMemcpyKind kind,
                            struct capture_work work)
{
    submit(call, as_declared(timing, kind == hipMemcpyDeviceToDevice), work);
}

BOTH_PROBES(hipMemcpyPeer, submit_declared, hipMemcpyDeviceToDevice,
            LINEAR(hipMemcpyDeviceToDevice))
BOTH_PROBES(hipMemcpy2D, submit_declared, args->kind,
            rows_copy(args->dst, args->dpitch, args->src, args->spitch, args->width, args->height,
                      args->kind))

HOOK_PROBE(hipMemcpyWithStream)
{
    submit(call, (struct timing){args->stream, HIP_WAITS_OFF_DEVICE}, LINEAR(args->kind));
}

static const void *in_symbol(struct hook_call *call, const void *symbol, size_t offset)
{
    return hip_symbol_address(hip_context_of(call, HIP_CURRENT_DEVICE), symbol, offset);
}

BOTH_PROBES(hipMemcpyToSymbol, submit,
            hip_linear_copy(in_symbol(call, args->symbol, args->offset), args->src, args->sizeBytes,
                            args->kind))
BOTH_PROBES(hipMemcpyFromSymbol, submit,
            hip_linear_copy(args->dst, in_symbol(call, args->symbol, args->offset), args->sizeBytes,
                            args->kind))

/* One side of a copy that may involve arrays. */
struct side {
    enum {
        IN_MEMORY,
        ON_DEVICE,
        ON_HOST,
        IN_ARRAY
    } kind;
    const void *base; /* an address, or an array */
    hipPos position;  /* in bytes, rows and slices */
    uint64_t row_pitch, rows;
};

static struct side in_memory(const void *base, uint64_t row_pitch, bool on_host)
{
    return (struct side){on_host ? ON_HOST : IN_MEMORY, base, .row_pitch = row_pitch};
}

static struct side in_array(const void *array, uint64_t byte, uint64_t row)
{
    return (struct side){IN_ARRAY, array, .position = {byte, row}};
}

/* ROCm rounds to whole elements where CUDA refuses, so a copy of less is not followed. */
static bool locate(struct side side, struct tape_extent extent, struct capture_place *place)
{
    if (side.kind != IN_ARRAY) {
        *place = place_at(side.base, side.position, side.row_pitch ?: extent.width,
                          side.rows ?: extent.height);
        return true;
    }
    uint32_t element_size = arrays_element_size(side.base);
    return element_size && side.position.x % element_size == 0 &&
           extent.width % element_size == 0 &&
           arrays_locate(side.base, (uint64_t[]){side.position.x, side.position.y, side.position.z},
                         extent, place);
}

/* A twin has no node for an array, and ROCm does not copy bytes between unlike elements. */
static bool can_follow(struct hook_call *call, struct timing timing, struct side to,
                       struct side from)
{
    if (to.kind != IN_ARRAY && from.kind != IN_ARRAY)
        return true;
    return !hip_target_of(call, timing.stream).captured &&
           (to.kind != from.kind || arrays_element_size(to.base) == arrays_element_size(from.base));
}

static void submit_sides(struct hook_call *call, struct timing timing, struct side to,
                         struct side from, struct tape_extent extent)
{
    struct capture_place places[2];
    if (can_follow(call, timing, to, from) && locate(to, extent, &places[0]) &&
        locate(from, extent, &places[1]))
        submit(call, as_declared(timing, to.kind == ON_DEVICE && from.kind == ON_DEVICE),
               copy_of(places[0], places[1], extent, from.kind == ON_HOST));
    else
        hip_submit_gap(call, timing.stream, ARRAY_COPY);
}

struct capture_work hip_describe_copy(const hipMemcpy3DParms *copy)
{
    const hipPitchedPtr *to = &copy->dstPtr, *from = &copy->srcPtr;
    const hipExtent *extent = &copy->extent;
    return copy_of(place_at(to->ptr, copy->dstPos, to->pitch, to->ysize ?: extent->height),
                   place_at(from->ptr, copy->srcPos, from->pitch, from->ysize ?: extent->height),
                   (struct tape_extent){extent->width, extent->height, extent->depth},
                   is_from_host(copy->kind));
}

static struct side side_of_box(const void *array, hipPos position, hipPitchedPtr box, bool on_host)
{
    if (!array)
        return (struct side){on_host ? ON_HOST : IN_MEMORY, box.ptr, position, box.pitch,
                             box.ysize};
    position.x *= arrays_element_size(array);
    return (struct side){IN_ARRAY, array, .position = position};
}

/* Where there is an array, widths count its elements. */
static void submit_box(struct hook_call *call, struct timing timing, const hipMemcpy3DParms *copy)
{
    if (!copy)
        hook_forward(call);
    else if (!copy->srcArray && !copy->dstArray)
        submit_declared(call, timing, copy->kind, hip_describe_copy(copy));
    else
        submit_sides(
            call, timing, side_of_box(copy->dstArray, copy->dstPos, copy->dstPtr, false),
            side_of_box(copy->srcArray, copy->srcPos, copy->srcPtr, is_from_host(copy->kind)),
            (struct tape_extent){copy->extent.width *
                                     arrays_element_size(copy->dstArray ?: copy->srcArray),
                                 copy->extent.height, copy->extent.depth});
}

BOTH_PROBES(hipMemcpy3D, submit_box, args->p)

static void submit_peer_box(struct hook_call *call, struct timing timing,
                            const hipMemcpy3DPeerParms *copy)
{
    if (copy)
        submit_box(call, timing,
                   &(hipMemcpy3DParms){copy->srcArray, copy->srcPos, copy->srcPtr, copy->dstArray,
                                       copy->dstPos, copy->dstPtr, copy->extent,
                                       hipMemcpyDeviceToDevice});
    else
        hook_forward(call);
}

BOTH_PROBES(hipMemcpy3DPeer, submit_peer_box, args->p)

static bool has_rocm6_layouts(struct hook_call *call)
{
    const struct hip_runtime *runtime = hip_runtime_of(call);
    return runtime && runtime->has_rocm6_layouts;
}

/* Gives a side in ordinary memory its kind and base, from a driver-style description. */
static struct side of_type(struct hook_call *call, int type, const void *host, const void *array,
                           struct side side)
{
    bool since_6 = has_rocm6_layouts(call);
    if (type == (since_6 ? hipMemoryTypeHost : hipMemoryTypeHost_v5))
        return (struct side){ON_HOST, host, side.position, side.row_pitch, side.rows};
    if (type == (since_6 ? hipMemoryTypeArray : hipMemoryTypeArray_v5))
        return (struct side){IN_ARRAY, array, .position = side.position};
    if (type == (since_6 ? hipMemoryTypeDevice : hipMemoryTypeDevice_v5))
        side.kind = ON_DEVICE;
    return side;
}

#define SIDE(copy, end, z, rows)                                                                   \
    of_type(call, (int)(copy)->end##MemoryType, (copy)->end##Host, (copy)->end##Array,             \
            (struct side){IN_MEMORY,                                                               \
                          (copy)->end##Device,                                                     \
                          {(copy)->end##XInBytes, (copy)->end##Y, z},                              \
                          (copy)->end##Pitch,                                                      \
                          rows})

static void submit_driver_rows(struct hook_call *call, struct timing timing,
                               const hip_Memcpy2D *copy)
{
    if (copy)
        submit_sides(call, timing, SIDE(copy, dst, 0, 0), SIDE(copy, src, 0, 0),
                     (struct tape_extent){copy->WidthInBytes, copy->Height, 1});
    else
        hook_forward(call);
}

BOTH_PROBES(hipMemcpyParam2D, submit_driver_rows, args->pCopy)
HOOK_SAME_PROBE(hipDrvMemcpy2DUnaligned, hipMemcpyParam2D);

#define SUBMIT_DRIVER_BOX(copy)                                                                    \
    submit_sides(call, timing, SIDE(copy, dst, (copy)->dstZ, (copy)->dstHeight),                   \
                 SIDE(copy, src, (copy)->srcZ, (copy)->srcHeight),                                 \
                 (struct tape_extent){(copy)->WidthInBytes, (copy)->Height, (copy)->Depth})

static void submit_driver_box(struct hook_call *call, struct timing timing, const void *copy)
{
    if (!copy)
        hook_forward(call);
    else if (has_rocm6_layouts(call))
        SUBMIT_DRIVER_BOX((const HIP_MEMCPY3D *)copy);
    else
        SUBMIT_DRIVER_BOX((const HIP_MEMCPY3D_v5 *)copy);
}

BOTH_PROBES(hipDrvMemcpy3D, submit_driver_box, args->pCopy)

#define ROWS ((struct tape_extent){args->width, args->height, 1})

BOTH_PROBES(hipMemcpy2DToArray, submit_sides, in_array(args->dst, args->wOffset, args->hOffset),
            in_memory(args->src, args->spitch, is_from_host(args->kind)), ROWS)
BOTH_PROBES(hipMemcpy2DFromArray, submit_sides, in_memory(args->dst, args->dpitch, false),
            in_array(args->src, args->wOffset, args->hOffset), ROWS)

HOOK_PROBE(hipMemcpy2DArrayToArray)
{
    submit_sides(call, BLOCKING, in_array(args->dst, args->wOffsetDst, args->hOffsetDst),
                 in_array(args->src, args->wOffsetSrc, args->hOffsetSrc), ROWS);
}

/* ROCm makes a rectangle of the count, which has that many bytes only if it is the whole array. */
static void submit_whole(struct hook_call *call, struct side to, struct side from, uint64_t count)
{
    struct tape_extent whole = arrays_extent(to.kind == IN_ARRAY ? to.base : from.base);
    if (count == whole.width * whole.height && whole.depth == 1)
        submit_sides(call, BLOCKING, to, from, whole);
    else
        hip_submit_gap(call, NULL, ARRAY_COPY);
}

HOOK_PROBE(hipMemcpyToArray)
{
    submit_whole(call, in_array(args->dst, args->wOffset, args->hOffset),
                 in_memory(args->src, 0, is_from_host(args->kind)), args->count);
}

HOOK_PROBE(hipMemcpyFromArray)
{
    submit_whole(call, in_memory(args->dst, 0, false),
                 in_array(args->srcArray, args->wOffset, args->hOffset), args->count);
}

#define TO_ARRAY in_array(args->dstArray, args->dstOffset, 0)
#define FROM_ARRAY in_array(args->srcArray, args->srcOffset, 0)
#define LINE_PROBE(function, timing, to, from, size)                                               \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        submit_sides(call, timing, to, from, (struct tape_extent){args->size, 1, 1});              \
    }

LINE_PROBE(hipMemcpyAtoA, BLOCKING, TO_ARRAY, FROM_ARRAY, ByteCount)
LINE_PROBE(hipMemcpyAtoD, BLOCKING, in_memory(args->dstDevice, 0, false), FROM_ARRAY, ByteCount)
LINE_PROBE(hipMemcpyDtoA, BLOCKING, TO_ARRAY, in_memory(args->srcDevice, 0, false), ByteCount)
LINE_PROBE(hipMemcpyAtoH, BLOCKING, in_memory(args->dst, 0, true), FROM_ARRAY, count)
LINE_PROBE(hipMemcpyAtoHAsync, ASYNC, in_memory(args->dstHost, 0, true), FROM_ARRAY, ByteCount)
LINE_PROBE(hipMemcpyHtoA, BLOCKING, TO_ARRAY, in_memory(args->srcHost, 0, true), count)
LINE_PROBE(hipMemcpyHtoAAsync, ASYNC, TO_ARRAY, in_memory(args->srcHost, 0, true), ByteCount)

/* Whether each entry is a copy, and nothing is there for which ROCm refuses the batch whole. */
static bool is_plain_batch(const struct hipMemcpyBatchAsync_args *batch)
{
    const unsigned other_work =
        hipMemcpyFlagExtOpSwap | hipMemcpyFlagExtOpIndirectSrc | hipMemcpyFlagExtOpIndirectDst;
    bool plain = batch->count && batch->dsts && batch->srcs && batch->sizes &&
                 (!batch->numAttrs || (batch->attrs && batch->attrsIdxs));
    for (size_t i = 0; plain && i < batch->numAttrs; i++)
        plain = !(batch->attrs[i].flags & other_work) && batch->attrsIdxs[i] < batch->count &&
                (i ? batch->attrsIdxs[i] > batch->attrsIdxs[i - 1] : !batch->attrsIdxs[i]);
    for (size_t i = 0; plain && i < batch->count; i++)
        plain = batch->dsts[i] && batch->srcs[i] && batch->sizes[i];
    return plain;
}

static void name_failure(const struct hook_call *call, size_t *failed_index, size_t index)
{
    if (call->status != hipSuccess && failed_index && *failed_index == 0)
        *failed_index = index;
}

/* The copies of a batch are unordered, so they may as well go one by one, each with its scan. */
HOOK_PROBE(hipMemcpyBatchAsync)
{
    const struct hipMemcpyBatchAsync_args batch = *args;
    static size_t first;
    if (!is_plain_batch(&batch)) {
        hip_submit_gap(call, batch.stream, "a batch of more than copies");
        return;
    }
    args->count = 1;
    args->numAttrs = MIN(batch.numAttrs, 1);
    args->attrsIdxs = &first;
    for (size_t i = 0, rule = 0; i < batch.count && call->status == hipSuccess; i++) {
        if (rule < batch.numAttrs && batch.attrsIdxs[rule] == i)
            args->attrs = &batch.attrs[rule++];
        args->dsts = &batch.dsts[i];
        args->srcs = &batch.srcs[i];
        args->sizes = &batch.sizes[i];
        submit(call, ASYNC,
               hip_linear_copy(batch.dsts[i], batch.srcs[i], batch.sizes[i], hipMemcpyDefault));
        name_failure(call, batch.failIdx, i);
    }
}

static void read_operand(const hipMemcpy3DOperand *operand, hipExtent extent, hipArray_t *array,
                         hipPos *position, hipPitchedPtr *box)
{
    if (operand->type == hipMemcpyOperandTypeArray) {
        *array = operand->op.array.array;
        *position = operand->op.array.offset;
        return;
    }
    size_t width = operand->op.ptr.rowLength ?: extent.width;
    *box = (hipPitchedPtr){operand->op.ptr.ptr, width, width, operand->op.ptr.layerHeight};
}

HOOK_PROBE(hipMemcpy3DBatchAsync)
{
    size_t count = args->opList ? args->numOps : 0;
    if (!count)
        hook_forward(call);
    for (size_t i = 0; i < count && call->status == hipSuccess; i++, args->opList++) {
        const hipMemcpy3DBatchOp *entry = args->opList;
        hipMemcpy3DParms copy = {.extent = entry->extent, .kind = hipMemcpyDefault};
        read_operand(&entry->src, copy.extent, &copy.srcArray, &copy.srcPos, &copy.srcPtr);
        read_operand(&entry->dst, copy.extent, &copy.dstArray, &copy.dstPos, &copy.dstPtr);
        args->numOps = 1;
        if (copy.srcArray || copy.dstArray)
            hip_submit_gap(call, args->stream, "an array in a batch of copies");
        else
            submit_box(call, ASYNC, &copy);
        name_failure(call, args->failIdx, i);
    }
}

HOOK_PROBE(hipMemDiscardBatchAsync)
{
    hip_submit_gap(call, args->stream, "discarding memory");
}
HOOK_SAME_PROBE(hipDrvMemDiscardBatchAsync, hipMemDiscardBatchAsync);

HOOK_PROBE(hipMemDiscardAndPrefetchBatchAsync)
{
    hip_submit_gap(call, args->stream, "discarding memory");
}
HOOK_SAME_PROBE(hipDrvMemDiscardAndPrefetchBatchAsync, hipMemDiscardAndPrefetchBatchAsync);

static struct capture_work set_of(struct capture_place to, struct tape_extent extent,
                                  const void *value, size_t value_size)
{
    return (struct capture_work){.type = TAPE_OP_SET,
                                 .set = {to, extent, bytes_of(value, value_size)}};
}

/* The width is in bytes. The pattern is the low bytes of the value. */
static struct capture_work rows_set(const void *to, uint64_t pitch, uint64_t width, uint64_t height,
                                    const void *value, size_t value_size)
{
    return set_of(place_at(to, (hipPos){0}, pitch, height), (struct tape_extent){width, height, 1},
                  value, value_size);
}

static struct capture_work linear_set(const void *to, uint64_t count, const void *value,
                                      size_t value_size)
{
    return rows_set(to, count * value_size, count * value_size, 1, value, value_size);
}

struct capture_work hip_describe_set(const hipMemsetParams *set)
{
    uint64_t width = set->width * set->elementSize;
    return rows_set(set->dst, set->height > 1 ? set->pitch : width, width, set->height, &set->value,
                    MIN(set->elementSize, sizeof set->value));
}

#define ROWS_SET(value_size)                                                                       \
    rows_set(args->dst, args->dstPitch, args->width *(value_size), args->height, &args->value,     \
             value_size)

BOTH_PROBES(hipMemset, submit, linear_set(args->dst, args->sizeBytes, &args->value, 1))
BOTH_PROBES(hipMemsetD8, submit, linear_set(args->dest, args->count, &args->value, 1))
BOTH_PROBES(hipMemsetD16, submit, linear_set(args->dest, args->count, &args->value, 2))
BOTH_PROBES(hipMemset2D, submit,
            rows_set(args->dst, args->pitch, args->width, args->height, &args->value, 1))
BOTH_PROBES(hipMemsetD2D8, submit, ROWS_SET(1))
BOTH_PROBES(hipMemsetD2D16, submit, ROWS_SET(2))
BOTH_PROBES(hipMemsetD2D32, submit, ROWS_SET(4))
BOTH_PROBES(hipMemset3D, submit,
            set_of(place_at(args->pitchedDevPtr.ptr, (hipPos){0}, args->pitchedDevPtr.pitch,
                            args->pitchedDevPtr.ysize),
                   (struct tape_extent){args->extent.width, args->extent.height,
                                        args->extent.depth},
                   &args->value, 1))

HOOK_PROBE(hipMemsetD32)
{
    submit(call, BLOCKING, linear_set(args->dest, args->count, &args->value, 4));
}

HOOK_PROBE(hipMemsetD32Async)
{
    submit(call, ASYNC, linear_set(args->dst, args->count, &args->value, 4));
}

static void write_value(struct hook_call *call, hipStream_t stream, void *address,
                        const void *value, size_t size)
{
    submit(call, (struct timing){stream, HIP_QUEUED}, linear_set(address, 1, value, size));
    if (call->status == hipSuccess)
        waits_value_written((uintptr_t)address, hip_target_of(call, stream).stream);
}

HOOK_PROBE(hipStreamWriteValue32)
{
    write_value(call, args->stream, args->ptr, &args->value, 4);
}

HOOK_PROBE(hipStreamWriteValue64)
{
    write_value(call, args->stream, args->ptr, &args->value, 8);
}

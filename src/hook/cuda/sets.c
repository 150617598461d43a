/* Sets, and the values that a stream writes or waits for. */
#include "hook/cuda/streams.h"
#include "hook/cuda/transfers.h"

void cuda_describe_set(const CUDA_MEMSET_NODE_PARAMS *set, struct capture_work *work)
{
    *work = (struct capture_work){
        TAPE_OP_SET, .set = {{set->dst, set->height > 1 ? set->pitch : 0},
                             {set->width * set->elementSize, set->height, 1},
                             bytes_of(&set->value, MIN(set->elementSize, sizeof set->value))}};
}

/* Even the forms that are not asynchronous by name wait only for memory that the host can read. */
static void perform_set(struct hook_call *call, CUDA_MEMSET_NODE_PARAMS set, CUstream stream,
                        bool waits)
{
    struct capture_work work;
    struct tape_allocation allocation;
    cuda_describe_set(&set, &work);
    if (!set.width || !set.height) {
        hook_forward(call);
    } else if (!capture_find_memory(set.dst, &allocation)) {
        cuda_perform_unseen(call, stream, "a set of memory whose allocation was not seen");
    } else {
        work.blocking = waits && (allocation.kind == TAPE_MEMORY_PINNED ||
                                  allocation.kind == TAPE_MEMORY_MANAGED);
        cuda_perform(call, cuda_target_of(call, stream), &work);
    }
}

/* Defines the probes of a set and of its asynchronous form. */
#define SET_PROBES(name, pitch, value, width, height)                                              \
    HOOK_PROBE(name##_v2)                                                                          \
    {                                                                                              \
        CUDA_MEMSET_NODE_PARAMS set = {                                                            \
            args->dstDevice, pitch, value, sizeof(value), width, height};                          \
        perform_set(call, set, NULL, true);                                                        \
    }                                                                                              \
    HOOK_PROBE(name##Async)                                                                        \
    {                                                                                              \
        CUDA_MEMSET_NODE_PARAMS set = {                                                            \
            args->dstDevice, pitch, value, sizeof(value), width, height};                          \
        perform_set(call, set, args->hStream, false);                                              \
    }

SET_PROBES(cuMemsetD8, 0, args->uc, args->N, 1)
SET_PROBES(cuMemsetD16, 0, args->us, args->N, 1)
SET_PROBES(cuMemsetD32, 0, args->ui, args->N, 1)
SET_PROBES(cuMemsetD2D8, args->dstPitch, args->uc, args->Width, args->Height)
SET_PROBES(cuMemsetD2D16, args->dstPitch, args->us, args->Width, args->Height)
SET_PROBES(cuMemsetD2D32, args->dstPitch, args->ui, args->Width, args->Height)

static void describe_write(CUdeviceptr address, struct bytes value, struct capture_work *work)
{
    *work = (struct capture_work){TAPE_OP_SET, .set = {{address}, {value.size, 1, 1}, value}};
}

void cuda_describe_memory_operation(const CUstreamBatchMemOpParams *operation,
                                    struct capture_work *work)
{
    const struct CUstreamMemOpWriteValueParams_st *write = &operation->writeValue;
    if (operation->operation == CU_STREAM_MEM_OP_WRITE_VALUE_32)
        describe_write(write->address, bytes_of(&write->value, sizeof write->value), work);
    else if (operation->operation == CU_STREAM_MEM_OP_WRITE_VALUE_64)
        describe_write(write->address, bytes_of(&write->value64, sizeof write->value64), work);
    else
        *work = (struct capture_work){.type = TAPE_OP_GAP};
}

static void write_value(struct hook_call *call, CUstream stream, CUdeviceptr address,
                        struct bytes value)
{
    struct capture_work work;
    describe_write(address, value, &work);
    struct cuda_target target = cuda_target_of(call, stream);
    cuda_perform(call, target, &work);
    if (target.stream && !call->status)
        waits_value_written(address, target.stream->capture);
}

HOOK_PROBE(cuStreamWriteValue32)
{
    write_value(call, args->stream, args->addr, bytes_of(&args->value, sizeof args->value));
}
HOOK_SAME_PROBE(cuStreamWriteValue32_v2, cuStreamWriteValue32);

HOOK_PROBE(cuStreamWriteValue64)
{
    write_value(call, args->stream, args->addr, bytes_of(&args->value, sizeof args->value));
}
HOOK_SAME_PROBE(cuStreamWriteValue64_v2, cuStreamWriteValue64);

static void await_value(struct cuda_stream *stream, CUdeviceptr address)
{
    cuda_stream_gate(stream);
    if (stream)
        waits_value_awaited(address, stream->capture);
}

HOOK_PROBE(cuStreamWaitValue32)
{
    await_value(cuda_running_stream(call, args->stream), args->addr);
    hook_forward(call);
}
HOOK_SAME_PROBE(cuStreamWaitValue32_v2, cuStreamWaitValue32);
HOOK_SAME_PROBE(cuStreamWaitValue64, cuStreamWaitValue32);
HOOK_SAME_PROBE(cuStreamWaitValue64_v2, cuStreamWaitValue32);

/* A batch runs in order, so it goes one by one. In a capture it stays one node. */
HOOK_PROBE(cuStreamBatchMemOp)
{
    struct cuda_stream *stream = cuda_running_stream(call, args->stream);
    unsigned count = stream && args->paramArray && args->count < 256 ? args->count : 0;
    if (!count)
        cuda_perform_unseen(call, args->stream, "a batch of that size");
    for (unsigned i = 0; i < count && !call->status; i++, args->paramArray++) {
        struct capture_work work;
        cuda_describe_memory_operation(args->paramArray, &work);
        if (args->paramArray->operation == CU_STREAM_MEM_OP_WAIT_VALUE_32 ||
            args->paramArray->operation == CU_STREAM_MEM_OP_WAIT_VALUE_64)
            await_value(stream, args->paramArray->waitValue.address);
        args->count = 1;
        if (work.type != TAPE_OP_SET) {
            hook_forward(call);
            continue;
        }
        cuda_perform(call, (struct cuda_target){stream->context, stream}, &work);
        waits_value_written(work.set.to.address, stream->capture);
    }
}
HOOK_SAME_PROBE(cuStreamBatchMemOp_v2, cuStreamBatchMemOp);

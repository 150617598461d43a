/* Streams and events, and the waits on them. */
#include <unistd.h>

#include "base/linux.h"
#include "hook/common/registry.h"
#include "hook/common/streams.h"
#include "hook/hip/context.h"
#include "hook/hip/graphs.h"

#define CHIPSTAR_LEGACY_STREAM ((hipStream_t)3)

struct hip_stream {
    struct hip_context *context;
    bool blocking;
    _Atomic bool captured; /* since its own hipStreamBeginCapture */
};

static struct registry streams;
/* Streams also join a capture by waiting for an event, so while there is one they are asked. */
static _Atomic int open_captures;

static bool is_captured(const struct hip_target *target)
{
    const struct hip_runtime *runtime = target->context->runtime;
    if (open_captures == 0)
        return false;
    if (runtime->is_chipstar)
        return target->record && target->record->captured;
    HIP_VISIT(runtime, HIP_CURRENT_DEVICE);
    hipStreamCaptureStatus status;
    return !HIP_TRY(runtime, NULL, hipStreamIsCapturing, target->queue, &status) ||
           status != hipStreamCaptureStatusNone;
}

static hipStream_t queue_of(struct hook_call *call, hipStream_t handle)
{
    const struct hip_runtime *runtime = hip_runtime_of(call);
    if (runtime && runtime->is_chipstar && handle == CHIPSTAR_LEGACY_STREAM)
        return NULL;
    if (!handle || handle == hipStreamLegacy)
        return call->per_thread ? hipStreamPerThread : NULL;
    return handle;
}

struct hip_target hip_target_of(struct hook_call *call, hipStream_t handle)
{
    waits_catch_up();
    struct hip_target target = {.kind = CAPTURE_STREAM_BLOCKING, .queue = queue_of(call, handle)};
    uint64_t name = (uintptr_t)target.queue;
    if (!target.queue || target.queue == hipStreamPerThread) {
        target.context = hip_context_of(call, HIP_CURRENT_DEVICE);
        if (target.queue)
            name = (uint64_t)linux_thread_id() << 1 | 1; /* odd, as no real handle is */
        else
            target.kind = CAPTURE_STREAM_LEGACY;
    } else if ((target.record = registry_find(&streams, target.queue))) {
        target.context = target.record->context;
        if (!target.record->blocking)
            target.kind = CAPTURE_STREAM_INDEPENDENT;
    }
    target.device = hip_context_device(target.context);
    target.captured = target.context && target.device && is_captured(&target);
    if (target.device && !target.captured)
        target.stream = capture_stream_find(target.device, name)
                            ?: capture_stream_add(target.device, name, target.queue, target.kind);
    return target;
}

static struct wait_stream wait_stream_of(const struct hip_target *target)
{
    return (struct wait_stream){target->device, target->stream, target->kind};
}

bool hip_submit(struct hook_call *call, const struct hip_target *target,
                const struct capture_work *work)
{
    bool taken = streams_perform(call, wait_stream_of(target), work, hip_is_fault);
    if (taken && !target->device)
        capture_gap(NULL, "%s worked on a stream or device that is not known", call->name);
    return taken;
}

void hip_submit_gap(struct hook_call *call, hipStream_t stream, const char *what)
{
    struct hip_target target = hip_target_of(call, stream);
    if (hook_forward(call) != hipSuccess)
        return;
    if (target.captured)
        hip_graph_note_obstacle(&target, what);
    else
        capture_gap(target.stream, "%s: %s is not followed", call->name, what);
}

static void create_stream(struct hook_call *call, const hipStream_t *handle, unsigned flags)
{
    struct hip_context *context = hip_context_of(call, HIP_CURRENT_DEVICE);
    hip_context_device(context); /* now, since adding it during a capture could break that */
    struct hip_stream *record =
        hook_forward(call) == hipSuccess && context ? calloc(1, sizeof *record) : NULL;
    if (!record)
        return;
    *record = (struct hip_stream){.context = context, .blocking = !(flags & hipStreamNonBlocking)};
    if (registry_put(&streams, *handle, record))
        hip_target_of(call, *handle);
    else
        free(record);
}

HOOK_PROBE(hipStreamCreate)
{
    create_stream(call, args->stream, hipStreamDefault);
}
HOOK_SAME_PROBE(hipExtStreamCreateWithCUMask, hipStreamCreate);

HOOK_PROBE(hipStreamCreateWithFlags)
{
    create_stream(call, args->stream, args->flags);
}
HOOK_SAME_PROBE(hipStreamCreateWithPriority, hipStreamCreateWithFlags);

HOOK_PROBE(hipStreamDestroy)
{
    struct hip_stream *record = registry_remove(&streams, args->stream);
    struct capture_stream *stream =
        record ? capture_stream_find(capture_device_find(record->context), (uintptr_t)args->stream)
               : NULL;
    streams_remove(stream);
    if (hook_forward(call) == hipSuccess || !record ||
        !registry_put(&streams, args->stream, record))
        free(record);
}

static enum registry_choice remove_if_in(const void *handle, void *record, void *context)
{
    if (((struct hip_stream *)record)->context == context)
        free(registry_remove(&streams, handle));
    return REGISTRY_KEEP;
}

void hip_streams_remove(const struct hip_context *context)
{
    registry_each(&streams, remove_if_in, (void *)context);
}

HOOK_PROBE(hipStreamBeginCapture)
{
    struct hip_target target = hip_target_of(call, args->stream);
    open_captures++;
    if (hook_forward(call) != hipSuccess)
        open_captures--;
    else if (target.record)
        target.record->captured = true;
}
HOOK_SAME_PROBE(hipStreamBeginCaptureToGraph, hipStreamBeginCapture);

HOOK_PROBE(hipStreamEndCapture)
{
    struct hip_target target = hip_target_of(call, args->stream);
    /* A broken capture fails to end, and ends. */
    if (hook_forward(call) == hipSuccess && target.record)
        target.record->captured = false;
    if (target.captured && !is_captured(&target))
        open_captures--;
}

HOOK_PROBE(hipStreamQuery)
{
    struct hip_target target = hip_target_of(call, args->stream);
    if (hook_forward(call) == hipSuccess)
        streams_finished(wait_stream_of(&target));
}

HOOK_PROBE(hipStreamSynchronize)
{
    struct hip_target target = hip_target_of(call, args->stream);
    capture_before_wait(target.stream);
    if (hook_forward(call) == hipSuccess)
        streams_finished(wait_stream_of(&target));
}

static struct capture_device *current_if_used(struct hook_call *call)
{
    return capture_device_find(hip_context_of(call, HIP_CURRENT_DEVICE));
}

HOOK_PROBE(hipDeviceSynchronize)
{
    if (hook_forward(call) != hipSuccess)
        return;
    struct capture_device *device = current_if_used(call);
    waits_device_finished(device);
    capture_synchronized(device);
}
HOOK_SAME_PROBE(hipCtxSynchronize, hipDeviceSynchronize);

HOOK_PROBE(hipEventSynchronize)
{
    if (hook_forward(call) != hipSuccess)
        return;
    capture_event_wait_for_scans(args->event);
    waits_event_finished(args->event);
    capture_synchronized(current_if_used(call));
}
HOOK_SAME_PROBE(hipEventQuery, hipEventSynchronize);

HOOK_PROBE(hipEventElapsedTime)
{
    streams_time_events(call, args->start, args->stop);
}

HOOK_PROBE(hipEventRecord)
{
    streams_record_event(call, args->event, hip_target_of(call, args->stream).stream);
}
HOOK_SAME_PROBE(hipEventRecordWithFlags, hipEventRecord);

HOOK_PROBE(hipStreamWaitEvent)
{
    struct hip_target target = hip_target_of(call, args->stream);
    if (hook_forward(call) == hipSuccess)
        capture_event_wait(args->event, target.stream);
}

HOOK_PROBE(hipEventDestroy)
{
    waits_record_event(args->event, NULL);
    hook_forward(call);
}

HOOK_PROBE(hipLaunchHostFunc)
{
    waits_queue_host_function(call, hip_target_of(call, args->stream).stream, (void **)&args->fn,
                              &args->userData);
}

HOOK_PROBE(hipStreamAddCallback)
{
    waits_queue_stream_callback(call, hip_target_of(call, args->stream).stream,
                                (void **)&args->callback, &args->userData);
}

/* What the stream now waits for may be up to the very thread that the recorder would hold. */
static struct capture_stream *gate(struct hook_call *call, hipStream_t stream)
{
    struct hip_target target = hip_target_of(call, stream);
    waits_gate(wait_stream_of(&target));
    return target.stream;
}

HOOK_PROBE(hipStreamWaitValue32)
{
    waits_value_awaited((uintptr_t)args->ptr, gate(call, args->stream));
    hook_forward(call);
}
HOOK_SAME_PROBE(hipStreamWaitValue64, hipStreamWaitValue32);

HOOK_PROBE(hipWaitExternalSemaphoresAsync)
{
    gate(call, args->stream);
    hook_forward(call);
}

HOOK_PROBE(hipStreamBatchMemOp)
{
    gate(call, args->stream);
    hip_submit_gap(call, args->stream, "a batch of waits and writes");
}

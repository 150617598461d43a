#include "hook/cuda/streams.h"

#include "device/cuda/queue.h"
#include "hook/common/registry.h"
#include "hook/common/streams.h"

/* A default stream's key is made from its context and its queue. */
static struct registry streams;

static struct cuda_stream *add_stream(struct cuda_context *context, const void *key, void *queue,
                                      enum capture_stream_kind kind)
{
    cuda_tables_lock();
    struct cuda_stream *stream = registry_find(&streams, key);
    if (!stream && context && (stream = malloc(sizeof *stream))) {
        *stream = (struct cuda_stream){
            context, capture_stream_add(context->capture, (uintptr_t)key, queue, kind),
            cuda_queue_stream(queue), kind};
        registry_put(&streams, key, stream);
    }
    cuda_tables_unlock();
    return stream;
}

static struct cuda_stream *created_stream(const struct hook_call *call, CUstream handle)
{
    struct cuda_stream *stream = registry_find(&streams, handle);
    const struct cuda_driver *driver = cuda_driver_of(call);
    CUcontext context;
    unsigned flags;
    if (stream || driver->cuStreamGetCtx(handle, &context) ||
        driver->cuStreamGetFlags(handle, &flags))
        return stream;
    return add_stream(cuda_context_of(call, context), handle, handle,
                      flags & CU_STREAM_NON_BLOCKING ? CAPTURE_STREAM_INDEPENDENT
                                                     : CAPTURE_STREAM_BLOCKING);
}

static CUstream explicit_handle(const struct hook_call *call, CUstream handle)
{
    return handle ?: call->per_thread ? CU_STREAM_PER_THREAD : CU_STREAM_LEGACY;
}

static const void *key_of_default(const struct cuda_context *context, const void *queue)
{
    return (const void *)(map_mix((uintptr_t)context, (uintptr_t)queue) | 1);
}

/* Asks the driver nothing about the handle, which may be bad. */
static const void *key_of_stream(const struct hook_call *call, CUstream handle)
{
    handle = explicit_handle(call, handle);
    if (handle != CU_STREAM_LEGACY && handle != CU_STREAM_PER_THREAD)
        return handle;
    return key_of_default(cuda_known_context(call, NULL),
                          handle == CU_STREAM_LEGACY ? handle : cuda_queue_of_this_thread());
}

static struct cuda_stream *stream_of(const struct hook_call *call, CUstream handle)
{
    handle = explicit_handle(call, handle);
    bool legacy = handle == CU_STREAM_LEGACY;
    if (!legacy && handle != CU_STREAM_PER_THREAD)
        return created_stream(call, handle);
    struct cuda_context *context = cuda_current_context(call);
    void *queue = legacy ? handle : cuda_queue_of_this_thread();
    const void *key = key_of_default(context, queue);
    return registry_find(&streams, key)
               ?: add_stream(context, key, queue,
                             legacy ? CAPTURE_STREAM_LEGACY : CAPTURE_STREAM_BLOCKING);
}

static bool is_captured(const struct hook_call *call, CUstream handle)
{
    return cuda_stream_is_captured(cuda_driver_of(call), explicit_handle(call, handle));
}

struct cuda_stream *cuda_running_stream(const struct hook_call *call, CUstream handle)
{
    waits_catch_up();
    return is_captured(call, handle) ? NULL : stream_of(call, handle);
}

/* Nothing is added during a capture, which loading the scan kernel could break. */
struct cuda_target cuda_target_of(const struct hook_call *call, CUstream handle)
{
    struct cuda_stream *stream = cuda_running_stream(call, handle);
    if (stream || !is_captured(call, handle))
        return (struct cuda_target){stream ? stream->context : NULL, stream};
    const struct cuda_stream *captured = registry_find(&streams, key_of_stream(call, handle));
    return (struct cuda_target){captured ? captured->context : cuda_known_context(call, NULL),
                                NULL};
}

static struct wait_stream wait_stream_of(const struct cuda_stream *stream)
{
    return stream ? (struct wait_stream){stream->context->capture, stream->capture, stream->kind}
                  : (struct wait_stream){0};
}

void cuda_stream_gate(struct cuda_stream *stream)
{
    waits_gate(wait_stream_of(stream));
}

static enum registry_choice free_if_in(const void *key, void *record, void *context)
{
    struct cuda_stream *stream = record;
    if (stream->context == context)
        free(registry_remove(&streams, key));
    return REGISTRY_KEEP;
}

void cuda_streams_forget(const struct cuda_context *context)
{
    registry_each(&streams, free_if_in, (void *)context);
}

void cuda_perform(struct hook_call *call, struct cuda_target target,
                  const struct capture_work *work)
{
    struct wait_stream on = wait_stream_of(target.stream);
    on.device = cuda_capture_of(target.context);
    streams_perform(call, on, work, cuda_is_fault);
}

void cuda_perform_unseen(struct hook_call *call, CUstream handle, const char *what)
{
    struct cuda_stream *stream = cuda_running_stream(call, handle);
    if (!hook_forward(call) && stream)
        capture_gap(stream->capture, "%s is not followed (%s)", what, call->name);
}

static void remove_stream(CUstream handle)
{
    struct cuda_stream *stream = registry_remove(&streams, handle);
    if (stream)
        streams_remove(stream->capture);
    free(stream);
}

HOOK_PROBE(cuStreamCreate)
{
    if (!hook_forward(call))
        created_stream(call, *args->phStream);
}
HOOK_SAME_PROBE(cuStreamCreateWithPriority, cuStreamCreate);
HOOK_SAME_PROBE(cuGreenCtxStreamCreate, cuStreamCreate);

HOOK_PROBE(cuStreamDestroy_v2)
{
    remove_stream(args->hStream);
    hook_forward(call);
}
HOOK_SAME_PROBE(cuStreamDestroy, cuStreamDestroy_v2);

static void await_stream(struct hook_call *call, CUstream handle)
{
    struct cuda_stream *stream = hook_forward(call) ? NULL : stream_of(call, handle);
    if (stream)
        streams_finished(wait_stream_of(stream));
}

HOOK_PROBE(cuStreamQuery)
{
    await_stream(call, args->hStream);
}

HOOK_PROBE(cuStreamSynchronize)
{
    struct cuda_stream *stream = registry_find(&streams, key_of_stream(call, args->hStream));
    if (stream)
        capture_before_wait(stream->capture);
    await_stream(call, args->hStream);
}

HOOK_PROBE(cuStreamBeginCapture)
{
    cuda_gate_lock();
    cuda_captures_add(1);
    if (hook_forward(call))
        cuda_captures_add(-1);
    cuda_gate_unlock();
}
HOOK_SAME_PROBE(cuStreamBeginCapture_v2, cuStreamBeginCapture);
HOOK_SAME_PROBE(cuStreamBeginCaptureToGraph, cuStreamBeginCapture);

/* A broken capture ends with an error. The legacy stream only seems to be in one. */
HOOK_PROBE(cuStreamEndCapture)
{
    cuda_gate_lock();
    bool was_captured = is_captured(call, args->hStream);
    hook_forward(call);
    if (was_captured && !is_captured(call, args->hStream))
        cuda_captures_add(-1);
    cuda_gate_unlock();
}

/* A wait for a captured event brings the stream into that capture. */
HOOK_PROBE(cuStreamWaitEvent)
{
    bool may_join = cuda_captures_exist();
    if (may_join)
        cuda_gate_lock();
    int result = hook_forward(call);
    if (may_join)
        cuda_gate_unlock();
    struct cuda_stream *stream = result ? NULL : cuda_running_stream(call, args->hStream);
    if (stream)
        capture_event_wait(args->hEvent, stream->capture);
}

HOOK_PROBE(cuWaitExternalSemaphoresAsync)
{
    if (!hook_forward(call))
        cuda_stream_gate(cuda_running_stream(call, args->stream));
}

static struct capture_stream *capture_of(const struct cuda_stream *stream)
{
    return stream ? stream->capture : NULL;
}

void cuda_record_event(const struct hook_call *call, CUevent event, CUstream handle)
{
    waits_record_event(event, capture_of(cuda_running_stream(call, handle)));
}

HOOK_PROBE(cuEventRecord)
{
    streams_record_event(call, args->hEvent, capture_of(cuda_running_stream(call, args->hStream)));
}
HOOK_SAME_PROBE(cuEventRecordWithFlags, cuEventRecord);

static void record_context(struct hook_call *call, CUcontext context, CUevent event)
{
    waits_record_event(event, NULL);
    capture_event_record_device(event, cuda_capture_of(cuda_known_context(call, context)));
    if (hook_forward(call))
        waits_record_event(event, NULL);
}

static void await_in_context(struct hook_call *call, CUcontext context, CUevent event)
{
    if (!hook_forward(call))
        capture_event_wait_device(event, cuda_capture_of(cuda_known_context(call, context)));
}

/*
 * To the recorder a green context is the whole of its primary one, so more seems ordered than is.
 */
static CUcontext context_of_green(const struct hook_call *call, CUgreenCtx green)
{
    CUcontext context = NULL;
    cuda_driver_of(call)->cuCtxFromGreenCtx(&context, green);
    return context;
}

HOOK_PROBE(cuCtxRecordEvent)
{
    record_context(call, args->hCtx, args->hEvent);
}

HOOK_PROBE(cuGreenCtxRecordEvent)
{
    record_context(call, context_of_green(call, args->hCtx), args->hEvent);
}

HOOK_PROBE(cuCtxWaitEvent)
{
    await_in_context(call, args->hCtx, args->hEvent);
}

HOOK_PROBE(cuGreenCtxWaitEvent)
{
    await_in_context(call, context_of_green(call, args->hCtx), args->hEvent);
}

HOOK_PROBE(cuEventSynchronize)
{
    if (hook_forward(call))
        return;
    waits_event_finished(args->hEvent);
    capture_synchronized(cuda_capture_of(cuda_known_context(call, NULL)));
}
HOOK_SAME_PROBE(cuEventQuery, cuEventSynchronize);

HOOK_PROBE(cuEventElapsedTime)
{
    streams_time_events(call, args->hStart, args->hEnd);
}
HOOK_SAME_PROBE(cuEventElapsedTime_v2, cuEventElapsedTime);

HOOK_PROBE(cuEventDestroy_v2)
{
    waits_record_event(args->hEvent, NULL);
    hook_forward(call);
}
HOOK_SAME_PROBE(cuEventDestroy, cuEventDestroy_v2);

HOOK_PROBE(cuLaunchHostFunc)
{
    struct capture_stream *stream = capture_of(cuda_running_stream(call, args->hStream));
    waits_queue_host_function(call, stream, (void **)&args->fn, &args->userData);
}

HOOK_PROBE(cuStreamAddCallback)
{
    struct capture_stream *stream = capture_of(cuda_running_stream(call, args->hStream));
    waits_queue_stream_callback(call, stream, (void **)&args->callback, &args->userData);
}

/* Devices, contexts, streams and events. */
#include <pthread.h>
#include <stdio.h>

#include "cuda/double/double.h"

#define DEVICES 2

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct {
    struct double_context *context;
    int retains;
} primaries[DEVICES];

static __thread struct double_context *stack[16];
static __thread size_t depth;

struct double_context *current_context(void)
{
    return double_is(DOUBLE_CONTEXT, stack[depth]) ? stack[depth] : NULL;
}

int check_unsafe_call(void)
{
    return !current_context() ? CUDA_ERROR_INVALID_CONTEXT
                              : current_context()->fault ?: double_unsafe_call();
}

static const char *name_of(CUresult result)
{
#define NAME(error)                                                                                \
    case error:                                                                                    \
        return #error
    switch (result) {
        NAME(CUDA_SUCCESS);
        NAME(CUDA_ERROR_INVALID_VALUE);
        NAME(CUDA_ERROR_OUT_OF_MEMORY);
        NAME(CUDA_ERROR_INVALID_IMAGE);
        NAME(CUDA_ERROR_INVALID_CONTEXT);
        NAME(CUDA_ERROR_INVALID_HANDLE);
        NAME(CUDA_ERROR_NOT_FOUND);
        NAME(CUDA_ERROR_ILLEGAL_ADDRESS);
        NAME(CUDA_ERROR_NOT_SUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_INVALIDATED);
        NAME(CUDA_ERROR_STREAM_CAPTURE_IMPLICIT);
    default:
        return "CUDA_ERROR_UNKNOWN";
    }
}

static int attribute_of(CUdevice_attribute attribute)
{
    return attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 9
           : attribute == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 0
                                                                       : 1;
}

SIMPLE(cuInit, (UNUSED unsigned flags), CUDA_SUCCESS)
SIMPLE(cuProfilerStart, (void), CUDA_SUCCESS)
SIMPLE(cuProfilerStop, (void), CUDA_SUCCESS)
SIMPLE(cuGetErrorName, (CUresult result, const char **name), GIVE(name, name_of(result)))
SIMPLE(cuDeviceGetCount, (int *count), GIVE(count, DEVICES))
SIMPLE(cuDeviceGet, (CUdevice * device, int ordinal), GIVE(device, ordinal))
SIMPLE(cuDeviceGetName, (char *name, int size, UNUSED CUdevice device),
       snprintf(name, (size_t)size, "Test double") < 0)
SIMPLE(cuDeviceGetAttribute, (int *value, CUdevice_attribute attribute, UNUSED CUdevice device),
       GIVE(value, attribute_of(attribute)))

API(cuCtxPushCurrent_v2)(CUcontext context)
{
    if (!double_is(DOUBLE_CONTEXT, context) || depth + 1 == COUNT_OF(stack))
        return CUDA_ERROR_INVALID_CONTEXT;
    stack[++depth] = (struct double_context *)context;
    return CUDA_SUCCESS;
}

API(cuCtxSetCurrent)(CUcontext context)
{
    stack[depth] = (struct double_context *)context;
    return CUDA_SUCCESS;
}

SIMPLE(cuCtxPopCurrent_v2, (CUcontext * context),
       depth ? GIVE(context, (CUcontext)stack[depth--]) : CUDA_ERROR_INVALID_CONTEXT)
SIMPLE(cuCtxGetCurrent, (CUcontext * context), GIVE(context, (CUcontext)current_context()))
SIMPLE(cuCtxGetDevice, (CUdevice * device),
       current_context() ? GIVE(device, current_context()->ordinal) : CUDA_ERROR_INVALID_CONTEXT)
SIMPLE(cuCtxSynchronize, (void),
       current_context() ? double_context_synchronize(current_context())
                         : CUDA_ERROR_INVALID_CONTEXT)
SIMPLE(cuCtxCreate_v2, (CUcontext * context, UNUSED unsigned flags, CUdevice device),
       cuCtxPushCurrent_v2(*context = (CUcontext)double_context_create(device)))
SIMPLE(cuCtxCreate_v4,
       (CUcontext * context, UNUSED CUctxCreateParams *parameters, unsigned flags, CUdevice device),
       cuCtxCreate_v2(context, flags, device))

API(cuCtxDestroy_v2)(CUcontext context)
{
    if (!double_is(DOUBLE_CONTEXT, context))
        return CUDA_ERROR_INVALID_CONTEXT;
    depth -= depth && stack[depth] == (struct double_context *)context;
    double_context_destroy((struct double_context *)context);
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxRetain)(CUcontext *context, CUdevice device)
{
    pthread_mutex_lock(&lock);
    if (!primaries[device].retains++)
        primaries[device].context = double_context_create(device);
    *context = (CUcontext)primaries[device].context;
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxRelease_v2)(CUdevice device)
{
    pthread_mutex_lock(&lock);
    if (!--primaries[device].retains)
        double_context_destroy(primaries[device].context);
    pthread_mutex_unlock(&lock);
    return CUDA_SUCCESS;
}

API(cuDevicePrimaryCtxReset_v2)(CUdevice device)
{
    primaries[device].retains = 1;
    return cuDevicePrimaryCtxRelease_v2(device);
}

SIMPLE(cuDevicePrimaryCtxGetState, (CUdevice device, unsigned *flags, int *active),
       GIVE(flags, 0) ?: GIVE(active, primaries[device].retains > 0))

struct double_stream *stream_of(CUstream handle)
{
    if ((uintptr_t)handle > (uintptr_t)CU_STREAM_PER_THREAD)
        return double_is(DOUBLE_STREAM, handle) ? (struct double_stream *)handle : NULL;
    struct double_context *context = current_context();
    if (!context)
        return NULL;
    return handle == CU_STREAM_PER_THREAD ? double_stream_of_thread(context) : context->legacy;
}

/* The result of an expression in which `stream` is the handle's stream. */
#define ON_STREAM(handle, result)                                                                  \
    ({                                                                                             \
        struct double_stream *stream = stream_of(handle);                                          \
        stream ? (int)(result) : CUDA_ERROR_INVALID_HANDLE;                                        \
    })

int submit(CUstream handle, struct double_work work)
{
    return ON_STREAM(handle, double_submit(stream, &work));
}

int submit_and_wait(struct double_work work)
{
    return submit(NULL, work) ?: double_stream_synchronize(stream_of(NULL));
}

SIMPLE(cuStreamCreate, (CUstream * handle, unsigned flags),
       current_context()
           ? GIVE(handle, (CUstream)double_stream_create(current_context(),
                                                         !(flags & CU_STREAM_NON_BLOCKING)))
           : CUDA_ERROR_INVALID_CONTEXT)
SIMPLE(cuStreamDestroy_v2, (CUstream handle), ON_STREAM(handle, (double_stream_destroy(stream), 0)))
SIMPLE(cuStreamQuery, (CUstream handle), ON_STREAM(handle, double_stream_query(stream)))
SIMPLE(cuStreamSynchronize, (CUstream handle), ON_STREAM(handle, double_stream_synchronize(stream)))
SIMPLE(cuStreamGetCtx, (CUstream handle, CUcontext *context),
       ON_STREAM(handle, GIVE(context, (CUcontext)double_stream_context(stream))))
SIMPLE(cuStreamGetFlags, (CUstream handle, unsigned *flags),
       ON_STREAM(handle, GIVE(flags, !double_stream_is_blocking(stream))))
SIMPLE(cuStreamWaitEvent, (CUstream handle, CUevent event, UNUSED unsigned flags),
       ON_STREAM(handle, double_event_wait((struct double_event *)event, stream)))
SIMPLE(cuStreamWaitValue32_v2,
       (CUstream handle, CUdeviceptr address, cuuint32_t value, UNUSED unsigned flags),
       submit(handle,
              (struct double_work){DOUBLE_WORK_WAIT_VALUE, .to = {address}, .value = value}))
SIMPLE(cuLaunchHostFunc, (CUstream handle, CUhostFn function, void *data),
       submit(handle,
              (struct double_work){DOUBLE_WORK_HOST, .host_function = function, .host_data = data}))

struct callback {
    CUstreamCallback function;
    CUstream stream;
    void *data;
};

static void call_back(void *untyped)
{
    struct callback callback = *(struct callback *)untyped;
    free(untyped);
    callback.function(callback.stream, CUDA_SUCCESS, callback.data);
}

API(cuStreamAddCallback)
(CUstream handle, CUstreamCallback function, void *data, UNUSED unsigned flags)
{
    struct callback *callback = malloc(sizeof *callback);
    *callback = (struct callback){function, handle, data};
    return cuLaunchHostFunc(handle, call_back, callback); /* NOLINT: call_back frees it */
}

SIMPLE(cuStreamBeginCapture_v2, (CUstream handle, CUstreamCaptureMode mode),
       ON_STREAM(handle, double_capture_begin(stream, (enum double_capture_mode)mode)))
SIMPLE(cuStreamEndCapture, (CUstream handle, CUgraph *graph),
       ON_STREAM(handle, double_capture_end(stream, (struct double_graph **)graph)))
SIMPLE(cuStreamIsCapturing, (CUstream handle, CUstreamCaptureStatus *status),
       ON_STREAM(handle, GIVE(status, (CUstreamCaptureStatus)double_capture_state(stream))))
SIMPLE(cuThreadExchangeStreamCaptureMode, (CUstreamCaptureMode * mode),
       GIVE(mode,
            (CUstreamCaptureMode)double_capture_exchange_mode((enum double_capture_mode) * mode)))
SIMPLE(cuGraphLaunch, (CUgraphExec executable, CUstream handle),
       double_is(DOUBLE_EXECUTABLE, executable)
           ? ON_STREAM(handle, double_graph_launch((struct double_graph *)executable, stream))
           : CUDA_ERROR_INVALID_VALUE)

SIMPLE(cuEventCreate, (CUevent * event, UNUSED unsigned flags),
       GIVE(event, (CUevent)double_event_create()))
SIMPLE(cuEventDestroy_v2, (CUevent event), (double_delete(event), CUDA_SUCCESS))
SIMPLE(cuEventRecord, (CUevent event, CUstream handle),
       ON_STREAM(handle, double_event_record((struct double_event *)event, stream)))
SIMPLE(cuEventSynchronize, (CUevent event), double_event_synchronize((struct double_event *)event))
SIMPLE(cuEventQuery, (CUevent event), double_event_query((struct double_event *)event))
/* These two wait on the host, which orders at least as much. */
SIMPLE(cuCtxRecordEvent, (UNUSED CUcontext context, CUevent event),
       cuCtxSynchronize() ?: cuEventRecord(event, NULL))
SIMPLE(cuCtxWaitEvent, (UNUSED CUcontext context, CUevent event), cuEventSynchronize(event))
SIMPLE(cuEventElapsedTime, (float *milliseconds, CUevent start, CUevent end),
       double_event_elapsed((struct double_event *)start, (struct double_event *)end, milliseconds))
SIMPLE(cuEventElapsedTime_v2, (float *milliseconds, CUevent start, CUevent end),
       cuEventElapsedTime(milliseconds, start, end))

/* Devices, errors, streams and events. */
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "hip/double/double.h"

#define DEVICES 2
#define NAME "HIP test double"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct double_context *contexts[DEVICES];
static _Thread_local int current;
static _Thread_local hipError_t last_error;

/* ROCm ends the process over a fault, unless it is new enough to be told otherwise. */
static bool aborts(void)
{
    return DOUBLE_ROCM < 7 || strcmp(getenv("HIP_SKIP_ABORT_ON_GPU_ERROR") ?: "1", "0") == 0;
}

hipError_t answer(int status)
{
    if (status == hipErrorIllegalAddress && aborts())
        abort();
    if (DOUBLE_ROCM < 7 || (status != hipSuccess && status != hipErrorNotReady))
        last_error = status;
    return status;
}

struct double_context *current_context(void)
{
    pthread_mutex_lock(&lock);
    struct double_context *context = contexts[current] ?: double_context_create(current);
    contexts[current] = context;
    pthread_mutex_unlock(&lock);
    return context;
}

API(hipPeekAtLastError)(void)
{
    return last_error;
}

API(hipGetLastError)(void)
{
    hipError_t error = last_error;
    last_error = hipSuccess;
    return error;
}

EXPORT const char *hipGetErrorName(hipError_t error)
{
    return error == hipErrorIllegalAddress ? "hipErrorIllegalAddress" : "hipErrorUnknown";
}

static bool is_device(int ordinal)
{
    return ordinal >= 0 && ordinal < DEVICES;
}

SIMPLE(hipInit, (unsigned flags), flags ? hipErrorInvalidValue : hipSuccess)
SIMPLE(hipDeviceGetName, (char *name, int size, UNUSED hipDevice_t device),
       (snprintf(name, size, NAME), 0))
SIMPLE(hipGetDeviceCount, (int *count), (*count = DEVICES, 0))
SIMPLE(hipGetDevice, (int *ordinal), (*ordinal = current, 0))
SIMPLE(hipSetDevice, (int ordinal),
       is_device(ordinal) ? (current = ordinal, 0) : hipErrorInvalidDevice)
SIMPLE(hipRuntimeGetVersion, (int *version), (*version = DOUBLE_ROCM < 7 ? 50221153 : 70226015, 0))
SIMPLE(hipDeviceSynchronize, (void), double_context_synchronize(current_context()))
SIMPLE(hipDeviceGetAttribute, (int *value, hipDeviceAttribute_t attribute, int ordinal),
       attribute == hipDeviceAttributeMultiprocessorCount && is_device(ordinal)
           ? (*value = 1, 0)
           : hipErrorInvalidValue)

#if DOUBLE_ROCM < 7
API(hipGetDeviceProperties)(hipDeviceProp_t *properties, int ordinal)
#else
API(hipGetDevicePropertiesR0600)(hipDeviceProp_tR0600 *properties, int ordinal)
#endif
{
    memset(properties, 0, sizeof *properties);
    snprintf(properties->name, sizeof properties->name, NAME);
    snprintf(properties->gcnArchName, sizeof properties->gcnArchName, "gfx90a:sramecc+:xnack-");
    return answer(is_device(ordinal) ? hipSuccess : hipErrorInvalidDevice);
}

API(hipDeviceReset)(void)
{
    double_context_destroy(current_context());
    contexts[current] = NULL;
    return answer(hipSuccess);
}

struct double_stream *stream_of(hipStream_t handle)
{
    if (handle == hipStreamPerThread)
        return double_stream_of_thread(current_context());
    if (!handle)
        return current_context()->legacy;
    return double_is(DOUBLE_STREAM, handle) ? (struct double_stream *)handle : NULL;
}

#define ON_STREAM(handle, status)                                                                  \
    ({                                                                                             \
        struct double_stream *queue = stream_of(handle);                                           \
        queue ? (int)(status) : hipErrorContextIsDestroyed;                                        \
    })

int submit(hipStream_t handle, const struct double_work *work)
{
    return ON_STREAM(handle, double_submit(queue, work));
}

static int create_stream(hipStream_t *handle, unsigned flags)
{
    if (handle)
        *handle = (hipStream_t)double_stream_create(current_context(), !flags);
    return handle ? hipSuccess : hipErrorInvalidValue;
}

SIMPLE(hipStreamCreate, (hipStream_t * handle), create_stream(handle, 0))
SIMPLE(hipStreamCreateWithFlags, (hipStream_t * handle, unsigned flags),
       create_stream(handle, flags))
SIMPLE(hipStreamDestroy, (hipStream_t handle),
       handle ? ON_STREAM(handle, (double_stream_destroy(queue), 0)) : hipErrorInvalidHandle)
/* ROCm 5.6 to 6.0 answers for no stream during any capture, whatever the thread's mode. */
static _Atomic int open_captures;

static int count_capture(int change)
{
    open_captures += change;
    return hipSuccess;
}

SIMPLE(hipStreamQuery, (hipStream_t handle),
       DOUBLE_ROCM < 6 && handle && open_captures ? hipErrorStreamCaptureUnsupported
                                                  : ON_STREAM(handle, double_stream_query(queue)))
SIMPLE(hipStreamSynchronize, (hipStream_t handle),
       ON_STREAM(handle, double_stream_synchronize(queue)))
PER_THREAD(hipStreamSynchronize, (hipStream_t handle),
           ON_STREAM(handle ?: hipStreamPerThread, double_stream_synchronize(queue)))
SIMPLE(hipStreamWaitEvent, (hipStream_t handle, hipEvent_t event, UNUSED unsigned flags),
       ON_STREAM(handle, double_event_wait((void *)event, queue)))
SIMPLE(hipStreamWaitValue32,
       (hipStream_t handle, void *address, uint32_t value, UNUSED unsigned flags,
        UNUSED uint32_t mask),
       submit(handle, &(struct double_work){.type = DOUBLE_WORK_WAIT_VALUE,
                                            .to = {(uintptr_t)address},
                                            .value = value}))

struct callback {
    hipStream_t stream;
    hipStreamCallback_t function;
    void *data;
};

static void call_back(void *data)
{
    struct callback *callback = data;
    callback->function(callback->stream, hipSuccess, callback->data);
    free(callback);
}

API(hipStreamAddCallback)
(hipStream_t handle, hipStreamCallback_t function, void *data, UNUSED unsigned flags)
{
    struct callback *callback = malloc(sizeof *callback);
    *callback = (struct callback){handle, function, data};
    struct double_work work = {DOUBLE_WORK_HOST, .host_function = call_back, .host_data = callback};
    return answer(submit(handle, &work)); /* NOLINT(*Malloc): call_back frees it */
}

SIMPLE(hipEventCreate, (hipEvent_t * event), (*event = (hipEvent_t)double_event_create(), 0))
SIMPLE(hipEventDestroy, (hipEvent_t event),
       double_is(DOUBLE_EVENT, event) ? hipSuccess : hipErrorInvalidHandle)
SIMPLE(hipEventRecord, (hipEvent_t event, hipStream_t handle),
       ON_STREAM(handle, double_event_record((void *)event, queue)))
SIMPLE(hipEventSynchronize, (hipEvent_t event), double_event_synchronize((void *)event))
SIMPLE(hipEventElapsedTime, (float *milliseconds, hipEvent_t start, hipEvent_t end),
       double_event_elapsed((void *)start, (void *)end, milliseconds))

SIMPLE(hipStreamBeginCapture, (hipStream_t handle, hipStreamCaptureMode mode),
       ON_STREAM(handle, double_capture_begin(queue, (int)mode) ?: count_capture(1)))
SIMPLE(hipStreamEndCapture, (hipStream_t handle, hipGraph_t *graph),
       ON_STREAM(handle, double_capture_end(queue, (void *)graph) ?: count_capture(-1)))
SIMPLE(hipStreamIsCapturing, (hipStream_t handle, hipStreamCaptureStatus *status),
       ON_STREAM(handle, (*status = (int)double_capture_state(queue), 0)))
SIMPLE(hipThreadExchangeStreamCaptureMode, (hipStreamCaptureMode * mode),
       (*mode = (int)double_capture_exchange_mode((int)*mode), 0))

API(hipStreamGetCaptureInfo_v2)
(hipStream_t handle, hipStreamCaptureStatus *status, UNUSED unsigned long long *id,
 UNUSED hipGraph_t *graph, const hipGraphNode_t **nodes, size_t *count)
{
    static _Thread_local hipGraphNode_t last;
    *status = (int)double_capture_state(stream_of(handle));
    last = (hipGraphNode_t)double_capture_last_node(stream_of(handle));
    *nodes = &last;
    *count = last != NULL;
    return answer(hipSuccess);
}

#if DOUBLE_ROCM >= 7
API(hipGetProcAddress)
(const char *name, void **function, UNUSED int version, uint64_t flags,
 UNUSED hipDriverProcAddressQueryResult *result)
{
    /* As the real one does, it looks the name up in its own library. */
    char symbol[128];
    snprintf(symbol, sizeof symbol, "%s%s", name, flags == 2 ? "_spt" : "");
    *function = dlsym(dlopen("libamdhip64.so.7", RTLD_NOW | RTLD_NOLOAD), symbol);
    return answer(*function ? hipSuccess : hipErrorInvalidValue);
}

SIMPLE(hipGetDriverEntryPoint,
       (const char *name, void **function, unsigned long long flags, UNUSED int *result),
       hipGetProcAddress(name, function, 700, flags, NULL))
#endif

#include "hook/cuda/contexts.h"

#include <pthread.h>
#include <stdatomic.h>

#include "hook/common/mappings.h"
#include "hook/common/registry.h"
#include "hook/cuda/modules.h"
#include "hook/cuda/streams.h"
#include "hook/framework/allocators.h"
#include "hook/graph/twin.h"

static pthread_mutex_t tables = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static struct registry contexts;  /* a green context's handle leads to its primary context */
static struct registry primaries; /* by ordinal */

static void reset_lock(void)
{
    tables = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, reset_lock);
}

void cuda_tables_lock(void)
{
    pthread_mutex_lock(&tables);
}

void cuda_tables_unlock(void)
{
    pthread_mutex_unlock(&tables);
}

const struct cuda_driver *cuda_driver_of(const struct hook_call *call)
{
    static struct cuda_driver drivers[16];
    static size_t count;
    void *_Atomic *state = hook_runtime_state(call->runtime);
    if (*state)
        return *state;
    cuda_tables_lock();
    if (!*state && count < COUNT_OF(drivers))
        cuda_driver_bind(&drivers[count++], hook_find, call->runtime);
    *state = *state ?: &drivers[count - 1];
    cuda_tables_unlock();
    return *state;
}

static const void *key_of(CUdevice ordinal)
{
    return (const void *)(intptr_t)ordinal;
}

static struct cuda_context *add_context(const struct hook_call *call, CUcontext handle)
{
    const struct cuda_driver *driver = cuda_driver_of(call);
    struct tape_device description;
    struct cuda_context *context = calloc(1, sizeof *context);
    struct cuda_device *device = cuda_device_create(driver, handle, &description, NULL);
    if (!context || !device) {
        free(context);
        free(device);
        return NULL;
    }
    *context =
        (struct cuda_context){driver, call->runtime, handle, device->ordinal, .device = device};
    memcpy(context->architecture, device->architecture, sizeof context->architecture);
    context->capture = capture_device_add(handle, &device->base, &description);
    if (!context->capture)
        context->device = NULL;
    registry_put(&contexts, handle, context);
    mappings_adopt(context->ordinal, context->capture);
    return context;
}

struct cuda_context *cuda_context_of(const struct hook_call *call, CUcontext handle)
{
    struct cuda_context *context = registry_find(&contexts, handle);
    if (context || !handle)
        return context;
    cuda_tables_lock();
    context = registry_find(&contexts, handle) ?: add_context(call, handle);
    cuda_tables_unlock();
    return context;
}

static CUcontext current_handle(const struct hook_call *call)
{
    CUcontext handle = NULL;
    return cuda_driver_of(call)->cuCtxGetCurrent(&handle) ? NULL : handle;
}

struct cuda_context *cuda_current_context(const struct hook_call *call)
{
    return cuda_context_of(call, current_handle(call));
}

struct cuda_context *cuda_known_context(const struct hook_call *call, CUcontext handle)
{
    return registry_find(&contexts, handle ?: current_handle(call));
}

struct cuda_context *cuda_context_on_device(const struct hook_call *call, CUdevice ordinal)
{
    struct cuda_context *current = cuda_known_context(call, NULL);
    return current && current->ordinal == ordinal ? current
                                                  : registry_find(&primaries, key_of(ordinal));
}

static enum registry_choice remove_if_same(const void *handle, void *record, void *context)
{
    (void)handle;
    return record == context ? REGISTRY_REMOVE : REGISTRY_KEEP;
}

static void remove_context(struct cuda_context *context)
{
    if (!context)
        return;
    cuda_tables_lock();
    registry_each(&contexts, remove_if_same, context);
    registry_each(&primaries, remove_if_same, context);
    twin_remove_all(context->capture);
    waits_device_finished(context->capture);
    cuda_streams_forget(context);
    cuda_modules_forget(context);
    capture_device_remove(context->capture);
    mappings_orphan(context->ordinal);
    cuda_tables_unlock();
}

static enum registry_choice flush(const void *handle, void *record, void *unused)
{
    (void)unused;
    struct cuda_context *context = record;
    if (context->handle == handle)
        capture_device_flush(context->capture);
    return REGISTRY_KEEP;
}

static void flush_all(void)
{
    registry_each(&contexts, flush, NULL);
}

/* The driver shuts down in an exit handler that it adds here, so this one runs just before it. */
HOOK_PROBE(cuInit)
{
    static _Atomic int started;
    allocators_attach();
    if (!hook_forward(call) && !started++)
        atexit(flush_all);
}

HOOK_PROBE(cuCtxCreate_v2)
{
    if (!hook_forward(call))
        cuda_context_of(call, *args->pctx);
}
HOOK_SAME_PROBE(cuCtxCreate_v3, cuCtxCreate_v2);
HOOK_SAME_PROBE(cuCtxCreate_v4, cuCtxCreate_v2);

HOOK_PROBE(cuCtxDestroy_v2)
{
    struct cuda_context *context = registry_find(&contexts, args->ctx);
    capture_device_flush(cuda_capture_of(context));
    if (!hook_forward(call))
        remove_context(context);
}
HOOK_SAME_PROBE(cuCtxDestroy, cuCtxDestroy_v2);

static struct cuda_context *note_retain(const struct hook_call *call, CUcontext handle,
                                        CUdevice ordinal)
{
    struct cuda_context *context = cuda_context_of(call, handle);
    if (context) {
        context->retains++;
        registry_put(&primaries, key_of(ordinal), context);
    }
    return context;
}

HOOK_PROBE(cuDevicePrimaryCtxRetain)
{
    if (!hook_forward(call))
        note_retain(call, *args->pctx, args->dev);
}

/* The runtime also retains through its private tables, so only the driver knows which was last. */
static void release_primary(struct hook_call *call, struct cuda_context *context)
{
    if (context && context->retains-- <= 1)
        capture_device_flush(context->capture);
    unsigned flags;
    int active = true;
    if (!hook_forward(call) && context)
        context->driver->cuDevicePrimaryCtxGetState(context->ordinal, &flags, &active);
    if (!active)
        remove_context(context);
}

HOOK_PROBE(cuDevicePrimaryCtxRelease_v2)
{
    release_primary(call, registry_find(&primaries, key_of(args->dev)));
}
HOOK_SAME_PROBE(cuDevicePrimaryCtxRelease, cuDevicePrimaryCtxRelease_v2);

HOOK_PROBE(cuDevicePrimaryCtxReset_v2)
{
    struct cuda_context *context = registry_find(&primaries, key_of(args->dev));
    capture_device_flush(cuda_capture_of(context));
    if (!hook_forward(call))
        remove_context(context);
}
HOOK_SAME_PROBE(cuDevicePrimaryCtxReset, cuDevicePrimaryCtxReset_v2);

static void replace_green_context(struct cuda_context *context, CUcontext old, CUcontext new)
{
    for (size_t i = 0; context->device && i < CUDA_MOST_GREEN_CONTEXTS; i++) {
        CUcontext expected = old;
        if (atomic_compare_exchange_strong(&context->device->green_contexts[i], &expected, new))
            return;
    }
}

/* A green context is a share of the primary context, which it keeps alive. */
HOOK_PROBE(cuGreenCtxCreate)
{
    const struct cuda_driver *driver = cuda_driver_of(call);
    CUcontext green, primary;
    if (hook_forward(call) || driver->cuCtxFromGreenCtx(&green, *args->phCtx) ||
        driver->cuDevicePrimaryCtxRetain(&primary, args->dev))
        return;
    driver->cuDevicePrimaryCtxRelease_v2(args->dev);
    struct cuda_context *context = note_retain(call, primary, args->dev);
    if (context && registry_put(&contexts, green, context))
        replace_green_context(context, NULL, green);
}

HOOK_PROBE(cuGreenCtxDestroy)
{
    CUcontext green = NULL;
    cuda_driver_of(call)->cuCtxFromGreenCtx(&green, args->hCtx);
    struct cuda_context *context = registry_remove(&contexts, green);
    if (context)
        replace_green_context(context, green, NULL);
    release_primary(call, context);
}

static void synchronize(struct hook_call *call, CUcontext handle)
{
    if (hook_forward(call))
        return;
    struct capture_device *device = cuda_capture_of(cuda_known_context(call, handle));
    waits_device_finished(device);
    capture_synchronized(device);
}

HOOK_PROBE(cuCtxSynchronize)
{
    synchronize(call, NULL);
}

HOOK_PROBE(cuCtxSynchronize_v2)
{
    synchronize(call, args->ctx);
}

HOOK_ON_FAILURE(cuda)
{
    if (cuda_is_fault(call->status))
        capture_device_fault(cuda_capture_of(cuda_known_context(call, NULL)),
                             cuda_driver_error_name(cuda_driver_of(call), call->status));
}

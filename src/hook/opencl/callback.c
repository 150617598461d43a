#include "hook/opencl/callback.h"

#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "capture/capture.h"

/* A callback may also wait for a lock of the program's, whose holder waits in the recorder. */
#define PATIENCE_SECONDS 1

struct callback {
    void (*of_object)(void *object, void *data);
    void (*of_event)(cl_event event, cl_int status, void *data);
    clReleaseEvent_fn *release_event;
    void *object, *data;
    cl_int status;
    bool follows_command; /* the event is a command's, and the callback awaits its end */
    sem_t detached;
    atomic_int users;
};

static _Thread_local bool may_run_here;
static _Thread_local struct callback *attached;

int opencl_forward_with_callbacks(struct hook_call *call)
{
    may_run_here = true;
    int status = hook_forward(call);
    may_run_here = false;
    return status;
}

void opencl_callback_detach(void)
{
    if (attached)
        sem_post(&attached->detached);
    attached = NULL;
}

static void invoke(struct callback *callback)
{
    if (callback->of_object) {
        callback->of_object(callback->object, callback->data);
        return;
    }
    if (callback->follows_command) {
        capture_event_finished(callback->object);
        capture_event_remove(callback->object);
    }
    callback->of_event(callback->object, callback->status, callback->data);
    callback->release_event(callback->object);
}

static void leave(struct callback *callback)
{
    if (--callback->users > 0)
        return;
    sem_destroy(&callback->detached);
    free(callback);
}

static void *run_apart(void *callback)
{
    attached = callback;
    invoke(callback);
    opencl_callback_detach();
    leave(callback);
    return NULL;
}

static void dispatch(struct callback *callback)
{
    pthread_t thread;
    bool here = may_run_here;
    sem_init(&callback->detached, 0, 0);
    callback->users = 2;
    if (here || pthread_create(&thread, NULL, run_apart, callback) != 0) {
        callback->users = 1;
        may_run_here = false;
        struct hook_call *suspended = hook_suspend();
        invoke(callback);
        hook_resume(suspended);
        may_run_here = here;
    } else {
        pthread_detach(thread);
        struct timespec deadline;
        clock_gettime(CLOCK_REALTIME, &deadline);
        deadline.tv_sec += PATIENCE_SECONDS;
        while (sem_timedwait(&callback->detached, &deadline) != 0 && errno == EINTR)
            continue;
    }
    leave(callback);
}

static void event_reached(cl_event trigger, cl_int status, void *untyped)
{
    (void)trigger;
    struct callback *callback = untyped;
    callback->status = status;
    dispatch(callback);
}

void opencl_callback_on_event(struct hook_call *call, struct clSetEventCallback_args *args,
                              const struct opencl_library *cl, cl_event fence)
{
    cl_event event = args->event;
    struct callback *callback = args->pfn_notify ? malloc(sizeof *callback) : NULL;
    if (!callback) {
        hook_forward(call);
        return;
    }
    *callback = (struct callback){.of_event = args->pfn_notify,
                                  .release_event = cl->clReleaseEvent,
                                  .object = event,
                                  .data = args->user_data,
                                  .follows_command = fence != NULL};
    cl->clRetainEvent(event);
    args->event = fence ?: event;
    args->pfn_notify = event_reached;
    args->user_data = callback;
    if (opencl_forward_with_callbacks(call) != CL_SUCCESS) {
        callback->release_event(event);
        free(callback);
    }
}

static void object_ends(void *object, void *untyped)
{
    struct callback *callback = untyped;
    callback->object = object;
    dispatch(callback);
}

HOOK_PROBE(clSetMemObjectDestructorCallback)
{
    struct callback *callback = args->pfn_notify ? calloc(1, sizeof *callback) : NULL;
    if (callback) {
        callback->of_object = (void (*)(void *, void *))args->pfn_notify;
        callback->data = args->user_data;
        args->pfn_notify = (void (*)(cl_mem, void *))object_ends;
        args->user_data = callback;
    }
    if (hook_forward(call) != CL_SUCCESS)
        free(callback);
}

HOOK_SAME_PROBE(clSetMemObjectDestructorAPPLE, clSetMemObjectDestructorCallback);
HOOK_SAME_PROBE(clSetContextDestructorCallback, clSetMemObjectDestructorCallback);
HOOK_SAME_PROBE(clSetProgramReleaseCallback, clSetMemObjectDestructorCallback);

/* Every way in which the host learns that a command has finished also waits for its fence. */
#include "hook/opencl/callback.h"
#include "hook/opencl/queue.h"

static void finish(struct opencl_object *object)
{
    struct opencl_event *event = (struct opencl_event *)object;
    if (!event->fence)
        return;
    if (!event->has_callback)
        capture_event_remove(object->handle);
    object->context->cl.clReleaseEvent(event->fence);
}

static const struct opencl_class event_class = {sizeof(struct opencl_event), finish};

struct opencl_event *opencl_event_find(cl_event handle)
{
    return opencl_object_find(&event_class, handle);
}

void opencl_event_add(cl_event handle, struct opencl_command_queue *queue, struct opencl_lane *lane)
{
    struct opencl_event *event = opencl_object_add(&event_class, handle, &queue->object);
    if (!event)
        return;
    event->fence = opencl_queue_last(&lane->order);
    event->gates = lane->gates;
    event->lane = lane;
    event->position = lane->commands;
    capture_event_record(handle, lane->stream);
}

void opencl_fence_wait(const struct opencl_library *cl, cl_event fence)
{
    if (opencl_event_status(cl, fence) <= CL_COMPLETE)
        return;
    opencl_callback_detach();
    cl->clWaitForEvents(1, &fence);
}

/* After the host has seen the command end. Gives the event, if it is a command's. */
static struct opencl_event *wait_for_scans(cl_event handle)
{
    struct opencl_event *event = opencl_event_find(handle);
    if (!event || !event->fence)
        return NULL;
    opencl_fence_wait(&event->object.context->cl, event->fence);
    capture_event_finished(handle);
    return event;
}

HOOK_PROBE(clWaitForEvents)
{
    int status = hook_forward(call);
    if (status != CL_SUCCESS && status != CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST)
        return;
    struct capture_device *device = NULL;
    for (cl_uint i = 0; i < args->num_events; i++) {
        struct opencl_event *event = wait_for_scans(args->event_list[i]);
        if (!event)
            continue;
        opencl_lane_settle(event->lane, event->position);
        device = event->object.context->device;
    }
    capture_synchronized(device);
}

HOOK_PROBE(clGetEventInfo)
{
    if (hook_forward(call) != CL_SUCCESS || args->param_name != CL_EVENT_COMMAND_EXECUTION_STATUS ||
        !args->param_value || *(cl_int *)args->param_value != CL_COMPLETE)
        return;
    struct opencl_event *event = wait_for_scans(args->event);
    if (event)
        capture_synchronized(event->object.context->device);
}

/* Times are there only once the command has finished. */
HOOK_PROBE(clGetEventProfilingInfo)
{
    struct opencl_event *event = opencl_event_find(args->event);
    if (hook_forward(call) == CL_SUCCESS && event &&
        opencl_event_status(&event->object.context->cl, args->event) == CL_COMPLETE)
        wait_for_scans(args->event);
}

HOOK_PROBE(clSetEventCallback)
{
    struct opencl_event *event = opencl_event_find(args->event);
    if (!event) {
        hook_forward(call);
        return;
    }
    bool fenced = event->fence && args->command_exec_callback_type == CL_COMPLETE;
    event->has_callback |= fenced && args->pfn_notify;
    opencl_callback_on_event(call, args, &event->object.context->cl, fenced ? event->fence : NULL);
}

HOOK_PROBE(clCreateUserEvent)
{
    hook_forward(call);
    struct opencl_event *event = opencl_context_add_result(call, &event_class, args->context);
    if (event)
        event->gates = opencl_gate_close();
}

HOOK_PROBE(clSetUserEventStatus)
{
    /* A callback or another thread may release the event before the call returns. */
    struct opencl_event *event = opencl_event_find(args->event);
    struct opencl_gates gate = event ? event->gates : (struct opencl_gates){0};
    if (opencl_forward_with_callbacks(call) != CL_SUCCESS || !gate.bits)
        return;
    opencl_gate_open(gate);
    if (args->execution_status < 0)
        capture_gap(NULL, "a user event cancelled the commands that waited for it");
}

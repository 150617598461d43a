#include "hook/opencl/queue.h"

#include <stdatomic.h>

#include "hook/opencl/callback.h"

/* Past this many, independent commands take turns, unless that could hold one behind a gate. */
#define USUAL_LANES 16

/* What NVIDIA's runtime answers after an illegal access. */
#define NVIDIA_ILLEGAL_ACCESS (-9999)

static void finish(struct opencl_object *object)
{
    struct opencl_command_queue *queue = (struct opencl_command_queue *)object;
    array_each (lane, &queue->lanes) {
        opencl_gates_forget((*lane)->stream);
        capture_event_remove(*lane);
        capture_stream_remove((*lane)->stream);
        opencl_queue_free(&(*lane)->order);
        free(*lane);
    }
    capture_event_remove(queue);
    array_free(&queue->lanes);
}

static const struct opencl_class queue_class = {sizeof(struct opencl_command_queue), finish};

struct opencl_command_queue *opencl_command_queue_find(cl_command_queue handle)
{
    return opencl_object_find(&queue_class, handle);
}

static struct opencl_lane *add_lane(struct opencl_command_queue *queue)
{
    struct opencl_context *context = queue->object.context;
    struct opencl_lane *lane = calloc(1, sizeof *lane);
    if (!lane || !array_push(&queue->lanes, lane)) {
        free(lane);
        return NULL;
    }
    opencl_queue_init(&lane->order, &context->cl, queue->object.handle, queue->out_of_order);
    lane->stream = capture_stream_add(context->device, (uintptr_t)lane, &lane->order,
                                      CAPTURE_STREAM_INDEPENDENT);
    return lane;
}

struct opencl_lane *opencl_lane_choose(struct opencl_command_queue *queue,
                                       struct opencl_waits waits, struct opencl_gates gates)
{
    if (!queue->out_of_order && queue->lanes.count)
        return queue->lanes.items[0];

    for (cl_uint i = 0; i < waits.count; i++) {
        struct opencl_event *event = opencl_event_find(waits.events[i]);
        if (event && event->object.parent == &queue->object &&
            event->position == event->lane->commands)
            return event->lane;
    }
    array_each (lane, &queue->lanes)
        if ((*lane)->settled == (*lane)->commands && opencl_gates_cover(gates, (*lane)->gates))
            return *lane;

    size_t count = queue->lanes.count;
    for (size_t tries = 0; count >= USUAL_LANES && tries < count; tries++) {
        struct opencl_lane *lane = queue->lanes.items[queue->turn++ % count];
        if (opencl_gates_cover(gates, lane->gates))
            return lane;
    }
    return add_lane(queue);
}

void opencl_lane_settle(struct opencl_lane *lane, uint64_t position)
{
    uint64_t settled = lane->settled;
    while (settled < position && !atomic_compare_exchange_weak(&lane->settled, &settled, position))
        continue;
}

HOOK_PROBE(clCreateCommandQueue)
{
    hook_forward(call);
    struct opencl_command_queue *queue =
        opencl_context_add_result(call, &queue_class, args->context);
    if (!queue)
        return;
    cl_command_queue_properties properties =
        OPENCL_VALUE(cl_command_queue_properties, queue->object.context->cl.clGetCommandQueueInfo,
                     call->result, CL_QUEUE_PROPERTIES);
    queue->out_of_order = properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    pthread_mutex_init(&queue->lock, NULL);
}

HOOK_SAME_PROBE(clCreateCommandQueueWithProperties, clCreateCommandQueue);
HOOK_SAME_PROBE(clCreateCommandQueueWithPropertiesKHR, clCreateCommandQueue);

HOOK_PROBE(clSetCommandQueueProperty)
{
    if (hook_forward(call) == CL_SUCCESS &&
        (args->properties & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE))
        capture_gap(NULL, "%s changed the order in which a queue runs", call->name);
}

/* Runtimes have no one code for a kernel that faulted. */
static const char *fault_name(int status)
{
    switch (status) {
    case CL_OUT_OF_RESOURCES:
        return "CL_OUT_OF_RESOURCES";
    case CL_INVALID_COMMAND_QUEUE:
        return "CL_INVALID_COMMAND_QUEUE";
    case NVIDIA_ILLEGAL_ACCESS:
        return "an illegal access";
    default:
        return NULL;
    }
}

/* The scans are in the program's own queue, so its wait covers them. */
HOOK_PROBE(clFinish)
{
    opencl_callback_detach();
    int status = hook_forward(call);
    struct opencl_command_queue *queue = opencl_command_queue_find(args->command_queue);
    if (!queue)
        return;
    pthread_mutex_lock(&queue->lock);
    array_each (lane, &queue->lanes) {
        opencl_lane_settle(*lane, (*lane)->commands);
        capture_stream_finished((*lane)->stream);
    }
    pthread_mutex_unlock(&queue->lock);

    struct capture_device *device = queue->object.context->device;
    if (fault_name(status))
        capture_device_fault(device, fault_name(status));
    else
        capture_synchronized(device);
}

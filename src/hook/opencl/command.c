#include "hook/opencl/command.h"

#include "hook/opencl/callback.h"

static struct opencl_waits waits_of(const struct opencl_command *command)
{
    if (!command->wait_count)
        return (struct opencl_waits){0};
    return (struct opencl_waits){*command->wait_count, *command->wait_list};
}

static bool follows_all(const struct opencl_command *command)
{
    return command->ordering != OPENCL_AFTER_LIST && waits_of(command).count == 0;
}

static struct opencl_gates gates_before(const struct opencl_command *command)
{
    struct opencl_waits waits = waits_of(command);
    struct opencl_gates gates = command->queue->barrier_gates;
    for (cl_uint i = 0; i < waits.count; i++) {
        const struct opencl_event *event = opencl_event_find(waits.events[i]);
        if (event)
            gates = opencl_gates_join(gates, event->gates);
    }
    if (follows_all(command))
        array_each (lane, &command->queue->lanes)
            gates = opencl_gates_join(gates, (*lane)->gates);
    return gates;
}

/* What the recorder reads before the command must come after these too. */
static void await_list(struct opencl_command *command)
{
    struct opencl_waits waits = waits_of(command);
    for (cl_uint i = 0; i < waits.count; i++) {
        const struct opencl_event *event = opencl_event_find(waits.events[i]);
        if (!event || event->object.context != command->queue->object.context ||
            event->lane == command->lane)
            continue;
        opencl_queue_await(&command->lane->order, event->fence ?: waits.events[i]);
        if (event->fence)
            capture_event_wait(waits.events[i], command->stream);
    }
}

/* Spelt out, since the lane's own chain makes the runtime see a wait list. */
static void await_other_lanes(struct opencl_command *command)
{
    array_each (other, &command->queue->lanes) {
        cl_event last = *other == command->lane ? NULL : opencl_queue_last(&(*other)->order);
        if (!last)
            continue;
        opencl_queue_await(&command->lane->order, last);
        (*other)->order.cl->clReleaseEvent(last);
        capture_event_record(*other, (*other)->stream);
        capture_event_wait(*other, command->stream);
    }
}

void opencl_command_begin(struct opencl_command *command)
{
    struct opencl_waits waits = waits_of(command);
    struct opencl_command_queue *queue = opencl_command_queue_find(command->handle);
    if (!queue || !waits.count != !waits.events)
        return;

    opencl_callback_detach();
    pthread_mutex_lock(&queue->lock);
    command->queue = queue;
    struct opencl_gates gates = gates_before(command);
    command->lane = follows_all(command) && queue->lanes.count
                        ? queue->lanes.items[0]
                        : opencl_lane_choose(queue, waits, gates);
    if (!command->lane) {
        pthread_mutex_unlock(&queue->lock);
        return;
    }
    command->stream = command->lane->stream;
    command->gates = opencl_gates_join(gates, command->lane->gates);
    opencl_gates_hold(command->stream, command->gates);

    await_list(command);
    if (follows_all(command))
        await_other_lanes(command);
    if (queue->out_of_order)
        capture_event_wait(queue, command->stream);
}

/* Calls the runtime with the lane's waits added, and asks it for an event in any case. */
static bool enqueue(struct hook_call *call, struct opencl_command *command)
{
    struct opencl_queue *order = &command->lane->order;
    cl_event *wanted = command->event ? *command->event : NULL;
    if (command->event)
        *command->event = &command->done;
    struct opencl_waits given = waits_of(command), waits = opencl_queue_begin(order, given);
    if (command->wait_count) {
        *command->wait_count = waits.count;
        *command->wait_list = waits.events;
    }

    bool accepted = hook_forward(call) == CL_SUCCESS;
    if (!accepted)
        command->done = NULL;
    /* One reference is the lane's, one the program's, and one lasts to opencl_command_end. */
    if (command->done) {
        order->cl->clRetainEvent(command->done);
        if (wanted)
            order->cl->clRetainEvent(*wanted = command->done);
    }
    opencl_queue_end(order, command->done);

    if (command->event)
        *command->event = wanted;
    if (command->wait_count) {
        *command->wait_count = given.count;
        *command->wait_list = given.events;
    }
    return accepted;
}

bool opencl_command_forward(struct hook_call *call, struct opencl_command *command,
                            const struct capture_work *work)
{
    if (!command->lane) {
        bool accepted = hook_forward(call) == CL_SUCCESS;
        if (accepted)
            capture_gap(NULL, "%s used a queue that is not followed", call->name);
        return accepted;
    }

    /* The host waits later, with nothing held: the command may need another thread's call. */
    if (command->blocking) {
        command->host_waits = *command->blocking;
        *command->blocking = CL_FALSE;
    }
    struct capture_op *op = work ? capture_begin(command->stream, work) : NULL;
    bool accepted = enqueue(call, command);
    if (!accepted)
        opencl_queue_cancel_awaits(&command->lane->order);
    if (work)
        capture_end(op, accepted ? CAPTURE_ACCEPTED : CAPTURE_REFUSED);
    return accepted;
}

bool opencl_command_repeat(struct hook_call *call, struct opencl_command *command)
{
    struct opencl_command again = *command;
    cl_event *wanted = *command->event;
    *command->event = NULL;
    bool accepted = enqueue(call, &again);
    *command->event = wanted;
    if (again.done)
        command->lane->order.cl->clReleaseEvent(again.done);
    hook_answer(call, CL_SUCCESS);
    return accepted;
}

static void raise_barrier(struct opencl_command *command)
{
    struct opencl_command_queue *queue = command->queue;
    queue->barrier_gates = command->gates;
    capture_event_record(queue, command->stream);
    array_each (lane, &queue->lanes)
        if (follows_all(command) || *lane == command->lane)
            opencl_lane_settle(*lane, (*lane)->commands);
}

static void wait_on_host(struct hook_call *call, struct opencl_command *command, cl_event fence,
                         uint64_t position)
{
    struct opencl_context *context = command->queue->object.context;
    cl_int status = context->cl.clWaitForEvents(1, &command->done);
    if (status != CL_SUCCESS)
        hook_answer(call, status);
    opencl_fence_wait(&context->cl, fence);
    if (status == CL_SUCCESS)
        capture_event_finished(command);
    capture_event_remove(command);
    context->cl.clReleaseEvent(fence);
    opencl_lane_settle(command->lane, position);
    capture_synchronized(context->device);
}

void opencl_command_end(struct hook_call *call, struct opencl_command *command)
{
    struct opencl_lane *lane = command->lane;
    if (!lane)
        return;
    if (call->status == CL_SUCCESS) {
        lane->gates = command->gates;
        lane->commands++;
        if (command->done && *command->event)
            opencl_event_add(command->done, command->queue, lane);
        if (command->ordering == OPENCL_BARRIER && command->queue->out_of_order)
            raise_barrier(command);
    }
    cl_event fence = command->done && command->host_waits ? opencl_queue_last(&lane->order) : NULL;
    uint64_t position = lane->commands;
    if (fence)
        capture_event_record(command, lane->stream);
    pthread_mutex_unlock(&command->queue->lock);

    if (fence)
        wait_on_host(call, command, fence, position);
    if (command->done)
        lane->order.cl->clReleaseEvent(command->done);
}

bool opencl_command_run(struct hook_call *call, struct opencl_command *command,
                        const struct capture_work *work)
{
    opencl_command_begin(command);
    bool accepted = opencl_command_forward(call, command, work);
    opencl_command_end(call, command);
    return accepted;
}

void opencl_command_run_unfollowed(struct hook_call *call, struct opencl_command *command)
{
    opencl_command_begin(command);
    if (opencl_command_forward(call, command, NULL) && command->lane)
        capture_gap(command->stream, "%s is not followed", call->name);
    opencl_command_end(call, command);
}

HOOK_PROBE(clEnqueueMarkerWithWaitList)
{
    opencl_command_run(call, OPENCL_COMMAND(.ordering = OPENCL_MARKER), NULL);
}

HOOK_PROBE(clEnqueueBarrierWithWaitList)
{
    opencl_command_run(call, OPENCL_COMMAND(.ordering = OPENCL_BARRIER), NULL);
}

HOOK_PROBE(clEnqueueMarker)
{
    struct opencl_command command = {
        args->command_queue, .event = args->event ? &args->event : NULL, .ordering = OPENCL_MARKER};
    opencl_command_run(call, &command, NULL);
}

HOOK_PROBE(clEnqueueBarrier)
{
    struct opencl_command command = {args->command_queue, .ordering = OPENCL_BARRIER};
    opencl_command_run(call, &command, NULL);
}

HOOK_PROBE(clEnqueueWaitForEvents)
{
    struct opencl_command command = {args->command_queue, &args->num_events, &args->event_list,
                                     .ordering = OPENCL_BARRIER};
    if (args->num_events)
        opencl_command_run(call, &command, NULL);
    else
        hook_forward(call);
}

/*
 * Command queues and their events. The recorder's streams run in order, so a queue that does not is
 * split into lanes: chains of commands that mostly depend on each other anyway. Which lane a
 * command takes depends on the program's calls alone, never on timing.
 */
#pragma once

#include "device/opencl/queue.h"
#include "hook/opencl/context.h"
#include "hook/opencl/gate.h"

struct opencl_lane {
    struct opencl_queue order;
    struct capture_stream *stream;
    struct opencl_gates gates;
    uint64_t commands;
    _Atomic uint64_t settled; /* how many of them all later commands follow anyway */
};

struct opencl_command_queue {
    struct opencl_object object;
    bool out_of_order;
    pthread_mutex_t lock; /* held while a command and its scans are queued */
    ARRAY(struct opencl_lane *) lanes;
    size_t turn;
    struct opencl_gates barrier_gates;
};

/*
 * The program gets its command's own event, so that times and types are as they would be untraced.
 * Whatever waits for that event also waits for the fence, which follows the recorder's scans.
 */
struct opencl_event {
    struct opencl_object object;
    cl_event fence; /* null for a user event */
    struct opencl_gates gates;
    struct opencl_lane *lane;
    uint64_t position; /* among the lane's commands, from 1 */
    bool has_callback; /* which may outlive this, and so takes the event from the recorder */
};

struct opencl_command_queue *opencl_command_queue_find(cl_command_queue handle);
/* For a command with this wait list, behind these gates. Null if memory ran out. */
struct opencl_lane *opencl_lane_choose(struct opencl_command_queue *queue,
                                       struct opencl_waits waits, struct opencl_gates gates);
/* The host, or a barrier, has waited for the lane's commands up to this one. */
void opencl_lane_settle(struct opencl_lane *lane, uint64_t position);

struct opencl_event *opencl_event_find(cl_event handle);
/* For the lane's latest command. */
void opencl_event_add(cl_event handle, struct opencl_command_queue *queue,
                      struct opencl_lane *lane);
/* Waits for a fence, unless it has passed: a callback may not wait even for its own event. */
void opencl_fence_wait(const struct opencl_library *cl, cl_event fence);

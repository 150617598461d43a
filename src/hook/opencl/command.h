/* What happens around every clEnqueue call, so that the recorder's scans keep their place. */
#pragma once

#include "hook/opencl/queue.h"

enum opencl_ordering {
    OPENCL_AFTER_LIST,
    OPENCL_MARKER,  /* with an empty wait list, it follows all earlier commands */
    OPENCL_BARRIER, /* a marker that all later commands follow */
};

struct opencl_command {
    cl_command_queue handle;
    /* The call's arguments, where it has them. They are changed before it is forwarded. */
    cl_uint *wait_count;
    const cl_event **wait_list;
    cl_event **event;
    cl_bool *blocking;
    enum opencl_ordering ordering;

    /* Set by opencl_command_begin; null where the queue is unknown or the call malformed. */
    struct opencl_command_queue *queue;
    struct opencl_lane *lane;
    struct capture_stream *stream;

    struct opencl_gates gates;
    cl_event done;
    bool host_waits;
};

/* The command of a probe whose `args` have the usual names, with any further members. */
#define OPENCL_COMMAND(...)                                                                        \
    (&(struct opencl_command){.handle = args->command_queue,                                       \
                              .wait_count = &args->num_events_in_wait_list,                        \
                              .wait_list = &args->event_wait_list,                                 \
                              .event = &args->event,                                               \
                              __VA_ARGS__})

/* The three steps of a command. What is queued on its stream between them stays with it. */
void opencl_command_begin(struct opencl_command *command);
/* Whether the runtime took it. `work` is null if it touches no memory that is followed. */
bool opencl_command_forward(struct hook_call *call, struct opencl_command *command,
                            const struct capture_work *work);
/* For an audit: enqueues a launch once more, from within opencl_command_forward. */
bool opencl_command_repeat(struct hook_call *call, struct opencl_command *command);
void opencl_command_end(struct hook_call *call, struct opencl_command *command);

/* All three. */
bool opencl_command_run(struct hook_call *call, struct opencl_command *command,
                        const struct capture_work *work);
/* All three, for a command that may change memory in a way that is not followed. */
void opencl_command_run_unfollowed(struct hook_call *call, struct opencl_command *command);

/* Commands that the recorder does not describe. Each still takes its place among the scans. */
#include "hook/opencl/command.h"

#define KEEPS_MEMORY(function, ...)                                                                \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        opencl_command_run(call, OPENCL_COMMAND(__VA_ARGS__), NULL);                               \
    }

#define MAY_WRITE(function, ...)                                                                   \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        opencl_command_run_unfollowed(call, OPENCL_COMMAND(__VA_ARGS__));                          \
    }

KEEPS_MEMORY(clEnqueueMigrateMemObjects)
KEEPS_MEMORY(clEnqueueMigrateMemObjectEXT)
KEEPS_MEMORY(clEnqueueMigrateMemINTEL)
KEEPS_MEMORY(clEnqueueMemAdviseINTEL)
KEEPS_MEMORY(clEnqueueSVMMigrateMem)
KEEPS_MEMORY(clEnqueueReleaseGLObjects)
KEEPS_MEMORY(clEnqueueReleaseEGLObjectsKHR)
KEEPS_MEMORY(clEnqueueReleaseGrallocObjectsIMG)
KEEPS_MEMORY(clEnqueueReleaseExternalMemObjectsKHR)
KEEPS_MEMORY(clEnqueueSignalSemaphoresKHR)

MAY_WRITE(clEnqueueGenerateMipmapIMG)
MAY_WRITE(clEnqueueNativeKernel)
MAY_WRITE(clEnqueueAcquireGLObjects)
MAY_WRITE(clEnqueueAcquireEGLObjectsKHR)
MAY_WRITE(clEnqueueAcquireGrallocObjectsIMG)
MAY_WRITE(clEnqueueAcquireExternalMemObjectsKHR)
MAY_WRITE(clEnqueueWaitSemaphoresKHR)
MAY_WRITE(clEnqueueMemcpyINTEL, .blocking = &args->blocking)
MAY_WRITE(clEnqueueMemFillINTEL)
MAY_WRITE(clEnqueueMemsetINTEL)
MAY_WRITE(clEnqueueSVMMemcpyARM, .blocking = &args->blocking_copy)
MAY_WRITE(clEnqueueSVMMemFillARM)
MAY_WRITE(clEnqueueSVMMapARM, .blocking = &args->blocking_map)
MAY_WRITE(clEnqueueSVMUnmapARM)
MAY_WRITE(clEnqueueSVMFreeARM)

static const struct opencl_class command_buffer_class = {.size = sizeof(struct opencl_object)};

HOOK_PROBE(clCreateCommandBufferKHR)
{
    if (hook_forward(call) != CL_SUCCESS)
        return;
    struct opencl_command_queue *queue = opencl_command_queue_find(args->queues[0]);
    if (queue)
        opencl_object_add(&command_buffer_class, call->result, &queue->object);
}

/* A command buffer runs on the queue that it was made for, unless it is given another. */
HOOK_PROBE(clEnqueueCommandBufferKHR)
{
    struct opencl_command command = {.wait_count = &args->num_events_in_wait_list,
                                     .wait_list = &args->event_wait_list,
                                     .event = &args->event};
    struct opencl_object *buffer = opencl_object_find(&command_buffer_class, args->command_buffer);
    if (args->num_queues && args->queues)
        command.handle = args->queues[0];
    else if (buffer)
        command.handle = buffer->parent->handle;
    opencl_command_run_unfollowed(call, &command);
}

#include "hook/opencl/object.h"

#include <stdlib.h>

#include "capture/capture.h"
#include "hook/common/registry.h"
#include "hook/opencl/callback.h"

static struct registry objects;

void *opencl_object_add(const struct opencl_class *class, void *handle,
                        struct opencl_object *parent)
{
    if (!handle)
        return NULL;
    struct opencl_object *object = calloc(1, class->size);
    if (!object || !registry_put(&objects, handle, object)) {
        free(object);
        capture_gap(NULL, "no memory was left to follow an OpenCL object");
        return NULL;
    }
    *object = (struct opencl_object){class, handle, parent, parent ? parent->context : NULL, 1};
    if (parent)
        parent->references++;
    return object;
}

void *opencl_object_find(const struct opencl_class *class, const void *handle)
{
    struct opencl_object *object = registry_find(&objects, handle);
    return object && object->class == class ? object : NULL;
}

static void retain(struct hook_call *call, const void *handle)
{
    struct opencl_object *object = registry_find(&objects, handle);
    if (hook_forward(call) == CL_SUCCESS && object)
        object->references++;
}

/* Ours goes first, since another thread may be given the handle as soon as the runtime's has. */
static void release(struct hook_call *call, const void *handle)
{
    struct opencl_object *object = registry_find(&objects, handle);
    while (object && --object->references == 0) {
        struct opencl_object *parent = object->parent;
        registry_remove(&objects, object->handle);
        opencl_callback_detach();
        if (object->class->finish)
            object->class->finish(object);
        free(object);
        object = parent;
    }
    opencl_forward_with_callbacks(call);
}

#define COUNT_REFERENCES(Kind, argument)                                                           \
    HOOK_PROBE(clRetain##Kind)                                                                     \
    {                                                                                              \
        retain(call, args->argument);                                                              \
    }                                                                                              \
    HOOK_PROBE(clRelease##Kind)                                                                    \
    {                                                                                              \
        release(call, args->argument);                                                             \
    }

COUNT_REFERENCES(Context, context)
COUNT_REFERENCES(CommandQueue, command_queue)
COUNT_REFERENCES(MemObject, memobj)
COUNT_REFERENCES(Sampler, sampler)
COUNT_REFERENCES(Program, program)
COUNT_REFERENCES(Kernel, kernel)
COUNT_REFERENCES(Event, event)
COUNT_REFERENCES(CommandBufferKHR, command_buffer)

#include "hook/opencl/memory.h"

#include "hook/opencl/callback.h"
#include "hook/opencl/command.h"
#include "hook/opencl/image.h"

static void free_begin(uint64_t address, struct capture_stream *stream)
{
    opencl_mappings_forget(address);
    capture_free_begin(address, 0, stream);
}

static void finish(struct opencl_object *object)
{
    struct opencl_memory *memory = (struct opencl_memory *)object;
    if (!memory->owns_allocation)
        return;
    free_begin(memory->address, NULL);
    capture_free_end(memory->address, 0, true);
}

const struct opencl_class opencl_memory_class = {sizeof(struct opencl_memory), finish};

struct opencl_memory *opencl_memory_find(cl_mem handle)
{
    return opencl_object_find(&opencl_memory_class, handle);
}

void opencl_memory_allocate_for(struct opencl_memory *memory, cl_mem_flags flags, bool imported)
{
    memory->owns_allocation = true;
    memory->in_host_memory = flags & CL_MEM_USE_HOST_PTR;
    struct capture_allocation allocation = {
        .kind = memory->in_host_memory ? TAPE_MEMORY_MANAGED : TAPE_MEMORY_DEVICE,
        .handle = memory->object.handle,
        .size = memory->size,
        .has_contents = imported || (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR)),
        .image = memory->image.type ? opencl_image_id(memory, false) : 0,
    };
    opencl_callback_detach();
    memory->address = capture_allocate(memory->object.context->device, &allocation);
    if (memory->in_host_memory)
        capture_memory_set_lent(memory->address, true);
}

static void add_buffer(struct hook_call *call, cl_context context, cl_mem_flags flags, size_t size,
                       const void *host, bool imported)
{
    struct opencl_memory *memory = opencl_context_add_result(call, &opencl_memory_class, context);
    if (!memory)
        return;
    memory->followed = true;
    memory->size = size;
    struct tape_allocation around;
    memory->is_part = (flags & CL_MEM_USE_HOST_PTR) &&
                      capture_find_memory((uintptr_t)host, &around) && !around.by_handle;
    if (memory->is_part)
        memory->address = (uintptr_t)host;
    else
        opencl_memory_allocate_for(memory, flags, imported);
}

HOOK_PROBE(clCreateBuffer)
{
    hook_forward(call);
    add_buffer(call, args->context, args->flags, args->size, args->host_ptr, false);
}

/* Properties are how external memory is imported, and that must not be filled. */
HOOK_PROBE(clCreateBufferWithProperties)
{
    if (hook_forward(call) == CL_SUCCESS)
        add_buffer(call, args->context, args->flags, args->size, args->host_ptr,
                   args->properties && *args->properties);
}

HOOK_SAME_PROBE(clCreateBufferWithPropertiesINTEL, clCreateBufferWithProperties);

HOOK_PROBE(clCreateSubBuffer)
{
    struct opencl_memory *whole = opencl_memory_find(args->buffer);
    if (hook_forward(call) != CL_SUCCESS || !whole)
        return;
    struct opencl_memory *part =
        opencl_object_add(&opencl_memory_class, call->result, &whole->object);
    if (!part)
        return;
    const cl_buffer_region *region = args->buffer_create_info;
    part->followed = whole->followed;
    part->is_part = true;
    part->in_host_memory = whole->in_host_memory;
    part->address = whole->address + region->origin;
    part->size = region->size;
}

/* These are known by their handles, so that a launch which is given one can be marked. */
#define NOT_FOLLOWED(function)                                                                     \
    HOOK_PROBE(function)                                                                           \
    {                                                                                              \
        hook_forward(call);                                                                        \
        opencl_context_add_result(call, &opencl_memory_class, args->context);                      \
    }

NOT_FOLLOWED(clCreatePipe)
NOT_FOLLOWED(clCreateFromGLBuffer)
NOT_FOLLOWED(clCreateFromGLRenderbuffer)
NOT_FOLLOWED(clCreateFromGLTexture)
NOT_FOLLOWED(clCreateFromGLTexture2D)
NOT_FOLLOWED(clCreateFromGLTexture3D)
NOT_FOLLOWED(clCreateFromEGLImageKHR)
NOT_FOLLOWED(clImportMemoryARM)

HOOK_PROBE(clSVMAlloc)
{
    hook_forward(call);
    struct opencl_object *context = opencl_context_find(args->context);
    if (!call->result || !context)
        return;
    struct capture_allocation allocation = {
        .kind =
            args->flags & CL_MEM_SVM_FINE_GRAIN_BUFFER ? TAPE_MEMORY_MANAGED : TAPE_MEMORY_DEVICE,
        .address = (uintptr_t)call->result,
        .size = args->size,
    };
    opencl_callback_detach();
    capture_allocate(context->context->device, &allocation);
}

HOOK_PROBE(clSVMFree)
{
    uint64_t address = (uintptr_t)args->svm_pointer;
    opencl_callback_detach();
    free_begin(address, NULL);
    hook_forward(call);
    capture_free_end(address, 0, true);
}

/* Also with a function of the program's to free them, since that may do so at any moment. */
HOOK_PROBE(clEnqueueSVMFree)
{
    struct opencl_command *command = OPENCL_COMMAND();
    cl_uint count = args->svm_pointers ? args->num_svm_pointers : 0;
    opencl_command_begin(command);
    for (cl_uint i = 0; i < count; i++)
        free_begin((uintptr_t)args->svm_pointers[i], command->stream);
    bool accepted = opencl_command_forward(call, command, NULL);
    for (cl_uint i = 0; i < count; i++)
        capture_free_end((uintptr_t)args->svm_pointers[i], 0, accepted);
    opencl_command_end(call, command);
}

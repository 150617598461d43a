/* Packs a kernel's arguments into a parameter block, with addresses in place of buffers. */
#include "hook/opencl/command.h"
#include "hook/opencl/image.h"
#include "hook/opencl/kernel.h"

struct packer {
    ARRAY(struct tape_parameter) parameters;
    struct buffer block;
    ARRAY(struct span) bounds; /* of the sub-buffers among the arguments */
    ARRAY(struct capture_image_argument) images;
    uint64_t layout_key;
    const char *unfollowed; /* what the kernel uses that the recorder cannot see */
};

/* The argument as a handle or an address; 0 if it cannot be one. */
static uint64_t word_of(const struct opencl_argument *argument)
{
    uint64_t word = 0;
    if (argument->value.size == sizeof word)
        memcpy(&word, argument->value.data, sizeof word);
    return word;
}

static enum tape_parameter_kind guess_kind(const struct opencl_argument *argument)
{
    if (argument->is_address)
        return TAPE_PARAMETER_POINTER;
    if (!argument->value.size)
        return argument->size == sizeof(cl_mem) ? TAPE_PARAMETER_POINTER : TAPE_PARAMETER_LOCAL;
    const struct opencl_memory *memory = opencl_memory_find((cl_mem)(uintptr_t)word_of(argument));
    if (!memory)
        return TAPE_PARAMETER_UNKNOWN;
    return memory->followed && !memory->image.type ? TAPE_PARAMETER_POINTER : TAPE_PARAMETER_OPAQUE;
}

static uint64_t address_of(struct packer *packer, const struct opencl_argument *argument)
{
    uint64_t word = word_of(argument);
    if (!word)
        return 0;
    if (argument->is_address) {
        /* A pointer to the end of an allocation is one too. */
        if (!capture_find_memory(word, NULL) && !capture_find_memory(word - 1, NULL))
            packer->unfollowed = "memory from outside clSVMAlloc";
        return word;
    }
    const struct opencl_memory *memory = opencl_memory_find((cl_mem)(uintptr_t)word);
    if (opencl_memory_is_part(memory))
        array_push(&packer->bounds, (struct span){memory->address, memory->address + memory->size});
    if (memory && memory->followed)
        return memory->address;
    packer->unfollowed = "an imported buffer";
    return 0;
}

static void pack(struct packer *packer, struct tape_parameter parameter,
                 const struct opencl_argument *argument)
{
    uint64_t word = 0;
    struct bytes value = bytes_of(&word, sizeof word);
    void *handle = (void *)(uintptr_t)word_of(argument);
    /* A runtime names an object's type as the kernel did, which may be by a typedef. */
    bool may_be_object =
        parameter.kind == TAPE_PARAMETER_OPAQUE || parameter.kind == TAPE_PARAMETER_UNKNOWN;
    struct opencl_memory *image = may_be_object ? opencl_image_find(handle) : NULL;
    if (image)
        parameter.kind = TAPE_PARAMETER_POINTER;
    if (parameter.kind == TAPE_PARAMETER_POINTER)
        word = address_of(packer, argument);
    else if (may_be_object && (word = opencl_sampler_bits(handle)))
        parameter = (struct tape_parameter){
            .kind = TAPE_PARAMETER_SCALAR, .name = parameter.name, .type = TAPE_SAMPLER_TYPE};
    else if (parameter.kind == TAPE_PARAMETER_LOCAL)
        word = argument->size;
    else if (parameter.kind == TAPE_PARAMETER_OPAQUE)
        packer->unfollowed = "a pipe, or an image or sampler of a kind that is not followed";
    else
        value = buffer_bytes(&argument->value);

    /* Aligned, so that addresses inside a struct are found. */
    const uint64_t zeros = 0;
    size_t alignment = value.size % 8 == 0 ? 8 : value.size % 4 == 0 ? 4 : 2;
    buffer_append(&packer->block, &zeros, -packer->block.size % alignment);
    parameter.offset = (uint32_t)packer->block.size;
    parameter.size = (uint32_t)value.size;
    buffer_append(&packer->block, value.data, value.size);
    if (image && !array_push(&packer->images,
                             (struct capture_image_argument){
                                 parameter.offset, opencl_image_id(image, !parameter.read_only)}))
        packer->block.failed = true;
    array_push(&packer->parameters, parameter);
    packer->layout_key = map_mix(map_mix(packer->layout_key, parameter.kind), parameter.size);
}

/* Libraries make a kernel object for each launch, so the recorder's kernel goes by its layout. */
static struct capture_kernel *describe(const struct opencl_kernel *kernel,
                                       const struct packer *packer)
{
    const struct opencl_program *program = (struct opencl_program *)kernel->object.parent;
    struct capture_device *device = kernel->object.context->device;
    const void *handle = (const void *)(uintptr_t)packer->layout_key;
    struct tape_kernel description = {.symbol = kernel->signature->symbol,
                                      .layout_known = true,
                                      .parameters = packer->parameters.items,
                                      .parameter_count = (uint32_t)packer->parameters.count};
    return capture_kernel_find(device, handle)
               ?: capture_kernel_add(device, handle, program->module, &description);
}

/* False if the kernel lacks an argument, for which the runtime will refuse it. */
static bool pack_all(struct packer *packer, struct opencl_kernel *kernel)
{
    struct opencl_program *program = (struct opencl_program *)kernel->object.parent;
    if (!kernel->signature)
        kernel->signature = opencl_signature_get(program, kernel->object.handle);
    const struct opencl_signature *signature = kernel->signature;
    if (!signature || kernel->arguments.count != signature->count)
        return false;

    packer->layout_key = signature->key;
    if (program->has_variables)
        packer->unfollowed = "variables at program scope";
    if (kernel->reaches_unknown)
        packer->unfollowed = "memory from outside clSVMAlloc";
    for (cl_uint i = 0; i < signature->count; i++) {
        const struct opencl_argument *argument = &kernel->arguments.items[i];
        struct tape_parameter parameter = signature->parameters[i];
        if (!argument->size)
            return false;
        if (!signature->declared)
            parameter.kind = guess_kind(argument);
        pack(packer, parameter, argument);
    }
    return !packer->block.failed && packer->parameters.count == signature->count;
}

struct repeated_launch {
    struct hook_call *call;
    struct opencl_command *command;
};

static bool repeat(void *untyped)
{
    struct repeated_launch *launch = untyped;
    return opencl_command_repeat(launch->call, launch->command);
}

static void launch(struct hook_call *call, struct opencl_command *command, cl_kernel handle,
                   const struct tape_shape *shape)
{
    struct opencl_kernel *kernel = opencl_kernel_find(handle);
    struct packer packer = {0};
    if (kernel && pack_all(&packer, kernel)) {
        struct capture_work work = {.type = TAPE_OP_LAUNCH,
                                    .launch = {.kernel = describe(kernel, &packer),
                                               .shape = *shape,
                                               .packed = buffer_bytes(&packer.block),
                                               .indirect = kernel->indirect.items,
                                               .indirect_count = (uint32_t)kernel->indirect.count,
                                               .bounds = packer.bounds.items,
                                               .bounds_count = (uint32_t)packer.bounds.count,
                                               .images = packer.images.items,
                                               .image_count = (uint32_t)packer.images.count}};
        work.launch.rerun = (struct capture_rerun){
            repeat, &(struct repeated_launch){call, command},
            packer.unfollowed ? "it uses memory that is not followed" : NULL};
        opencl_command_begin(command);
        /* First, since what the kernel reads there may explain its result. */
        if (packer.unfollowed)
            capture_gap(command->stream, "%s uses %s", kernel->signature->symbol,
                        packer.unfollowed);
        opencl_command_forward(call, command, &work);
        opencl_command_end(call, command);
    } else {
        opencl_command_run_unfollowed(call, command);
    }
    array_free(&packer.parameters);
    array_free(&packer.bounds);
    array_free(&packer.images);
    buffer_free(&packer.block);
}

HOOK_PROBE(clEnqueueNDRangeKernel)
{
    struct tape_shape shape = {.dimensions = MIN(args->work_dim, 3), .grid_in_threads = true};
    for (cl_uint i = 0; i < 3; i++) {
        bool given = i < args->work_dim && args->work_dim <= 3;
        shape.grid[i] = !given ? 1 : args->global_work_size ? args->global_work_size[i] : 0;
        shape.origin[i] = given && args->global_work_offset ? args->global_work_offset[i] : 0;
        if (args->local_work_size)
            shape.block[i] = given ? (uint32_t)args->local_work_size[i] : 1;
    }
    launch(call, OPENCL_COMMAND(), args->kernel, &shape);
}

HOOK_PROBE(clEnqueueTask)
{
    struct tape_shape shape = {
        .grid = {1, 1, 1}, .block = {1, 1, 1}, .dimensions = 1, .grid_in_threads = true};
    launch(call, OPENCL_COMMAND(), args->kernel, &shape);
}

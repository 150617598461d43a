/* Building code, and launching it as a tape says. */
#include "code/container.h"
#include "device/opencl/device.h"

/* A binary is for one kind of device, so it is offered to the first alone. */
static cl_program create(struct opencl_device *device, struct bytes image, struct error *error)
{
    const struct opencl_library *cl = &device->cl;
    enum code_format format = code_format_of(image);
    const char *text = (const char *)image.data;
    const unsigned char *binary = image.data;
    cl_int status = CL_INVALID_BINARY;
    cl_program program = NULL;
    if (format == CODE_SOURCE)
        program = cl->clCreateProgramWithSource(device->context, 1, &text, &image.size, &status);
    else if (format != CODE_SPIRV)
        program = cl->clCreateProgramWithBinary(device->context, 1, &device->id, &image.size,
                                                &binary, NULL, &status);
    else if (cl->clCreateProgramWithIL)
        program = cl->clCreateProgramWithIL(device->context, binary, image.size, &status);
    return opencl_check(status, "cannot load the code", error) ? program : NULL;
}

/* A log has warnings too, and an error is one line. */
static void explain_failure(const struct opencl_library *cl, cl_program program, cl_int status,
                            struct error *error)
{
    struct buffer log = {0};
    opencl_append_build_log(cl, program, &log);
    const char *start = log.data ? (const char *)log.data : "";
    const char *line = strstr(start, "error") ?: start;
    while (line > start && line[-1] != '\n')
        line--;
    if (*line)
        error_format(error, "cannot build the code: %.*s", (int)strcspn(line, "\n"), line);
    else
        opencl_check(status, "clBuildProgram", error);
    buffer_free(&log);
}

cl_program opencl_device_build(struct opencl_device *device, struct bytes image,
                               const char *options, struct error *error)
{
    cl_program program = create(device, image, error);
    if (!program)
        return NULL;
    cl_int status = device->cl.clBuildProgram(program, 0, NULL, options, NULL, NULL);
    if (status == CL_SUCCESS)
        return program;
    explain_failure(&device->cl, program, status, error);
    device->cl.clReleaseProgram(program);
    return NULL;
}

bool opencl_program_load(struct device *base, struct bytes image, const char *options,
                         void **module, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_program program = opencl_device_build(device, image, options, error);
    if (!program)
        return false;
    pthread_mutex_lock(&device->lock);
    bool kept = array_push(&device->programs, program);
    pthread_mutex_unlock(&device->lock);
    *module = program;
    return kept || error_no_memory(error);
}

bool opencl_program_find_kernel(struct device *base, void *module, const char *symbol,
                                void **result, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_int status;
    cl_kernel kernel = device->cl.clCreateKernel(module, symbol, &status);
    if (status == CL_INVALID_KERNEL_NAME)
        return error_set(error, "the code has no kernel named %s", symbol);
    if (!opencl_check(status, "clCreateKernel", error))
        return false;
    pthread_mutex_lock(&device->lock);
    bool kept = array_push(&device->kernels, kernel);
    pthread_mutex_unlock(&device->lock);
    *result = kernel;
    return kept || error_no_memory(error);
}

bool opencl_program_find_variable(struct device *device, void *module, const char *symbol,
                                  struct device_memory *memory, uint64_t *size, struct error *error)
{
    (void)device, (void)module, (void)memory, (void)size;
    return error_set(error, "OpenCL gives no access to the variable %s", symbol);
}

/* A launch in preparation. */
struct binder {
    struct opencl_device *device;
    const struct device_launch *launch;
    ARRAY(cl_mem) parts;        /* sub-buffers, which must last until the launch is queued */
    ARRAY(cl_sampler) samplers; /* until it has finished */
};

static cl_int bind_memory(struct binder *binder, cl_uint index, struct device_memory memory)
{
    const struct opencl_library *cl = &binder->device->cl;
    cl_kernel kernel = binder->launch->kernel;
    cl_mem buffer = memory.handle;
    if (!buffer && memory.address)
        return cl->clSetKernelArgSVMPointer
                   ? cl->clSetKernelArgSVMPointer(kernel, index, (void *)(uintptr_t)memory.address)
                   : CL_INVALID_OPERATION;
    if (memory.address) {
        cl_int status;
        if (!array_reserve(&binder->parts, binder->parts.count + 1))
            return CL_OUT_OF_HOST_MEMORY;
        buffer = opencl_memory_rest(binder->device, memory, &status);
        if (status != CL_SUCCESS)
            return status;
        array_push(&binder->parts, buffer);
    }
    return cl->clSetKernelArg(kernel, index, sizeof buffer, &buffer);
}

static cl_int bind_sampler(struct binder *binder, cl_uint index, uint64_t bits)
{
    const struct opencl_library *cl = &binder->device->cl;
    cl_int status;
    if (!array_reserve(&binder->samplers, binder->samplers.count + 1))
        return CL_OUT_OF_HOST_MEMORY;
    cl_sampler sampler = cl->clCreateSampler(
        binder->device->context, bits & TAPE_SAMPLER_NORMALIZED,
        CL_ADDRESS_NONE + (bits & TAPE_SAMPLER_ADDRESSING) / 2,
        bits & TAPE_SAMPLER_LINEAR ? CL_FILTER_LINEAR : CL_FILTER_NEAREST, &status);
    if (status != CL_SUCCESS)
        return status;
    array_push(&binder->samplers, sampler);
    return cl->clSetKernelArg(binder->launch->kernel, index, sizeof sampler, &sampler);
}

static bool bind(struct binder *binder, cl_uint index, struct error *error)
{
    const struct device_launch *launch = binder->launch;
    const struct tape_parameter *parameter = &launch->layout->parameters[index];
    struct bytes block = launch->launch->parameters;
    if ((uint64_t)parameter->offset + parameter->size > block.size)
        return error_set(error, "the tape lacks its value");
    if (parameter->kind == TAPE_PARAMETER_OPAQUE)
        return error_set(error, "it is an object that is not recorded");

    const uint8_t *value = block.data + parameter->offset;
    uint64_t number = 0;
    memcpy(&number, value, MIN(parameter->size, sizeof number));
    struct device_memory memory = {.address = number};
    for (uint32_t i = 0; i < launch->binding_count; i++)
        if (launch->bindings[i].position == parameter->offset)
            memory = launch->bindings[i].memory;

    clSetKernelArg_fn *set = binder->device->cl.clSetKernelArg;
    cl_int status = parameter->kind == TAPE_PARAMETER_POINTER ? bind_memory(binder, index, memory)
                    : tape_parameter_is_sampler(parameter)    ? bind_sampler(binder, index, number)
                    : parameter->kind == TAPE_PARAMETER_LOCAL
                        ? set(launch->kernel, index, number, NULL)
                        : set(launch->kernel, index, parameter->size, value);
    return opencl_check(status, "clSetKernelArg", error);
}

static bool enqueue(struct opencl_queue *queue, cl_kernel kernel, const struct tape_shape *shape,
                    struct error *error)
{
    size_t origin[3], global[3], local[3];
    for (int i = 0; i < 3; i++) {
        origin[i] = shape->origin[i];
        local[i] = shape->block[i];
        global[i] = shape->grid[i] * (shape->grid_in_threads ? 1 : local[i]);
    }
    return OPENCL_ENQUEUE(queue, error, clEnqueueNDRangeKernel, kernel, MIN(shape->dimensions, 3),
                          origin, global, local[0] ? local : NULL);
}

static bool time_last(struct opencl_queue *queue, uint64_t *nanoseconds, struct error *error)
{
    if (!opencl_queue_wait(queue, error))
        return false;
    clGetEventProfilingInfo_fn *get = queue->cl->clGetEventProfilingInfo;
    cl_event last = opencl_queue_last(queue);
    *nanoseconds = OPENCL_VALUE(cl_ulong, get, last, CL_PROFILING_COMMAND_END) -
                   OPENCL_VALUE(cl_ulong, get, last, CL_PROFILING_COMMAND_START);
    queue->cl->clReleaseEvent(last);
    return true;
}

bool opencl_program_launch(struct device *base, void *queue, const struct device_launch *launch,
                           uint64_t *nanoseconds, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    struct binder binder = {.device = device, .launch = launch};
    bool queued = true;
    pthread_mutex_lock(&device->lock);
    for (cl_uint i = 0; queued && i < launch->layout->parameter_count; i++)
        queued = bind(&binder, i, error) || error_prefix(error, "argument %u", i);
    /* A kernel may follow stored pointers only into memory that it was told of. */
    if (queued && device->shared.count)
        queued = opencl_check(device->cl.clSetKernelExecInfo(
                                  launch->kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS,
                                  device->shared.count * sizeof(void *), device->shared.items),
                              "clSetKernelExecInfo", error);
    queued = queued && enqueue(queue, launch->kernel, &launch->launch->shape, error);
    pthread_mutex_unlock(&device->lock);

    array_each (part, &binder.parts)
        device->cl.clReleaseMemObject(*part);
    array_free(&binder.parts);
    /* Not every runtime keeps a sampler for a queued launch. */
    if (binder.samplers.count)
        opencl_queue_wait(queue, NULL);
    array_each (sampler, &binder.samplers)
        device->cl.clReleaseSampler(*sampler);
    array_free(&binder.samplers);
    return queued && (!nanoseconds || time_last(queue, nanoseconds, error));
}

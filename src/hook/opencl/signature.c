/*
 * The names and types of a kernel's arguments. Runtimes tell them only for a program built with
 * -cl-kernel-arg-info. Adding that would show in the program's options, binaries and queries, so a
 * twin is built with it instead, and never run.
 */
#include "code/element.h"
#include "device/opencl/device.h"
#include "hook/opencl/program.h"

static enum tape_parameter_kind kind_of(cl_kernel_arg_address_qualifier space,
                                        cl_kernel_arg_type_qualifier qualifiers, const char *type)
{
    size_t length = strlen(type);
    bool is_pointer = length && type[length - 1] == '*';
    if (space == CL_KERNEL_ARG_ADDRESS_LOCAL)
        return TAPE_PARAMETER_LOCAL;
    if (space != CL_KERNEL_ARG_ADDRESS_PRIVATE || (qualifiers & CL_KERNEL_ARG_TYPE_PIPE))
        return is_pointer ? TAPE_PARAMETER_POINTER : TAPE_PARAMETER_OPAQUE;
    if (strcmp(type, "sampler_t") == 0 || strcmp(type, "queue_t") == 0)
        return TAPE_PARAMETER_OPAQUE;
    /* A vector of three has room for a fourth, which may hold anything. */
    bool built_in = code_element_of_type(type).scalar != CODE_UNTYPED;
    if (strncmp(type, "struct ", 7) == 0 || (built_in && type[length - 1] == '3'))
        return TAPE_PARAMETER_STRUCT;
    return built_in ? TAPE_PARAMETER_SCALAR : TAPE_PARAMETER_UNKNOWN;
}

static bool ask_parameter(const struct opencl_library *cl, cl_kernel kernel, cl_uint index,
                          struct tape_parameter *parameter)
{
    clGetKernelArgInfo_fn *get = cl->clGetKernelArgInfo;
    char *type = OPENCL_LIST(get, kernel, index, CL_KERNEL_ARG_TYPE_NAME);
    if (!type)
        return false;
    cl_kernel_arg_address_qualifier space = OPENCL_VALUE(
        cl_kernel_arg_address_qualifier, get, kernel, index, CL_KERNEL_ARG_ADDRESS_QUALIFIER);
    cl_kernel_arg_type_qualifier qualifiers = OPENCL_VALUE(
        cl_kernel_arg_type_qualifier, get, kernel, index, CL_KERNEL_ARG_TYPE_QUALIFIER);
    cl_kernel_arg_access_qualifier access = OPENCL_VALUE(
        cl_kernel_arg_access_qualifier, get, kernel, index, CL_KERNEL_ARG_ACCESS_QUALIFIER);
    enum tape_parameter_kind kind = kind_of(space, qualifiers, type);
    free((char *)parameter->name);
    free((char *)parameter->type);
    *parameter = (struct tape_parameter){
        .kind = kind,
        .read_only =
            kind == TAPE_PARAMETER_POINTER
                ? space == CL_KERNEL_ARG_ADDRESS_CONSTANT || (qualifiers & CL_KERNEL_ARG_TYPE_CONST)
                : kind == TAPE_PARAMETER_OPAQUE && access == CL_KERNEL_ARG_ACCESS_READ_ONLY,
        .name = OPENCL_LIST(get, kernel, index, CL_KERNEL_ARG_NAME),
        .type = type,
    };
    return true;
}

static bool ask(const struct opencl_library *cl, cl_kernel kernel,
                struct opencl_signature *signature)
{
    for (cl_uint i = 0; i < signature->count; i++)
        if (!ask_parameter(cl, kernel, i, &signature->parameters[i]))
            return false;
    return true;
}

static void build_twin(struct opencl_program *program)
{
    struct device *device = capture_device_of(program->object.context->device);
    struct buffer options = {0};
    buffer_printf(&options, "%s -cl-kernel-arg-info -w", program->options ?: "");
    if (device && program->image.size)
        program->twin = opencl_device_build(opencl_device_of(device), buffer_bytes(&program->image),
                                            (const char *)options.data, NULL);
    program->twin_tried = true;
    buffer_free(&options);
}

static bool ask_twin(struct opencl_program *program, struct opencl_signature *signature)
{
    const struct opencl_library *cl = &program->object.context->cl;
    if (!program->twin_tried)
        build_twin(program);
    cl_kernel kernel =
        program->twin ? cl->clCreateKernel(program->twin, signature->symbol, NULL) : NULL;
    if (!kernel)
        return false;
    bool told = ask(cl, kernel, signature);
    cl->clReleaseKernel(kernel);
    return told;
}

/* Takes over the symbol. */
static struct opencl_signature *add(struct opencl_program *program, cl_kernel kernel, char *symbol,
                                    uint64_t key)
{
    const struct opencl_library *cl = &program->object.context->cl;
    cl_uint count = OPENCL_VALUE(cl_uint, cl->clGetKernelInfo, kernel, CL_KERNEL_NUM_ARGS);
    struct opencl_signature *signature =
        calloc(1, sizeof *signature + count * sizeof *signature->parameters);
    if (!signature || !map_put_pointer(&program->signatures, key, signature)) {
        free(signature);
        free(symbol);
        return NULL;
    }
    *signature = (struct opencl_signature){.symbol = symbol, .key = key, .count = count};
    signature->declared = ask(cl, kernel, signature) || ask_twin(program, signature);
    return signature;
}

const struct opencl_signature *opencl_signature_get(struct opencl_program *program,
                                                    cl_kernel kernel)
{
    clGetKernelInfo_fn *get = program->object.context->cl.clGetKernelInfo;
    char *symbol = OPENCL_LIST(get, kernel, CL_KERNEL_FUNCTION_NAME);
    if (!symbol)
        return NULL;
    uint64_t key = map_mix((uintptr_t)program, tape_blob_of(bytes_of(symbol, strlen(symbol))).key);
    pthread_mutex_lock(&program->lock);
    struct opencl_signature *signature = map_get_pointer(&program->signatures, key);
    if (signature)
        free(symbol);
    else
        signature = add(program, kernel, symbol, key);
    pthread_mutex_unlock(&program->lock);
    return signature;
}

void opencl_signatures_free(struct opencl_program *program)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&program->signatures, entry));) {
        struct opencl_signature *signature = entry->pointer;
        for (cl_uint i = 0; i < signature->count; i++) {
            free((char *)signature->parameters[i].name);
            free((char *)signature->parameters[i].type);
        }
        free(signature->symbol);
        free(signature);
    }
    map_free(&program->signatures);
    if (program->twin)
        program->object.context->cl.clReleaseProgram(program->twin);
    program->twin = NULL;
    program->twin_tried = false;
}

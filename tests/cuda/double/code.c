/*
 * Modules, libraries and launches. Real code is read for its symbols and layouts, and the kernels
 * that run are those of the same names that were compiled for the host.
 */
#include <pthread.h>

#include "code/image.h"
#include "code/index.h"
#include "cuda/double/double.h"

#define SHARED_BYTES_UNASKED (48 * KIB)

/* A library's module, or one that the program loaded. */
struct module {
    struct double_context *context;
    struct code_index *index;
    struct double_library *host_code;
    ARRAY(struct function *) functions;
};

struct library {
    struct code_index *index;
    ARRAY(struct module *) modules;
};

/* A CUfunction in a module, or a CUkernel in a library. */
struct function {
    void *owner;
    const struct code_kernel *code;
    const struct double_kernel *kernel;
    uint32_t shared_bytes_allowed;
};

/* Guards what is made at its first use: a library's module in a context, and functions. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static struct code_index *read_image(const void *address)
{
    struct error error;
    struct code_image image = code_image_at(address);
    struct code_index *index =
        code_index_read(image.bytes, "sm_90", CODE_KERNELS | CODE_VARIABLES, &error);
    code_image_free(&image);
    if (index && index->kernel_count)
        return index;
    code_index_free(index);
    return NULL;
}

static struct module *open_module(struct code_index *index)
{
    struct module *module = double_new(KIND_MODULE, sizeof *module);
    *module = (struct module){current_context(), index, double_library_open(), {0}};
    for (size_t i = 0; i < index->variable_count; i++) {
        uint64_t address, size;
        if (double_library_variable(module->host_code, index->variables[i].symbol, &address, &size))
            double_register(module->context, DOUBLE_MEMORY_VARIABLE, address, size);
    }
    return module;
}

static void close_module(struct module *module)
{
    if (double_is(DOUBLE_CONTEXT, module->context))
        double_context_drain(module->context);
    for (size_t i = 0; i < module->index->variable_count; i++) {
        uint64_t address;
        if (double_library_variable(module->host_code, module->index->variables[i].symbol, &address,
                                    NULL))
            double_free(address);
    }
    array_each (function, &module->functions)
        double_delete(*function);
    array_free(&module->functions);
    double_library_close(module->host_code);
    double_delete(module);
}

/* Like the real driver, it waits for running work before it loads. */
API(cuModuleLoadData)(CUmodule *module, const void *image)
{
    int result = check_unsafe_call();
    struct code_index *index = result ? NULL : read_image(image);
    if (!index)
        return result
                   ?: strstr(image, ".version") ? CUDA_ERROR_INVALID_PTX
                                                : CUDA_ERROR_INVALID_IMAGE;
    double_context_drain(current_context());
    return GIVE(module, (CUmodule)open_module(index));
}

API(cuModuleUnload)(CUmodule module)
{
    if (!double_is(KIND_MODULE, module))
        return CUDA_ERROR_INVALID_HANDLE;
    struct code_index *index = ((struct module *)module)->index;
    close_module((struct module *)module);
    code_index_free(index);
    return CUDA_SUCCESS;
}

static CUresult find_function(CUfunction *handle, CUmodule owner, const char *symbol)
{
    struct module *module = (struct module *)owner;
    const struct code_kernel *code = code_index_kernel(module->index, symbol);
    array_each (function, &module->functions)
        if ((*function)->code == code)
            return GIVE(handle, (CUfunction)*function);
    const struct double_kernel *kernel = double_library_kernel(module->host_code, symbol);
    if (!code || !kernel)
        return CUDA_ERROR_NOT_FOUND;
    struct function *function = double_new(KIND_FUNCTION, sizeof *function);
    *function = (struct function){module, code, kernel, SHARED_BYTES_UNASKED};
    array_push(&module->functions, function);
    return GIVE(handle, (CUfunction)function);
}

API(cuModuleGetFunction)(CUfunction *function, CUmodule module, const char *symbol)
{
    pthread_mutex_lock(&lock);
    CUresult result = find_function(function, module, symbol);
    pthread_mutex_unlock(&lock);
    return result;
}

API(cuModuleEnumerateFunctions)(CUfunction *functions, unsigned room, CUmodule module)
{
    const struct code_index *index = ((struct module *)module)->index;
    for (size_t i = 0; i < MIN(room, index->kernel_count); i++)
        cuModuleGetFunction(&functions[i], module, index->kernels[i].symbol);
    return CUDA_SUCCESS;
}

SIMPLE(cuModuleGetFunctionCount, (unsigned *count, CUmodule module),
       GIVE(count, ((struct module *)module)->index->kernel_count))
SIMPLE(cuModuleGetGlobal_v2,
       (CUdeviceptr * address, size_t *size, CUmodule module, const char *symbol),
       double_library_variable(((struct module *)module)->host_code, symbol, (uint64_t *)address,
                               size)
           ? CUDA_SUCCESS
           : CUDA_ERROR_NOT_FOUND)

API(cuLibraryLoadData)
(CUlibrary *handle, const void *image, UNUSED CUjit_option *jit_keys, UNUSED void **jit_values,
 UNUSED unsigned jit_count, UNUSED CUlibraryOption *keys, UNUSED void **values,
 UNUSED unsigned count)
{
    struct code_index *index = read_image(image);
    if (!index)
        return CUDA_ERROR_INVALID_IMAGE;
    struct library *library = double_new(KIND_LIBRARY, sizeof *library);
    library->index = index;
    return GIVE(handle, (CUlibrary)library);
}

static CUmodule module_here(struct library *library)
{
    array_each (module, &library->modules)
        if ((*module)->context == current_context())
            return (CUmodule)*module;
    array_push(&library->modules, open_module(library->index));
    return (CUmodule)library->modules.items[library->modules.count - 1];
}

API(cuLibraryGetKernel)(CUkernel *handle, CUlibrary library, const char *symbol)
{
    const struct code_kernel *code = code_index_kernel(((struct library *)library)->index, symbol);
    if (!code)
        return CUDA_ERROR_NOT_FOUND;
    struct function *kernel = double_new(KIND_KERNEL, sizeof *kernel);
    *kernel = (struct function){.owner = library, .code = code};
    return GIVE(handle, (CUkernel)kernel);
}

API(cuLibraryGetGlobal)(CUdeviceptr *address, size_t *size, CUlibrary library, const char *symbol)
{
    pthread_mutex_lock(&lock);
    CUresult result =
        cuModuleGetGlobal_v2(address, size, module_here((struct library *)library), symbol);
    pthread_mutex_unlock(&lock);
    return result;
}

API(cuKernelGetFunction)(CUfunction *function, CUkernel handle)
{
    const struct function *kernel = (struct function *)handle;
    if (!kernel || !double_is(KIND_KERNEL, handle))
        return CUDA_ERROR_INVALID_HANDLE;
    pthread_mutex_lock(&lock);
    CUresult result = find_function(function, module_here(kernel->owner), kernel->code->symbol);
    pthread_mutex_unlock(&lock);
    return result;
}

/* The result of an expression in which `it` is the handle's function or kernel. */
#define ON(kind, handle, result)                                                                   \
    ({                                                                                             \
        struct function *it = (struct function *)(handle);                                         \
        double_is(kind, it) ? (result) : CUDA_ERROR_INVALID_HANDLE;                                \
    })

static CUresult give_parameter(const struct code_kernel *code, size_t index, size_t *offset,
                               size_t *size)
{
    if (index >= code->parameter_count)
        return CUDA_ERROR_INVALID_VALUE;
    return GIVE(offset, code->parameters[index].offset) ?: GIVE(size, code->parameters[index].size);
}

SIMPLE(cuFuncGetParamInfo, (CUfunction handle, size_t index, size_t *offset, size_t *size),
       ON(KIND_FUNCTION, handle, give_parameter(it->code, index, offset, size)))
SIMPLE(cuKernelGetParamInfo, (CUkernel handle, size_t index, size_t *offset, size_t *size),
       ON(KIND_KERNEL, handle, give_parameter(it->code, index, offset, size)))
SIMPLE(cuFuncLoad, (CUfunction handle), ON(KIND_FUNCTION, handle, CUDA_SUCCESS))
SIMPLE(cuFuncGetName, (const char **name, CUfunction handle),
       ON(KIND_FUNCTION, handle, GIVE(name, it->code->symbol)))
SIMPLE(cuFuncGetModule, (CUmodule * module, CUfunction handle),
       ON(KIND_FUNCTION, handle, GIVE(module, it->owner)))
SIMPLE(cuFuncSetAttribute, (CUfunction handle, CUfunction_attribute attribute, int value),
       ON(KIND_FUNCTION, handle,
          attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES
              ? GIVE(&it->shared_bytes_allowed, (uint32_t)value)
              : CUDA_ERROR_NOT_SUPPORTED))

static struct bytes unpack(void **extra)
{
    struct bytes packed = {0};
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
        if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
            packed.data = extra[1];
        else
            packed.size = *(size_t *)extra[1];
    }
    return packed;
}

int describe_launch(const CUDA_KERNEL_NODE_PARAMS *launch, struct double_work *work)
{
    CUfunction handle = launch->func ?: (CUfunction)launch->kern;
    if (!double_is(KIND_FUNCTION, handle) && cuKernelGetFunction(&handle, (CUkernel)handle))
        return CUDA_ERROR_INVALID_HANDLE;
    const struct function *function = (struct function *)handle;
    if (!function || ((struct module *)function->owner)->context != current_context())
        return CUDA_ERROR_INVALID_HANDLE;
    *work = (struct double_work){DOUBLE_WORK_LAUNCH,
                                 function->kernel,
                                 handle,
                                 {{launch->gridDimX, launch->gridDimY, launch->gridDimZ},
                                  {launch->blockDimX, launch->blockDimY, launch->blockDimZ},
                                  .shared_bytes = launch->sharedMemBytes},
                                 launch->kernelParams,
                                 .packed = unpack(launch->extra)};
    return launch->sharedMemBytes > function->shared_bytes_allowed ||
           (launch->kernelParams && launch->extra);
}

bool apply_attribute(struct double_shape *shape, CUlaunchAttributeID id,
                     const CUlaunchAttributeValue *value)
{
    if (id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION)
        memcpy(shape->cluster, &value->clusterDim, sizeof shape->cluster);
    else if (id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
        shape->cooperative = (uint32_t)value->cooperative;
    else
        return false;
    return true;
}

API(cuLaunchKernelEx)
(const CUlaunchConfig *config, CUfunction function, void **arguments, void **extra)
{
    struct double_work work;
    int result = describe_launch(
        &(CUDA_KERNEL_NODE_PARAMS){function, config->gridDimX, config->gridDimY, config->gridDimZ,
                                   config->blockDimX, config->blockDimY, config->blockDimZ,
                                   config->sharedMemBytes, arguments, .extra = extra},
        &work);
    for (unsigned i = 0; i < config->numAttrs; i++)
        apply_attribute(&work.shape, config->attrs[i].id, &config->attrs[i].value);
    return result ?: submit(config->hStream, work);
}

#define CLASSIC                                                                                    \
    CUfunction function, unsigned x, unsigned y, unsigned z, unsigned block_x, unsigned block_y,   \
        unsigned block_z, unsigned shared_bytes, CUstream stream, void **arguments
#define CONFIG(...)                                                                                \
    &(CUlaunchConfig)                                                                              \
    {                                                                                              \
        x, y, z, block_x, block_y, block_z, shared_bytes, __VA_ARGS__                              \
    }

typedef cuLaunchKernel_fn cuLaunchKernel_ptsz_fn;
static CUlaunchAttribute cooperative = {CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};

SIMPLE(cuLaunchKernel, (CLASSIC, void **extra),
       cuLaunchKernelEx(CONFIG(.hStream = stream), function, arguments, extra))
SIMPLE(cuLaunchKernel_ptsz, (CLASSIC, void **extra),
       cuLaunchKernelEx(CONFIG(.hStream = stream ?: CU_STREAM_PER_THREAD), function, arguments,
                        extra))
SIMPLE(cuLaunchCooperativeKernel, (CLASSIC),
       cuLaunchKernelEx(CONFIG(stream, &cooperative, 1), function, arguments, NULL))

/* It stands for the function of a private table by which CUDA 11's runtime loads code. */
EXPORT CUresult double_load_privately(CUmodule *module, const void *image)
{
    return cuModuleLoadData(module, image);
}

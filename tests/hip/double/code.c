/*
 * Modules and launches. Whatever code a module holds, its kernels are those compiled for the host.
 */
#include <elf.h>
#include <pthread.h>
#include <unistd.h>

#include "base/map.h"
#include "hip/double/double.h"

struct module {
    struct double_library *library;
};

struct symbol {
    struct module *module;
    char name[256];
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map registered; /* from a host function or variable to its symbol */
static _Thread_local hipLaunchParams pushed;
static _Thread_local char set_up[64]; /* by hipSetupArgument */

static struct module *open_module(void)
{
    struct module *module = double_new(KIND_MODULE, sizeof *module);
    module->library = double_library_open();
    return module;
}

static struct symbol *new_symbol(void *module, const char *name)
{
    struct symbol *symbol = double_new(KIND_FUNCTION, sizeof *symbol);
    symbol->module = module;
    strncpy(symbol->name, name, sizeof symbol->name - 1);
    return symbol;
}

static void register_symbol(void *module, const void *handle, const char *name)
{
    pthread_mutex_lock(&lock);
    map_put_pointer(&registered, (uintptr_t)handle, new_symbol(module, name));
    pthread_mutex_unlock(&lock);
}

static const struct symbol *find_symbol(const void *handle)
{
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = map_get_pointer(&registered, (uintptr_t)handle);
    pthread_mutex_unlock(&lock);
    return symbol ?: double_is(KIND_FUNCTION, handle) ? handle : NULL;
}

EXPORT void **__hipRegisterFatBinary(UNUSED const void *wrapper)
{
    return (void **)open_module();
}

EXPORT void __hipUnregisterFatBinary(UNUSED void **module)
{
    double_context_drain(current_context());
}

/* These two have more parameters. */
EXPORT void __hipRegisterFunction(void **module, const void *function, UNUSED char *same,
                                  const char *name)
{
    register_symbol(module, function, name);
}

EXPORT void __hipRegisterVar(void **module, void *variable, UNUSED char *same, const char *name)
{
    register_symbol(module, variable, name);
}

static int find_variable(const struct module *module, const char *name, void **address,
                         size_t *size)
{
    struct double_memory memory;
    if (!double_library_variable(module->library, name, (uint64_t *)address, size))
        return hipErrorNotFound;
    if (!double_find_memory((uintptr_t)*address, &memory))
        double_register(current_context(), DOUBLE_MEMORY_VARIABLE, (uintptr_t)*address, *size);
    return hipSuccess;
}

/* The host's code reaches the variable through `pointer`. */
EXPORT void __hipRegisterManagedVar(void **module, void **pointer, UNUSED void *first_value,
                                    const char *name)
{
    size_t size;
    find_variable((struct module *)module, name, pointer, &size);
}

char *symbol_address(const void *handle)
{
    const struct symbol *symbol = find_symbol(handle);
    void *address = NULL;
    size_t size;
    /* As ROCm does, for a registered variable that the code lacks. */
    if (symbol && find_variable(symbol->module, symbol->name, &address, &size))
        abort();
    return address;
}

SIMPLE(hipGetSymbolAddress, (void **address, const void *handle),
       (*address = symbol_address(handle)) ? hipSuccess : hipErrorInvalidSymbol)
SIMPLE(hipModuleGetGlobal, (void **address, size_t *size, hipModule_t module, const char *name),
       find_variable((struct module *)module, name, address, size))

static int load(hipModule_t *module, const char *image)
{
    static const char *const magics[] = {"__CLANG_OFFLOAD_BUNDLE__", "CCOB", ELFMAG, DOUBLE_CODE};
    for (size_t i = 0; module && image && i < COUNT_OF(magics); i++)
        if (strncmp(image, magics[i], strlen(magics[i])) == 0)
            return double_unsafe_call() ?: (*module = (hipModule_t)open_module(), 0);
    return hipErrorInvalidImage;
}

SIMPLE(hipModuleLoadData, (hipModule_t * module, const void *image), load(module, image))
SIMPLE(hipModuleLoad, (hipModule_t * module, const char *path),
       access(path, R_OK) ? hipErrorFileNotFound : load(module, ELFMAG))

API(hipModuleUnload)(hipModule_t module)
{
    if (!double_is(KIND_MODULE, module))
        return answer(hipErrorInvalidValue);
    double_context_drain(current_context());
    double_library_close(((struct module *)module)->library);
    double_delete(module);
    return answer(hipSuccess);
}

SIMPLE(hipModuleGetFunction, (hipFunction_t * function, hipModule_t module, const char *name),
       double_library_kernel(((struct module *)module)->library, name)
           ? (*function = (hipFunction_t)new_symbol(module, name), 0)
           : hipErrorNotFound)

struct double_work launch_of(const hipKernelNodeParams *launch)
{
    const struct symbol *symbol = find_symbol(launch->func);
    const dim3 grid = launch->gridDim, block = launch->blockDim;
    struct double_work work = {
        .type = DOUBLE_WORK_LAUNCH,
        .kernel = symbol ? double_library_kernel(symbol->module->library, symbol->name) : NULL,
        .function = launch->func,
        .shape = {{grid.x, grid.y, grid.z},
                  {block.x, block.y, block.z},
                  .shared_bytes = launch->sharedMemBytes},
        .arguments = launch->kernelParams,
    };
    /* The size in the list is not read. */
    uint32_t count = work.kernel ? work.kernel->parameter_count : 0;
    if (launch->extra && count)
        work.packed = bytes_of(launch->extra[1],
                               work.kernel->offsets[count - 1] + work.kernel->sizes[count - 1]);
    return work;
}

static int launch(const void *function, dim3 grid, dim3 block, size_t shared_bytes,
                  hipStream_t stream, void **arguments, void **extra, bool cooperative)
{
    struct double_work work = launch_of(&(hipKernelNodeParams){block, extra, (void *)function, grid,
                                                               arguments, (unsigned)shared_bytes});
    work.shape.cooperative = cooperative;
    if (!work.kernel)
        return hipErrorInvalidDeviceFunction;
    if (!grid.x || !block.x || block.x * block.y * block.z > 1024)
        return hipErrorInvalidConfiguration;
    return submit(stream, &work);
}

SIMPLE(__hipPushCallConfiguration, (dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream),
       (pushed = (hipLaunchParams){NULL, grid, block, NULL, shared_bytes, stream}, 0))
SIMPLE(__hipPopCallConfiguration,
       (dim3 * grid, dim3 *block, size_t *shared_bytes, hipStream_t *stream),
       (*grid = pushed.gridDim, *block = pushed.blockDim, *shared_bytes = pushed.sharedMem,
        *stream = pushed.stream, 0))
SIMPLE(hipConfigureCall, (dim3 grid, dim3 block, size_t shared_bytes, hipStream_t stream),
       __hipPushCallConfiguration(grid, block, shared_bytes, stream))
SIMPLE(hipSetupArgument, (const void *value, size_t size, size_t offset),
       (memcpy(set_up + offset, value, size), 0))
SIMPLE(hipLaunchByPtr, (const void *function),
       launch(function, pushed.gridDim, pushed.blockDim, pushed.sharedMem, pushed.stream, NULL,
              (void *[]){HIP_LAUNCH_PARAM_BUFFER_POINTER, set_up, HIP_LAUNCH_PARAM_END}, false))

#define RUNTIME_LAUNCH(size_type)                                                                  \
    const void *function, dim3 grid, dim3 block, void **arguments, size_type shared_bytes,         \
        hipStream_t stream
#define MODULE_LAUNCH(size_type)                                                                   \
    hipFunction_t function, unsigned x, unsigned y, unsigned z, unsigned block_x,                  \
        unsigned block_y, unsigned block_z, size_type shared_bytes, hipStream_t stream,            \
        void **arguments, void **extra

SIMPLE(hipLaunchKernel, (RUNTIME_LAUNCH(size_t)),
       launch(function, grid, block, shared_bytes, stream, arguments, NULL, false))
PER_THREAD(hipLaunchKernel, (RUNTIME_LAUNCH(size_t)),
           launch(function, grid, block, shared_bytes, stream ?: hipStreamPerThread, arguments,
                  NULL, false))
SIMPLE(hipLaunchCooperativeKernel, (RUNTIME_LAUNCH(unsigned)),
       launch(function, grid, block, shared_bytes, stream, arguments, NULL, true))
SIMPLE(hipExtLaunchKernel,
       (RUNTIME_LAUNCH(size_t), UNUSED hipEvent_t start, hipEvent_t stop, UNUSED int flags),
       launch(function, grid, block, shared_bytes, stream, arguments, NULL, false)
           ?: double_event_record((void *)stop, stream_of(stream)))
SIMPLE(hipModuleLaunchKernel, (MODULE_LAUNCH(unsigned)),
       launch(function, (dim3){x, y, z}, (dim3){block_x, block_y, block_z}, shared_bytes, stream,
              arguments, extra, false))

hipExtModuleLaunchKernel_fn hipExtModuleLaunchKernel __asm__(
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
    "j");
SIMPLE(hipExtModuleLaunchKernel,
       (MODULE_LAUNCH(size_t), UNUSED hipEvent_t start, UNUSED hipEvent_t stop,
        UNUSED uint32_t flags),
       launch(function, (dim3){x / block_x, y / block_y, z / block_z},
              (dim3){block_x, block_y, block_z}, shared_bytes, stream, arguments, extra, false))

#if DOUBLE_ROCM >= 7
#define LIBRARY_OPTIONS                                                                            \
    UNUSED int *keys, UNUSED void **values, UNUSED unsigned count, UNUSED int *own_keys,           \
        UNUSED void **own_values, UNUSED unsigned own_count

/* A library is a module under another name, and each kernel's handle is a function's. */
SIMPLE(hipLibraryLoadFromFile, (hipLibrary_t * library, const char *path, LIBRARY_OPTIONS),
       hipModuleLoad((hipModule_t *)library, path))
SIMPLE(hipLibraryUnload, (hipLibrary_t library), hipModuleUnload((hipModule_t)library))
SIMPLE(hipLibraryGetKernel, (hipKernel_t * kernel, hipLibrary_t library, const char *name),
       hipModuleGetFunction((hipFunction_t *)kernel, (hipModule_t)library, name))
SIMPLE(hipLibraryGetGlobal, (void **address, size_t *size, hipLibrary_t library, const char *name),
       find_variable((struct module *)library, name, address, size))
SIMPLE(hipKernelGetFunction, (hipFunction_t * function, hipKernel_t kernel),
       (*function = (hipFunction_t)kernel, 0))

SIMPLE(hipModuleLaunchCooperativeKernel,
       (hipFunction_t function, unsigned x, unsigned y, unsigned z, unsigned block_x,
        unsigned block_y, unsigned block_z, unsigned shared_bytes, hipStream_t stream,
        void **arguments),
       launch(function, (dim3){x, y, z}, (dim3){block_x, block_y, block_z}, shared_bytes, stream,
              arguments, NULL, true))
SIMPLE(hipDrvLaunchKernelEx,
       (const HIP_LAUNCH_CONFIG *config, hipFunction_t function, void **arguments, void **extra),
       launch(function, (dim3){config->gridDimX, config->gridDimY, config->gridDimZ},
              (dim3){config->blockDimX, config->blockDimY, config->blockDimZ},
              config->sharedMemBytes, config->hStream, arguments, extra, config->numAttrs))
#endif

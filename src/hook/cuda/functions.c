#include "hook/cuda/functions.h"

#include "hook/collectives/private.h"
#include "hook/common/registry.h"

struct function_binding {
    const struct cuda_context *context;
    struct capture_kernel *kernel;
    struct function_binding *next;
};

static struct registry functions;

static struct cuda_function *function_named(struct cuda_module *module, const char *symbol)
{
    if (!module || !symbol)
        return NULL;
    size_t size = strlen(symbol) + 1;
    uint64_t key = 0;
    for (size_t i = 0; i < size; i++)
        key = map_mix(key, (uint8_t)symbol[i]);
    struct cuda_function *function = map_get_pointer(&module->functions, key);
    if (function || !(function = calloc(1, sizeof *function + size)))
        return function;
    function->module = module;
    memcpy(function->symbol, symbol, size);
    if (map_put_pointer(&module->functions, key, function))
        return function;
    free(function);
    return NULL;
}

static struct cuda_function *add_handle(const struct hook_call *call,
                                        struct cuda_function *function, void *handle,
                                        bool is_kernel)
{
    if (!function || registry_find(&functions, handle) == function)
        return function;
    if (is_kernel)
        function->kernel = handle;
    struct function_handle entry = {handle, is_kernel ? NULL : cuda_current_context(call)};
    if (array_push(&function->handles, entry))
        registry_put(&functions, handle, function);
    return function;
}

struct search {
    const struct cuda_driver *driver;
    const char *symbol;
    CUfunction handle;
    struct cuda_function *found;
};

static enum registry_choice compare_kernel(const void *handle, void *record, void *context)
{
    struct search *search = context;
    struct cuda_function *function = record;
    CUfunction resolved;
    /* Resolving loads a kernel, so without a name only those that were used are tried. */
    bool is_likely =
        search->symbol ? !strcmp(function->symbol, search->symbol) : function->bindings != NULL;
    if (!search->found && function->kernel == handle && is_likely &&
        !search->driver->cuKernelGetFunction(&resolved, function->kernel) &&
        resolved == search->handle)
        search->found = function;
    return REGISTRY_KEEP;
}

/* A handle from an enumeration, or one that the driver put in a graph in place of a CUkernel. */
static struct cuda_function *discover(const struct hook_call *call, void *handle)
{
    const struct cuda_driver *driver = cuda_driver_of(call);
    struct search search = {driver, .handle = handle};
    CUmodule module = NULL;
    CUlibrary library = NULL;
    if (!cuda_driver_has(driver->cuFuncGetName)) {
        registry_each(&functions, compare_kernel, &search);
        return add_handle(call, search.found, handle, false);
    }
    if (!driver->cuFuncGetName(&search.symbol, handle) && search.symbol &&
        !driver->cuFuncGetModule(&module, handle)) {
        registry_each(&functions, compare_kernel, &search);
        search.found =
            search.found ?: function_named(cuda_module_of(call, module, false), search.symbol);
        return add_handle(call, search.found, handle, false);
    }
    if (driver->cuKernelGetName(&search.symbol, handle))
        return NULL;
    driver->cuKernelGetLibrary(&library, handle);
    return add_handle(call, function_named(cuda_module_of(call, library, true), search.symbol),
                      handle, true);
}

struct cuda_function *cuda_function_of(const struct hook_call *call, void *handle)
{
    struct cuda_function *function = registry_find(&functions, handle);
    if (function || !handle)
        return function;
    cuda_tables_lock();
    function = registry_find(&functions, handle) ?: discover(call, handle);
    cuda_tables_unlock();
    return function;
}

typedef ARRAY(struct tape_parameter) parameter_list;

/* The driver tells the count of parameters only by refusing the index after the last. */
static bool ask_for_layout(const struct cuda_driver *driver, const struct cuda_function *function,
                           void *handle, parameter_list *parameters)
{
    for (;;) {
        size_t index = parameters->count, offset, size;
        CUresult result = handle == function->kernel
                              ? driver->cuKernelGetParamInfo(handle, index, &offset, &size)
                              : driver->cuFuncGetParamInfo(handle, index, &offset, &size);
        if (result)
            return result == CUDA_ERROR_INVALID_VALUE;
        struct tape_parameter parameter = {.offset = (uint32_t)offset, .size = (uint32_t)size};
        if (index == CODE_MAX_PARAMETERS || !array_push(parameters, parameter))
            return false;
    }
}

static struct capture_kernel *describe(struct cuda_function *function, void *handle,
                                       const struct cuda_context *context)
{
    private_note_kernel(function->symbol);
    struct tape_kernel layout = {.symbol = function->symbol};
    parameter_list parameters = {0};
    const struct code_kernel *code;
    if (ask_for_layout(context->driver, function, handle, &parameters)) {
        code_refine_parameters(function->symbol, parameters.items, (uint32_t)parameters.count);
        layout.layout_known = true;
        layout.parameters = parameters.items;
        layout.parameter_count = (uint32_t)parameters.count;
    } else if ((code = code_index_kernel(cuda_module_index(function->module, context),
                                         function->symbol))) {
        layout.layout_known = code->layout_known;
        layout.parameters = code->parameters;
        layout.parameter_count = code->parameter_count;
    }
    struct capture_kernel *kernel =
        capture_kernel_add(context->capture, function, function->module->capture, &layout);
    array_free(&parameters);
    return kernel;
}

static bool has_fixed_cluster(const struct cuda_context *context,
                              const struct cuda_function *function, void *handle)
{
    const CUfunction_attribute id = CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH;
    cuKernelGetAttribute_fn *of_kernel = HOOK_REAL(context->runtime, cuKernelGetAttribute);
    cuFuncGetAttribute_fn *of_function = HOOK_REAL(context->runtime, cuFuncGetAttribute);
    int width = 0;
    if (handle == function->kernel && of_kernel)
        of_kernel(&width, id, handle, context->ordinal);
    else if (handle != function->kernel && of_function)
        of_function(&width, id, handle);
    return width > 0;
}

static struct function_binding *binding_in(const struct cuda_function *function,
                                           const struct cuda_context *context)
{
    struct function_binding *binding = function->bindings;
    while (binding && binding->context != context)
        binding = binding->next;
    return binding;
}

static struct function_binding *bind(struct cuda_function *function, void *handle,
                                     const struct cuda_context *context)
{
    struct function_binding *binding = malloc(sizeof *binding);
    if (!binding)
        return NULL;
    *binding = (struct function_binding){context, NULL, function->bindings};
    if (context->device) {
        CUDA_VISIT(context->device);
        cuda_module_use(function->module, context);
        binding->kernel = describe(function, handle, context);
        function->has_fixed_cluster = has_fixed_cluster(context, function, handle);
    }
    function->bindings = binding;
    return binding;
}

struct capture_kernel *cuda_function_in(struct cuda_function *function, void *handle,
                                        const struct cuda_context *context)
{
    struct function_binding *binding = binding_in(function, context);
    if (!binding) {
        cuda_tables_lock();
        binding = binding_in(function, context) ?: bind(function, handle, context);
        cuda_tables_unlock();
    }
    return binding ? binding->kernel : NULL;
}

/* With a null context, all of them. */
static void remove_handles(struct cuda_function *function, const struct cuda_context *context)
{
    for (size_t i = function->handles.count; i-- > 0;) {
        struct function_handle entry = function->handles.items[i];
        if (context && entry.context != context)
            continue;
        if (registry_find(&functions, entry.handle) == function)
            registry_remove(&functions, entry.handle);
        array_remove(&function->handles, i);
    }
}

void cuda_functions_forget(struct cuda_module *module, const struct cuda_context *context)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&module->functions, entry));)
        remove_handles(entry->pointer, context);
}

void cuda_functions_remove(struct cuda_module *module)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&module->functions, entry));) {
        struct cuda_function *function = entry->pointer;
        remove_handles(function, NULL);
        for (struct function_binding *binding = function->bindings, *next; binding;
             binding = next) {
            next = binding->next;
            free(binding);
        }
        array_free(&function->handles);
        free(function->staged);
        free(function);
    }
    map_free(&module->functions);
}

static void note_handle(const struct hook_call *call, void *owner, bool is_library,
                        const char *symbol, void *handle)
{
    cuda_tables_lock();
    struct cuda_module *module = cuda_module_of(call, owner, is_library);
    bool is_unseen = module && !module->capture;
    add_handle(call, function_named(module, symbol), handle, is_library);
    cuda_tables_unlock();
    if (is_unseen)
        capture_note("some code was loaded unseen, as CUDA 11's runtime does it, and is not "
                     "on the tape: to replay or extract its kernels, build with CUDA 12 or later");
}

HOOK_PROBE(cuModuleGetFunction)
{
    if (!hook_forward(call))
        note_handle(call, args->hmod, false, args->name, *args->hfunc);
}

HOOK_PROBE(cuLibraryGetKernel)
{
    if (!hook_forward(call))
        note_handle(call, args->library, true, args->name, *args->pKernel);
}

HOOK_PROBE(cuKernelGetFunction)
{
    if (hook_forward(call))
        return;
    cuda_tables_lock();
    add_handle(call, cuda_function_of(call, args->kernel), *args->pFunc, false);
    cuda_tables_unlock();
}

static void set_attribute(struct hook_call *call, void *handle, CUfunction_attribute id, int value)
{
    struct cuda_function *function = hook_forward(call) ? NULL : cuda_function_of(call, handle);
    if (function)
        kernel_attributes_set(&function->attributes, id, value);
}

HOOK_PROBE(cuFuncSetAttribute)
{
    set_attribute(call, args->hfunc, args->attrib, args->value);
}

HOOK_PROBE(cuKernelSetAttribute)
{
    set_attribute(call, args->kernel, args->attrib, args->val);
}

#include "hook/hip/modules.h"

#include <pthread.h>

#include "base/map.h"
#include "code/image.h"
#include "code/index.h"
#include "code/kernel_pack.h"
#include "hook/collectives/private.h"
#include "hook/hip/packs.h"
#include "hook/rtc/program.h"

/* Registered code is stored unused up to this total. Libraries register gigabytes. */
#define UNUSED_CODE_LIMIT (64 * MIB)
#define UNIT_ID_VARIABLE "__hip_cuid_" /* clang adds it to each file, and nothing writes it */
#define CHIPSTAR_OWN_VARIABLE "__chipspv_"

enum symbol_kind {
    SYMBOL_KERNEL,
    SYMBOL_VARIABLE,
    SYMBOL_MANAGED, /* its handle is the address of a pointer to it */
};

struct symbol {
    enum symbol_kind kind;
    struct binary *binary;
    const void *handle;
    char *name;
    uint64_t size;
};

struct binary {
    const void *handle;
    struct hook_runtime *runtime;
    const void *wrapper; /* of a registered binary, whose bytes stay where they are */
    bool is_library;
    /* The bytes of a loaded one may be gone by its first launch, so it is indexed at once. */
    struct code_index *index;
    ARRAY(struct symbol *) symbols;
};

/* These outlive a fork, as the runtime's own do: a child may be the first to use the GPU. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct map binaries, symbols;
static ARRAY(struct binary *) registered;
static _Atomic size_t registered_count, considered_count;
static uint64_t unused_code_size;

static void start_child(void)
{
    pthread_mutex_init(&lock, NULL);
    considered_count = unused_code_size = 0;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, start_child);
}

static struct capture_module *store(const void *handle, enum tape_module_role role,
                                    struct bytes image, const char *origin, const char *log)
{
    struct tape_module module = {
        .role = role, .image = capture_blob(image), .origin = origin, .log = log};
    module.source = rtc_source_of(module.image);
    return capture_module_add(handle, &module);
}

static struct capture_module *module_of(const struct binary *binary, struct capture_device *device)
{
    struct capture_module *module = capture_module_find(binary->handle);
    if (module || !binary->wrapper)
        return module;
    struct error error;
    struct code_image image;
    if (!hip_registered_image(binary->wrapper, device, &image, &error))
        capture_gap(NULL, "a library's code could not be read: %s", error.message);
    module = store(binary->handle, TAPE_MODULE_LOADED, image.bytes, "__hipRegisterFatBinary", "");
    code_image_free(&image);
    return module;
}

void hip_modules_store_registered(void)
{
    if (considered_count == registered_count || !capture_is_recording())
        return;
    pthread_mutex_lock(&lock);
    for (; considered_count < registered.count; considered_count++) {
        const struct binary *binary = registered.items[considered_count];
        /* What a pack holds depends on the device that will use it. */
        if (unused_code_size >= UNUSED_CODE_LIMIT || kernel_pack_is_wrapper(binary->wrapper))
            continue;
        struct code_image image = code_image_at(binary->wrapper);
        unused_code_size += image.bytes.size;
        if (unused_code_size < UNUSED_CODE_LIMIT)
            module_of(binary, NULL);
        code_image_free(&image);
    }
    pthread_mutex_unlock(&lock);
}

void hip_modules_unload_registered(void)
{
    pthread_mutex_lock(&lock);
    array_each (binary, &registered)
        capture_module_remove(capture_module_find((*binary)->handle));
    pthread_mutex_unlock(&lock);
}

static void add_binary(struct binary description)
{
    struct binary *binary = malloc(sizeof *binary);
    pthread_mutex_lock(&lock);
    if (binary && map_put_pointer(&binaries, (uintptr_t)description.handle, binary)) {
        *binary = description;
        if (binary->wrapper && array_push(&registered, binary))
            registered_count++;
    } else {
        code_index_free(description.index);
        free(binary);
    }
    pthread_mutex_unlock(&lock);
}

static void add_symbol_to(struct binary *binary, enum symbol_kind kind, const void *handle,
                          const char *name, uint64_t size)
{
    /* Each file that instantiates a template registers it, and the runtime keeps the first. */
    if (!binary || !name || map_get(&symbols, (uintptr_t)handle))
        return;
    struct symbol *symbol = malloc(sizeof *symbol);
    char *copy = strdup(name);
    if (!symbol || !copy || !array_push(&binary->symbols, symbol)) {
        free(symbol);
        free(copy);
        return;
    }
    *symbol = (struct symbol){kind, binary, handle, copy, size};
    map_put_pointer(&symbols, (uintptr_t)handle, symbol);
}

static void add_symbol(const void *binary, enum symbol_kind kind, const void *handle,
                       const char *name, uint64_t size)
{
    pthread_mutex_lock(&lock);
    add_symbol_to(map_get_pointer(&binaries, (uintptr_t)binary), kind, handle, name, size);
    pthread_mutex_unlock(&lock);
}

/* Gives whether it was the last registered binary of its runtime. */
static bool remove_binary(const void *handle)
{
    capture_module_remove(capture_module_find(handle));
    pthread_mutex_lock(&lock);
    struct binary *binary = map_remove_pointer(&binaries, (uintptr_t)handle);
    bool was_last = binary != NULL;
    for (size_t i = registered.count; binary && i-- > 0;) {
        if (registered.items[i] != binary) {
            was_last &= registered.items[i]->runtime != binary->runtime;
            continue;
        }
        array_remove(&registered, i);
        considered_count -= i < considered_count;
        registered_count--;
    }
    if (binary) {
        array_each (symbol, &binary->symbols) {
            map_remove(&symbols, (uintptr_t)(*symbol)->handle);
            free((*symbol)->name);
            free(*symbol);
        }
        array_free(&binary->symbols);
        code_index_free(binary->index);
    }
    pthread_mutex_unlock(&lock);
    free(binary);
    return was_last;
}

static struct code_index *read_index(struct capture_device *device, struct bytes image)
{
    const struct hip_device *own = hip_device_of(device);
    return code_index_read(image, own ? own->architecture : NULL, CODE_KERNELS | CODE_VARIABLES,
                           NULL);
}

/* Null if the code cannot be read. */
static const struct code_index *index_of(struct capture_device *device, struct binary *binary)
{
    if (!binary->index && binary->wrapper) {
        struct code_image image;
        hip_registered_image(binary->wrapper, device, &image, NULL);
        binary->index = read_index(device, image.bytes);
        code_image_free(&image);
    }
    return binary->index;
}

/* Asking ROCm for a registered variable that its code lacks ends the process. */
static bool rocm_has_variable(struct capture_device *device, const struct symbol *symbol)
{
    const struct code_index *index = index_of(device, symbol->binary);
    if (!index || index->format == CODE_UNKNOWN) {
        capture_gap(NULL, "the variable %s is not followed, since its code could not be read",
                    symbol->name);
        return false;
    }
    for (size_t i = 0; i < index->variable_count; i++)
        if (strcmp(index->variables[i].symbol, symbol->name) == 0)
            return true;
    return false;
}

/* Asking chipStar for a variable that its compiler dropped is an error on stderr. */
static bool chipstar_has_variable(const struct symbol *symbol)
{
    struct buffer name = {0};
    buffer_printf(&name, HIP_CHIPSTAR_VARIABLE "%s", symbol->name);
    struct code_image image = code_image_at(symbol->binary->wrapper);
    bool has = !name.failed && memmem(image.bytes.data, image.bytes.size, name.data, name.size + 1);
    code_image_free(&image);
    buffer_free(&name);
    return has;
}

static void *address_of(const struct hip_runtime *runtime, const struct symbol *symbol)
{
    void *address = NULL, *base;
    size_t size;
    if (symbol->kind == SYMBOL_MANAGED) {
        address = *(void *const *)symbol->handle;
        return HIP_TRY(runtime, NULL, hipMemGetAddressRange, &base, &size, address) ? address
                                                                                    : NULL;
    }
    if (symbol->kind == SYMBOL_VARIABLE && (!runtime->is_chipstar || chipstar_has_variable(symbol)))
        HIP_TRY(runtime, NULL, hipGetSymbolAddress, &address, symbol->handle);
    return address;
}

static void add_variable(struct capture_device *device, struct capture_module *module,
                         enum tape_memory_kind kind, const void *address, uint64_t size,
                         const char *name)
{
    struct capture_allocation memory = {.kind = kind,
                                        .address = (uintptr_t)address,
                                        .size = size,
                                        .has_contents = true,
                                        .module = module,
                                        .name = name};
    if (address && size && !capture_find_memory(memory.address, NULL))
        capture_allocate(device, &memory);
}

static void add_registered_variable(const struct hip_runtime *runtime,
                                    struct capture_device *device, struct capture_module *module,
                                    const struct symbol *symbol)
{
    if (strncmp(symbol->name, CHIPSTAR_OWN_VARIABLE, strlen(CHIPSTAR_OWN_VARIABLE)) == 0)
        return;
    if (symbol->kind == SYMBOL_VARIABLE && !runtime->is_chipstar &&
        !rocm_has_variable(device, symbol))
        return;
    const void *address = address_of(runtime, symbol);
    bool managed = symbol->kind == SYMBOL_MANAGED;
    if (managed && !address)
        capture_gap(NULL, "the managed variable %s is not followed", symbol->name);
    add_variable(device, module, managed ? TAPE_MEMORY_MANAGED : TAPE_MEMORY_VARIABLE, address,
                 symbol->size, symbol->name);
}

static void add_loaded_variable(const struct hip_runtime *runtime, struct capture_device *device,
                                struct capture_module *module, const struct binary *binary,
                                const struct code_variable *variable)
{
    void *address = NULL, *handle = (void *)binary->handle;
    size_t size = 0;
    hipLibraryGetGlobal_fn *find_in_library = variable->managed
                                                  ? HIP_FIND(runtime, hipLibraryGetManaged)
                                                  : HIP_FIND(runtime, hipLibraryGetGlobal);
    if (!binary->is_library)
        runtime->hipModuleGetGlobal(&address, &size, handle, variable->symbol);
    else if (find_in_library)
        find_in_library(&address, &size, handle, variable->symbol);
    else if (!variable->constant && !strstr(variable->symbol, UNIT_ID_VARIABLE))
        capture_gap(NULL,
                    "the variable %s is not followed, since this ROCm cannot find a library's",
                    variable->symbol);
    add_variable(device, module, variable->managed ? TAPE_MEMORY_MANAGED : TAPE_MEMORY_VARIABLE,
                 address, size, variable->symbol);
}

/* Stores the binary, and adds its variables on this device. */
static struct capture_module *use(struct hip_context *context, const struct binary *binary)
{
    const struct hip_runtime *runtime = context->runtime;
    struct capture_device *device = hip_context_device(context);
    struct capture_module *module = module_of(binary, device);
    if (!capture_module_first_use(module, device))
        return module;
    HIP_VISIT(runtime, context->ordinal);
    for (size_t i = 0; i < binary->symbols.count; i++)
        if (binary->symbols.items[i]->kind != SYMBOL_KERNEL)
            add_registered_variable(runtime, device, module, binary->symbols.items[i]);
    /* chipStar gives no memory to the variables of a loaded module, and crashes when asked. */
    if (binary->wrapper || !binary->index || runtime->is_chipstar)
        return module;
    for (size_t i = 0; i < binary->index->variable_count; i++)
        add_loaded_variable(runtime, device, module, binary, &binary->index->variables[i]);
    return module;
}

static struct capture_kernel *add_kernel(struct hip_context *context, const struct symbol *symbol)
{
    struct capture_device *device = hip_context_device(context);
    struct binary *binary = symbol->binary;
    const struct code_kernel *found = code_index_kernel(index_of(device, binary), symbol->name);
    private_note_kernel(symbol->name);
    struct tape_kernel description = {.symbol = symbol->name};
    if (found && found->layout_known) {
        description.layout_known = true;
        description.parameters = found->parameters;
        description.parameter_count = found->parameter_count;
    }
    return capture_kernel_add(device, symbol->handle, use(context, binary), &description);
}

struct capture_kernel *hip_kernel_of(struct hip_context *context, const void *handle)
{
    struct capture_device *device = hip_context_device(context);
    struct capture_kernel *kernel = capture_kernel_find(device, handle);
    if (kernel || !device)
        return kernel;
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = map_get_pointer(&symbols, (uintptr_t)handle);
    kernel = capture_kernel_find(device, handle);
    if (!kernel && symbol && symbol->kind == SYMBOL_KERNEL)
        kernel = add_kernel(context, symbol);
    pthread_mutex_unlock(&lock);
    return kernel;
}

void *hip_symbol_address(struct hip_context *context, const void *handle, size_t offset)
{
    if (!hip_context_device(context))
        return NULL;
    HIP_VISIT(context->runtime, context->ordinal);
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = map_get_pointer(&symbols, (uintptr_t)handle);
    char *address = NULL;
    if (symbol) {
        use(context, symbol->binary);
        address = address_of(context->runtime, symbol);
    }
    pthread_mutex_unlock(&lock);
    return address ? address + offset : NULL;
}

HOOK_PROBE(__hipRegisterFatBinary)
{
    hook_forward(call);
    if (call->result)
        add_binary((struct binary){call->result, call->runtime, .wrapper = args->data});
}

HOOK_PROBE(__hipRegisterFunction)
{
    hook_forward(call);
    add_symbol(args->modules, SYMBOL_KERNEL, args->hostFunction, args->deviceName, 0);
}

HOOK_PROBE(__hipRegisterVar)
{
    hook_forward(call);
    add_symbol(args->modules, SYMBOL_VARIABLE, args->var, args->deviceVar, args->size);
}

HOOK_PROBE(__hipRegisterManagedVar)
{
    hook_forward(call);
    add_symbol(args->modules, SYMBOL_MANAGED, args->pointer, args->name, args->size);
}

HOOK_PROBE(__hipUnregisterFatBinary)
{
    hip_modules_store_registered();
    const struct hip_runtime *runtime = hip_runtime_of(call);
    /* chipStar shuts down with its last binary. */
    if (remove_binary(args->modules) && runtime && runtime->is_chipstar)
        hip_contexts_release(call);
    hook_forward(call);
}

HOOK_PROBE(hipGetSymbolAddress)
{
    if (hook_forward(call) == hipSuccess)
        hip_symbol_address(hip_context_of(call, HIP_CURRENT_DEVICE), args->symbol, 0);
}

void hip_module_add(struct hook_call *call, const void *handle, bool is_library, struct bytes image,
                    const char *origin)
{
    struct hip_context *context = hip_context_of(call, HIP_CURRENT_DEVICE);
    store(handle, TAPE_MODULE_LOADED, image, origin, "");
    add_binary((struct binary){handle, call->runtime, .is_library = is_library,
                               .index = read_index(hip_context_device(context), image)});
}

void hip_module_refused(struct hook_call *call, struct bytes image, const char *origin)
{
    const struct hip_runtime *runtime = hip_runtime_of(call);
    if (image.size)
        store(NULL, TAPE_MODULE_FAILED, image, origin,
              runtime ? runtime->hipGetErrorName(call->status) : "");
}

void hip_module_remove(const void *handle)
{
    remove_binary(handle);
}

void hip_module_use(struct hip_context *context, const void *handle)
{
    if (!hip_context_device(context))
        return;
    pthread_mutex_lock(&lock);
    const struct binary *binary = map_get_pointer(&binaries, (uintptr_t)handle);
    if (binary)
        use(context, binary);
    pthread_mutex_unlock(&lock);
}

void hip_module_add_kernel(const void *module, const void *handle, const char *symbol)
{
    add_symbol(module, SYMBOL_KERNEL, handle, symbol, 0);
}

void hip_kernel_add_alias(const void *handle, const void *alias)
{
    pthread_mutex_lock(&lock);
    const struct symbol *symbol = map_get_pointer(&symbols, (uintptr_t)handle);
    if (symbol)
        add_symbol_to(symbol->binary, SYMBOL_KERNEL, alias, symbol->name, 0);
    pthread_mutex_unlock(&lock);
}

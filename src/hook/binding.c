#include "hook/binding.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "device/vendor/opencl.h"
#include "hook/entry.h"

#define NO_DEVICE 100     /* in CUDA and HIP */
#define INTERNAL_ERROR 11 /* in NVRTC and hiprtc */
#define SYSTEM_ERROR 2    /* in NCCL */
#define HIP5_SLOT HOOK_APIS

extern const char hook_table_cuda[], hook_table_nvrtc[], hook_table_hip[], hook_table_hip5[],
    hook_table_hiprtc[], hook_table_opencl[], hook_table_roctx[], hook_table_pytorch[],
    hook_table_nccl[], hook_table_libraries[];

static const struct {
    const char *text;
    int absent_status;
} table_sources[] = {
    [HOOK_CUDA] = {hook_table_cuda, NO_DEVICE},
    [HOOK_NVRTC] = {hook_table_nvrtc, INTERNAL_ERROR},
    [HOOK_HIP] = {hook_table_hip, NO_DEVICE},
    [HOOK_HIPRTC] = {hook_table_hiprtc, INTERNAL_ERROR},
    [HOOK_OPENCL] = {hook_table_opencl, CL_PLATFORM_NOT_FOUND_KHR},
    [HOOK_ROCTX] = {hook_table_roctx, 0},
    [HOOK_PYTORCH] = {hook_table_pytorch, 0},
    [HOOK_NCCL] = {hook_table_nccl, SYSTEM_ERROR},
    [HOOK_LIBRARIES] = {hook_table_libraries, 0},
    [HIP5_SLOT] = {hook_table_hip5, NO_DEVICE},
};

extern const struct hook_probe __start_hook_probes[], __stop_hook_probes[];

/*
 * Nothing here takes a lock. A thread may come from a constructor, holding the loader's, and a
 * fork may come at any time. Whoever loses a race leaves an unused copy behind, or frees it.
 */
static struct call_table *_Atomic tables[COUNT_OF(table_sources)];
static struct hook_runtime *_Atomic runtimes;
struct hook_binding hook_bindings[HOOK_MAX_BINDINGS];
static _Atomic uint32_t binding_count;
static const struct hook_binding *_Atomic bindings_by_hash[2 * HOOK_MAX_BINDINGS];

static const struct call_table *table_in(uint32_t slot)
{
    struct call_table *table = tables[slot];
    if (table)
        return table;
    struct call_table *made = call_table_parse(bytes_of_text(table_sources[slot].text), NULL);
    if (atomic_compare_exchange_strong(&tables[slot], &table, made))
        return made;
    call_table_free(made);
    return table;
}

const struct call_table *api_table(enum hook_api api)
{
    return table_in(api);
}

int api_absent_status(enum hook_api api)
{
    return table_sources[api].absent_status;
}

/* chipStar runs on OpenCL, and some OpenCL drivers on CUDA, from threads of their own too. */
bool api_serves_runtime(enum hook_api api, const struct module *caller)
{
    bool is_hip = module_function(caller, "__hipRegisterFatBinary");
    bool is_opencl = module_function(caller, "clIcdGetPlatformIDsKHR");
    bool is_gpu_api = api <= HOOK_OPENCL;
    return is_gpu_api && ((is_hip && api != HOOK_HIP) || (is_opencl && api != HOOK_OPENCL));
}

static const struct hook_probe *find_probe(const char *name)
{
    for (const struct hook_probe *probe = __start_hook_probes; probe < __stop_hook_probes; probe++)
        if (strcmp(probe->name, name) == 0)
            return probe;
    return NULL;
}

static struct hook_runtime *find_runtime(struct hook_runtime *runtime, uintptr_t base,
                                         enum hook_api api)
{
    while (runtime && (runtime->base != base || runtime->api != api))
        runtime = runtime->next;
    return runtime;
}

static struct hook_runtime *create_runtime(const struct module *module, enum hook_api api)
{
    bool old_hip = api == HOOK_HIP && !module_function(module, "hipGetDevicePropertiesR0600");
    uint32_t slot = old_hip ? HIP5_SLOT : api;
    const struct call_table *table = table_in(slot);
    void *handle = module_dlopen(*module->path ? module->path : NULL, RTLD_LAZY | RTLD_NOLOAD);
    struct hook_runtime *runtime = table && handle ? malloc(sizeof *runtime) : NULL;
    if (runtime)
        *runtime = (struct hook_runtime){.api = api,
                                         .base = module->base,
                                         .handle = handle,
                                         .table = table,
                                         .table_slot = slot,
                                         .on_failure = find_probe(table->api)};
    return runtime;
}

struct hook_runtime *runtime_in(const struct module *module, enum hook_api api)
{
    if (!module->dynamic || module_is_ours(module))
        return NULL;
    struct hook_runtime *first = runtimes, *made = NULL, *found;
    while (!(found = find_runtime(first, module->base, api))) {
        if (!made && !(made = create_runtime(module, api)))
            return NULL;
        made->next = first;
        if (atomic_compare_exchange_strong(&runtimes, &first, made))
            return made;
    }
    free(made);
    return found;
}

struct hook_runtime *runtime_latest(enum hook_api api)
{
    struct hook_runtime *runtime = runtimes;
    while (runtime && runtime->api != api)
        runtime = runtime->next;
    return runtime;
}

/* Frameworks ask these many times for each launch, and a runtime answers from a variable. */
static uint32_t query_number(const struct call_function *function)
{
    static const char *const queries[] = {
        "cuCtxGetCurrent",     "cuCtxGetDevice", "cuCtxGetDevice_v2", "cuDevicePrimaryCtxGetState",
        "cuStreamIsCapturing", "hipGetDevice",   "hipGetLastError",   "hipStreamIsCapturing"};
    _Static_assert(COUNT_OF(queries) < HOOK_MAX_QUERIES, "too many queries");
    for (uint32_t i = 0; i < COUNT_OF(queries); i++)
        if (strcmp(function->base_name, queries[i]) == 0)
            return i + 1;
    return 0;
}

static const struct hook_binding *create_binding(struct hook_binding binding)
{
    uint32_t index = binding_count < HOOK_MAX_BINDINGS ? binding_count++ : HOOK_MAX_BINDINGS;
    if (index >= HOOK_MAX_BINDINGS)
        return NULL;
    binding.probe = find_probe(binding.function->base_name);
    binding.query = query_number(binding.function);
    binding.entry = entry_of_binding(index);
    hook_bindings[index] = binding;
    return &hook_bindings[index];
}

static const struct hook_binding *intern(struct hook_binding wanted)
{
    const struct hook_binding *made = NULL;
    for (uint64_t hash = map_mix((uintptr_t)wanted.real, (uintptr_t)wanted.function) >> 32;;
         hash++) {
        const struct hook_binding *_Atomic *slot =
            &bindings_by_hash[hash % COUNT_OF(bindings_by_hash)];
        const struct hook_binding *found = *slot;
        if (!found && !made && !(made = create_binding(wanted)))
            return NULL;
        if (!found && atomic_compare_exchange_strong(slot, &found, made))
            return made;
        if (found->real == wanted.real && found->function == wanted.function &&
            found->runtime == wanted.runtime && found->shape == wanted.shape)
            return found;
    }
}

const struct hook_binding *binding_get(struct hook_runtime *runtime,
                                       const struct call_function *function, void *real)
{
    if (function && real && runtime->api == HOOK_LIBRARIES)
        return binding_get_unknown(runtime, function, real);
    const struct shape *shape = function && real ? shape_of(function) : NULL;
    if (!shape)
        return NULL;
    return intern((struct hook_binding){real, runtime, function, .shape = shape});
}

const struct hook_binding *binding_get_unknown(struct hook_runtime *runtime,
                                               const struct call_function *known, void *real)
{
    return intern((struct hook_binding){real, runtime, known, .shape = NULL});
}

void *hook_find(void *runtime, const char *name)
{
    int saved_errno = errno;
    void *found = module_dlsym(((struct hook_runtime *)runtime)->handle, name);
    if (!found)
        dlerror();
    errno = saved_errno;
    return entry_is_stub(found) ? NULL : found;
}

void *hook_find_cached(struct hook_runtime *runtime, const char *name, hook_cache *cache)
{
    const struct hook_binding *binding = atomic_load_explicit(cache, memory_order_acquire);
    if (binding && binding->runtime == runtime)
        return binding->real;
    void *real = hook_find(runtime, name);
    *cache = binding_get(runtime, call_table_find(runtime->table, name), real);
    return real;
}

void *_Atomic *hook_runtime_state(struct hook_runtime *runtime)
{
    return &runtime->state;
}

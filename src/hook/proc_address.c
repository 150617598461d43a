/* The runtimes' own look-up functions. What they hand out is wrapped, and nothing else changes. */
#include <dlfcn.h>

#include "device/vendor/cuda.h"
#include "device/vendor/hip.h"
#include "device/vendor/opencl.h"
#include "hook/entry.h"
#include "hook/journal.h"

/* A runtime that takes the address of its own export gets ours. */
static void *without_stub(struct hook_runtime *runtime, void *address)
{
    const struct entry_export *export = entry_export_at(address);
    return export ? hook_find(runtime, export->name) : address;
}

static void *wrap(struct hook_runtime *runtime, const struct call_function *function, void *real,
                  const char *name, int version)
{
    const struct hook_binding *binding = binding_get(runtime, function, real);
    if (!binding)
        journal_untraced(name, (uint32_t)version);
    return binding ? binding->entry : real;
}

/* Whether the symbol is `name` with any of the suffixes _vN, _ptsz and _ptds. */
static bool is_variant_of(const struct call_function *function, const char *name, size_t length)
{
    const char *rest = function->base_name + length;
    return strncmp(function->base_name, name, length) == 0 &&
           (!*rest || strncmp(rest, "_v", 2) == 0);
}

/* The newest that the version allows. Where a function has per-thread forms, only those count. */
static const struct call_function *choose_variant(const struct call_table *table, const char *name,
                                                  int version, bool per_thread)
{
    const struct call_function *newest[2] = {NULL, NULL};
    size_t length = strlen(name);
    for (uint32_t i = 0; i < table->function_count; i++) {
        const struct call_function *function = &table->functions[i];
        const struct call_function **best = &newest[function->per_thread];
        if ((int)function->version <= version && is_variant_of(function, name, length) &&
            (!*best || function->version > (*best)->version))
            *best = function;
    }
    return per_thread && newest[true] ? newest[true] : newest[false];
}

/* After the table's release, a name may have come to mean a function that the table lacks. */
static bool is_as_in_table(struct hook_runtime *runtime, const char *name, cuuint64_t flags,
                           void *real)
{
    cuGetProcAddress_fn *look_up = HOOK_REAL(runtime, cuGetProcAddress);
    cuGetProcAddress_v2_fn *look_up_v2 = HOOK_REAL(runtime, cuGetProcAddress_v2);
    void *known = NULL;
    if (look_up_v2)
        look_up_v2(name, &known, CUDA_VERSION, flags, NULL);
    else if (look_up)
        look_up(name, &known, CUDA_VERSION, flags);
    return without_stub(runtime, known) == real;
}

static void *wrap_cuda(struct hook_runtime *runtime, const char *name, int version,
                       cuuint64_t flags, void *real)
{
    bool per_thread = flags & CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
    const struct call_function *function =
        choose_variant(runtime->table, name, version, per_thread);
    if (!function || version <= CUDA_VERSION || is_as_in_table(runtime, name, flags, real))
        return wrap(runtime, function, real, name, version);
    journal_untraced(name, (uint32_t)version);
    const struct hook_binding *binding = binding_get_unknown(runtime, function, real);
    return binding && binding->probe ? binding->entry : real;
}

HOOK_PROBE(cuGetProcAddress)
{
    if (hook_forward(call) == CUDA_SUCCESS && args->pfn && *args->pfn)
        *args->pfn = wrap_cuda(call->runtime, args->symbol, args->cudaVersion, args->flags,
                               without_stub(call->runtime, *args->pfn));
}

HOOK_SAME_PROBE(cuGetProcAddress_v2, cuGetProcAddress);

/* HIP hands out its exports, so the address tells which version of a function it chose. */
static void wrap_hip(struct hook_call *call, const char *wanted, int version, void **function)
{
    if (hook_forward(call) != hipSuccess || !function || !*function)
        return;
    const struct call_table *table = call->runtime->table;
    void *real = without_stub(call->runtime, *function);
    Dl_info symbol;
    bool is_export = dladdr(real, &symbol) && symbol.dli_saddr == real &&
                     strncmp(symbol.dli_sname, wanted, strlen(wanted)) == 0;
    const char *name = is_export ? symbol.dli_sname : wanted;
    *function = wrap(call->runtime, call_table_find(table, name), real, name, version);
}

HOOK_PROBE(hipGetProcAddress)
{
    wrap_hip(call, args->symbol, args->hipVersion, args->pfn);
}

HOOK_PROBE(hipGetDriverEntryPoint)
{
    wrap_hip(call, args->symbol, 0, args->funcPtr);
}

static void wrap_extension(struct hook_call *call, const char *name)
{
    struct hook_runtime *runtime = call->runtime;
    hook_forward(call);
    if (call->result)
        hook_answer_pointer(call, wrap(runtime, call_table_find(runtime->table, name),
                                       without_stub(runtime, call->result), name, 0));
}

HOOK_PROBE(clGetExtensionFunctionAddress)
{
    wrap_extension(call, args->func_name);
}

HOOK_PROBE(clGetExtensionFunctionAddressForPlatform)
{
    wrap_extension(call, args->func_name);
}

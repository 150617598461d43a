/* Calls to functions that the program was linked to. Which copy they mean depends on the caller. */
#include <errno.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "hook/dispatch.h"
#include "hook/entry.h"
#include "hook/substitute.h"

#define GENERATED_CODE_SPAN (64 * KIB)

struct export_route {
    struct span callers;
    void *real;
    const struct hook_binding *binding; /* null where the call is a runtime's own */
    const struct export_route *next;
};

static struct export_route find_route(const struct entry_export *export, const void *address)
{
    struct module caller = module_at(address), provider;
    struct export_route route = {.callers = caller.addresses};
    if (!caller.dynamic) {
        route.callers.begin = round_down((uintptr_t)address, GENERATED_CODE_SPAN);
        route.callers.end = route.callers.begin + GENERATED_CODE_SPAN;
    }
    if (!substitute_provider(export->api, export->name, &provider))
        provider = module_providing(&caller, export->name);
    struct hook_runtime *runtime = runtime_in(&provider, export->api);
    route.real =
        runtime ? hook_find(runtime, export->name) : module_function(&provider, export->name);
    if (!runtime)
        return route;
    /* The framework's own calls are the very ones that its hooks are there for. */
    bool is_own = caller.dynamic == provider.dynamic && export->api <= HOOK_OPENCL;
    if (!is_own && (module_is_ours(&caller) || !api_serves_runtime(export->api, &caller)))
        route.binding =
            binding_get(runtime, call_table_find(runtime->table, export->name), route.real);
    return route;
}

static void remember(export_routes *routes, struct export_route route)
{
    struct export_route *kept = malloc(sizeof *kept);
    if (!kept)
        return;
    *kept = route;
    kept->next = *routes;
    while (!atomic_compare_exchange_weak(routes, &kept->next, kept))
        ;
}

static void *follow(const struct export_route *route, struct entry_call call)
{
    return route->binding ? entry_follow(route->binding, call) : route->real;
}

/* A weak reference has found our name though no runtime is there, or a substitute lacks it. */
static void *answer_absent(const struct entry_export *export, struct entry_call call)
{
    const struct call_table *table = api_table(export->api);
    const struct call_function *function = table ? call_table_find(table, export->name) : NULL;
    bool has_status = function && function->returns_status;
    return entry_return(call, has_status ? (uint32_t)api_absent_status(export->api) : 0);
}

/* A runtime that ends one function by jumping to another leaves us as the caller. */
static void *find_in_current_runtime(const struct entry_export *export, const void *address)
{
    struct hook_runtime *runtime = dispatch_current_runtime();
    if (!runtime)
        return NULL;
    struct module caller = module_at(address);
    return module_is_ours(&caller) ? hook_find(runtime, export->name) : NULL;
}

__attribute__((noinline)) static void *
enter_first_time(const struct entry_export *export, export_routes *routes, struct entry_call call)
{
    int saved_errno = errno;
    void *target = find_in_current_runtime(export, call.caller);
    if (!target) {
        struct export_route route = find_route(export, call.caller);
        if (route.real)
            remember(routes, route);
        target = route.real ? follow(&route, call) : answer_absent(export, call);
    }
    errno = saved_errno;
    return target;
}

void *export_enter(const struct entry_export *export, export_routes *routes, struct entry_call call)
{
    uintptr_t caller = (uintptr_t)call.caller;
    const struct export_route *route = atomic_load_explicit(routes, memory_order_acquire);
    for (; route; route = route->next)
        if (caller >= route->callers.begin && caller < route->callers.end)
            return follow(route, call);
    return enter_first_time(export, routes, call);
}

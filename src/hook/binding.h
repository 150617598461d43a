/* A binding joins a row of an API table to the real function in one copy of a runtime. */
#pragma once

#include "hook/hook.h"
#include "hook/modules.h"
#include "hook/shapes.h"

#define HOOK_MAX_BINDINGS 8192
#define HOOK_MAX_QUERIES 16

enum hook_api {
    HOOK_CUDA,
    HOOK_NVRTC,
    HOOK_HIP,
    HOOK_HIPRTC,
    HOOK_OPENCL,
    HOOK_ROCTX,
    HOOK_PYTORCH,
    HOOK_NCCL,
    HOOK_LIBRARIES, /* only glanced at on the way in */
    HOOK_APIS
};

struct hook_runtime {
    enum hook_api api;
    uintptr_t base;
    void *handle;
    const struct call_table *table;
    uint32_t table_slot; /* below CALL_MAX_TABLES, and the same for copies that share the table */
    const struct hook_probe *on_failure;
    void *_Atomic state;
    struct hook_runtime *next;
};

struct hook_binding {
    void *real;
    struct hook_runtime *runtime;
    const struct call_function *function;
    const struct hook_probe *probe;
    const struct shape *shape; /* null for an unknown variant of `function` */
    uint32_t query;            /* its place among the trivial queries, from 1; or 0 */
    void *entry;               /* what the program is given in place of `real` */
};

extern struct hook_binding hook_bindings[HOOK_MAX_BINDINGS];

/* Each gives null if it cannot be done; the program then gets the real function. */

struct hook_runtime *runtime_in(const struct module *module, enum hook_api api);
/* The copy that the program came to last. */
struct hook_runtime *runtime_latest(enum hook_api api);
const struct hook_binding *binding_get(struct hook_runtime *runtime,
                                       const struct call_function *function, void *real);
/* For a function that does the same job as `known`, with parameters that we cannot know. */
const struct hook_binding *binding_get_unknown(struct hook_runtime *runtime,
                                               const struct call_function *known, void *real);

/* The error that says that there is no runtime or device. */
int api_absent_status(enum hook_api api);
const struct call_table *api_table(enum hook_api api);
/* Whether a library that is itself a runtime makes such calls on its own behalf. */
bool api_serves_runtime(enum hook_api api, const struct module *caller);

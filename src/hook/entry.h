/*
 * Every way into this library is a numbered stub. A stub saves the argument registers, asks
 * hook_enter where to go, restores them and jumps. So a call that is passed on keeps its caller,
 * which dlsym and dlopen depend on, whatever its signature and however we were compiled.
 */
#pragma once

#include "hook/binding.h"

/* The caller's first integer arguments, which hook_enter may change. */
struct entry_call {
    uintptr_t *registers;
    const void *caller;
};

struct entry_export {
    const char *name;
    enum hook_api api;
};

/* Null unless the library exports that name for an API. */
const struct entry_export *entry_export_named(const char *name);
const struct entry_export *entry_export_at(const void *address);
/* The stub that leads to binding number `index`. */
void *entry_of_binding(uint32_t index);
bool entry_is_stub(const void *address);
/* Where to go so that the caller just gets this value. */
void *entry_return(struct entry_call call, uintptr_t value);

/* Argument `index` of a function that takes only integers and pointers. */
uintptr_t entry_word(struct entry_call call, uint32_t index);
/* Where a call goes that has this binding. */
void *entry_follow(const struct hook_binding *binding, struct entry_call call);

/* Where a call to an export goes (exports.c). `routes` is its own, and null at first. */
typedef const struct export_route *_Atomic export_routes;
void *export_enter(const struct entry_export *export, export_routes *routes,
                   struct entry_call call);

/* Where dlsym goes, or dlvsym with its version; null passes the call on (lookup.c). */
bool lookup_may_be_ours(const char *name);
void *lookup_enter(struct entry_call call, const char *version);

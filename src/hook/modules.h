/* The executable and libraries of this process, read without asking dlsym. */
#pragma once

#include <link.h>

#include "base/numbers.h"

/* For code that runs while a sanitizer's runtime is still looking up its own functions. */
#define BEFORE_SANITIZERS __attribute__((no_sanitize("address", "thread", "undefined")))

struct module {
    uintptr_t base;
    const ElfW(Dyn) * dynamic; /* null: no module */
    const char *path;          /* "" for the executable */
    struct span addresses;
    const ElfW(Phdr) * segments;
    size_t segment_count;
};

BEFORE_SANITIZERS static inline int compare_names(const char *a, const char *b)
{
    for (; *a && *a == *b; a++)
        b++;
    return (unsigned char)*a - (unsigned char)*b;
}

/* The definition that ours hides, or null. It takes no lock, so it is safe after a fork. */
void *module_next_function(const char *name);
/* dlsym and dlopen as they are without this library. */
void *module_dlsym(void *handle, const char *name);
void *module_dlvsym(void *handle, const char *name, const char *version);
void *module_dlopen(const char *path, int flags);

struct module module_at(const void *address);
/* It grows whenever a library is loaded. */
uint64_t module_load_count(void);
/* The first module that passes the test, which runs under the loader's lock. */
struct module module_find(bool (*test)(const struct module *module));
bool module_is_ours(const struct module *module);
/* What the module itself defines, or null. */
void *module_function(const struct module *module, const char *name);
/* The library that a call from `caller` would reach if ours did not define the name. */
struct module module_providing(const struct module *caller, const char *name);

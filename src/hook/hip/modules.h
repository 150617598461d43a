/* Code: the fat binaries that constructors register, and the modules that the program loads. */
#pragma once

#include "hook/hip/context.h"

/* At a real GPU call: stores the small binaries registered so far. Large ones wait for a use. */
void hip_modules_store_registered(void);
/* Their next use loads them anew, with their variables as they then are. */
void hip_modules_unload_registered(void);

/* The kernel behind a host function or a hipFunction_t, with its module's variables added. */
struct capture_kernel *hip_kernel_of(struct hip_context *context, const void *handle);
/* An address inside the variable behind a host symbol, or null. Its module counts as used. */
void *hip_symbol_address(struct hip_context *context, const void *symbol, size_t offset);

/* Code that the program loads itself, as a hipModule_t or a hipLibrary_t. */
void hip_module_add(struct hook_call *call, const void *handle, bool is_library, struct bytes image,
                    const char *origin);
void hip_module_refused(struct hook_call *call, struct bytes image, const char *origin);
void hip_module_remove(const void *handle);
/* Follows its variables on this device. Accepts a null context. */
void hip_module_use(struct hip_context *context, const void *handle);
void hip_module_add_kernel(const void *module, const void *handle, const char *symbol);
void hip_kernel_add_alias(const void *handle, const void *alias);

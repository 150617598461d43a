/* Kernels. A CUkernel and its CUfunction in each context are one record. */
#pragma once

#include "hook/common/launch.h"
#include "hook/cuda/modules.h"

struct function_binding;

struct function_handle {
    void *handle;
    const struct cuda_context *context; /* null for a CUkernel */
};

struct cuda_function {
    struct cuda_module *module;
    CUkernel kernel; /* null until the program asks for one */
    struct kernel_attributes attributes;
    _Atomic bool has_fixed_cluster; /* a size of cluster that every launch must have */
    struct function_binding *_Atomic bindings;
    ARRAY(struct function_handle) handles;
    struct staged_launch *staged; /* one block of memory, for cuLaunchGrid */
    char symbol[];
};

/* Takes either kind of handle. Null if it is bad. */
struct cuda_function *cuda_function_of(const struct hook_call *call, void *handle);
/* Describes the kernel and adds its module's variables, the first time. */
struct capture_kernel *cuda_function_in(struct cuda_function *function, void *handle,
                                        const struct cuda_context *context);

/* These need the tables locked. */
void cuda_functions_remove(struct cuda_module *module);
void cuda_functions_forget(struct cuda_module *module, const struct cuda_context *context);

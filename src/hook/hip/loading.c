/* Modules and libraries that the program loads itself, and the handles of their kernels. */
#include "base/file.h"
#include "code/image.h"
#include "hook/hip/modules.h"

static void note_load(struct hook_call *call, void *const *handle, bool is_library,
                      struct bytes image, const char *origin)
{
    if (call->status == hipSuccess)
        hip_module_add(call, *handle, is_library, image, origin);
    else
        hip_module_refused(call, image, origin);
}

static void load_data(struct hook_call *call, void *const *handle, bool is_library,
                      const void *address)
{
    hook_forward(call);
    struct code_image image = code_image_at(address);
    note_load(call, handle, is_library, image.bytes, call->name);
    code_image_free(&image);
}

static void load_file(struct hook_call *call, void *const *handle, bool is_library,
                      const char *path)
{
    hook_forward(call);
    struct bytes image;
    if (!path || !file_map(path, &image, NULL))
        return;
    struct buffer origin = {0};
    buffer_printf(&origin, "%s %s", call->name, path);
    note_load(call, handle, is_library, image, (const char *)origin.data);
    buffer_free(&origin);
    file_unmap(image);
}

HOOK_PROBE(hipModuleLoadData)
{
    load_data(call, (void **)args->module, false, args->image);
}
HOOK_SAME_PROBE(hipModuleLoadDataEx, hipModuleLoadData);
HOOK_SAME_PROBE(hipModuleLoadFatBinary, hipModuleLoadData);

HOOK_PROBE(hipModuleLoad)
{
    load_file(call, (void **)args->module, false, args->fname);
}

HOOK_PROBE(hipLibraryLoadData)
{
    load_data(call, (void **)args->library, true, args->code);
}

HOOK_PROBE(hipLibraryLoadFromFile)
{
    load_file(call, (void **)args->library, true, args->fileName);
}

HOOK_PROBE(hipModuleUnload)
{
    hip_module_remove(args->module);
    hook_forward(call);
}
HOOK_SAME_PROBE(hipLibraryUnload, hipModuleUnload);

HOOK_PROBE(hipModuleGetFunction)
{
    if (hook_forward(call) == hipSuccess)
        hip_module_add_kernel(args->module, *args->function, args->kname);
}
HOOK_SAME_PROBE(hipLibraryGetKernel, hipModuleGetFunction);

HOOK_PROBE(hipLibraryEnumerateKernels)
{
    const struct hip_runtime *runtime = hip_runtime_of(call);
    if (hook_forward(call) != hipSuccess || !runtime)
        return;
    HIP_VISIT(runtime, HIP_CURRENT_DEVICE);
    unsigned count = 0;
    HIP_TRY(runtime, NULL, hipLibraryGetKernelCount, &count, args->library);
    for (unsigned i = 0; i < MIN(count, args->numKernels); i++) {
        const char *symbol;
        if (HIP_TRY(runtime, NULL, hipKernelGetName, &symbol, args->kernels[i]))
            hip_module_add_kernel(args->library, args->kernels[i], symbol);
    }
}

HOOK_PROBE(hipGetFuncBySymbol)
{
    if (hook_forward(call) == hipSuccess)
        hip_kernel_add_alias(args->symbolPtr, *args->functionPtr);
}
HOOK_SAME_PROBE(hipKernelGetFunction, hipGetFuncBySymbol);

HOOK_PROBE(hipModuleGetGlobal)
{
    struct hip_context *context = hip_context_of(call, HIP_CURRENT_DEVICE);
    if (hook_forward(call) == hipSuccess)
        hip_module_use(context, args->hmod);
}
HOOK_SAME_PROBE(hipLibraryGetGlobal, hipModuleGetGlobal);
HOOK_SAME_PROBE(hipLibraryGetManaged, hipModuleGetGlobal);

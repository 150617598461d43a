/* Arrays, and texture and surface objects. */
#include "hook/common/arrays.h"
#include "hook/cuda/contexts.h"

static void create(struct hook_call *call, const CUarray *array, CUDA_ARRAY3D_DESCRIPTOR given)
{
    arrays_add(cuda_capture_of(cuda_current_context(call)), *array,
               (struct array_shape){{given.Width, given.Height, given.Depth},
                                    given.Format,
                                    given.NumChannels,
                                    given.Flags});
}

HOOK_PROBE(cuArray3DCreate_v2)
{
    if (!hook_forward(call))
        create(call, args->pHandle, *args->pAllocateArray);
}

HOOK_PROBE(cuArrayCreate_v2)
{
    const CUDA_ARRAY_DESCRIPTOR *given = args->pAllocateArray;
    if (!hook_forward(call))
        create(call, args->pHandle,
               (CUDA_ARRAY3D_DESCRIPTOR){given->Width, given->Height, .Format = given->Format,
                                         .NumChannels = given->NumChannels});
}

HOOK_PROBE(cuArrayDestroy)
{
    struct array *array = arrays_free_begin(args->hArray);
    arrays_free_end(array, !hook_forward(call));
}

HOOK_PROBE(cuTexObjectCreate)
{
    if (!hook_forward(call))
        arrays_add_texture(cuda_capture_of(cuda_current_context(call)), *args->pTexObject,
                           args->pResViewDesc ? (struct array_resource){0}
                                              : arrays_resource_of(args->pResDesc),
                           args->pTexDesc, call->name);
}

HOOK_PROBE(cuSurfObjectCreate)
{
    if (!hook_forward(call))
        arrays_add_texture(cuda_capture_of(cuda_current_context(call)), *args->pSurfObject,
                           arrays_resource_of(args->pResDesc), NULL, call->name);
}

HOOK_PROBE(cuTexObjectDestroy)
{
    capture_texture_remove(cuda_capture_of(cuda_known_context(call, NULL)), args->texObject);
    hook_forward(call);
}
HOOK_SAME_PROBE(cuSurfObjectDestroy, cuTexObjectDestroy);

/* Arrays, textures and surfaces. Textures and surfaces share handles, which count from 1. */
#include "doubles/arrays.h"
#include "cuda/double/double.h"

SIMPLE(cuArray3DCreate_v2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *shape),
       double_array_create(current_context(),
                           (struct double_array_shape){{shape->Width, shape->Height, shape->Depth},
                                                       shape->Format,
                                                       shape->NumChannels,
                                                       shape->Flags},
                           (struct double_array **)array))
SIMPLE(cuArrayCreate_v2, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR *shape),
       cuArray3DCreate_v2(array, &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0,
                                                            shape->Format, shape->NumChannels, 0}))
SIMPLE(cuArrayDestroy, (CUarray array), double_array_destroy((struct double_array *)array))
SIMPLE(cuTexObjectCreate,
       (CUtexObject * texture, const CUDA_RESOURCE_DESC *resource,
        const CUDA_TEXTURE_DESC *sampling, UNUSED const CUDA_RESOURCE_VIEW_DESC *view),
       double_texture_create(resource, sampling, (uint64_t *)texture))
SIMPLE(cuSurfObjectCreate, (CUsurfObject * surface, const CUDA_RESOURCE_DESC *resource),
       double_texture_create(resource, NULL, (uint64_t *)surface))
SIMPLE(cuTexObjectDestroy, (CUtexObject texture), double_texture_destroy(texture))
SIMPLE(cuSurfObjectDestroy, (CUsurfObject surface), double_texture_destroy(surface))

#define LOCATE(side, place)                                                                        \
    (copy->side##MemoryType == CU_MEMORYTYPE_ARRAY                                                 \
         ? double_array_locate(copy->side##Array,                                                  \
                               (size_t[]){copy->side##XInBytes, copy->side##Y, copy->side##Z},     \
                               work, place)                                                        \
         : DOUBLE_OK)

int locate_arrays(const CUDA_MEMCPY3D *copy, struct double_work *work)
{
    return LOCATE(dst, &work->to) ?: LOCATE(src, &work->from);
}

#define IN_ARRAY(side)                                                                             \
    .side##MemoryType = CU_MEMORYTYPE_ARRAY, .side##Array = array, .side##XInBytes = offset
#define AT(side) .side##MemoryType = CU_MEMORYTYPE_UNIFIED, .side##Device = (uintptr_t)memory
#define COPY_LINE(to, from) cuMemcpy3D_v2(&(CUDA_MEMCPY3D){to, from, .WidthInBytes = size, 1, 1})

EXPORT cuMemcpy3D_v2_fn cuMemcpy3D_v2;

SIMPLE(cuMemcpyHtoA_v2, (CUarray array, size_t offset, const void *memory, size_t size),
       COPY_LINE(IN_ARRAY(dst), AT(src)))
SIMPLE(cuMemcpyDtoA_v2, (CUarray array, size_t offset, CUdeviceptr memory, size_t size),
       COPY_LINE(IN_ARRAY(dst), AT(src)))
SIMPLE(cuMemcpyAtoH_v2, (void *memory, CUarray array, size_t offset, size_t size),
       COPY_LINE(AT(dst), IN_ARRAY(src)))
SIMPLE(cuMemcpyAtoD_v2, (CUdeviceptr memory, CUarray array, size_t offset, size_t size),
       COPY_LINE(AT(dst), IN_ARRAY(src)))

/* Arrays, and texture and surface objects. */
#include "hook/common/arrays.h"
#include "hook/hip/context.h"

/* Null where they are not followed, so that whatever uses them is a gap. */
static struct capture_device *device_with_images(struct hook_call *call)
{
    struct hip_context *context = hip_context_of(call, HIP_CURRENT_DEVICE);
    return context && hip_runtime_has_images(context->runtime) ? hip_context_device(context) : NULL;
}

/* The format is 0 for channels that no array can have. */
static struct array_shape shape_of(hipExtent size, hipChannelFormatDesc bits, unsigned flags)
{
    static const hipArray_Format formats[][3] = {
        [hipChannelFormatKindSigned] = {HIP_AD_FORMAT_SIGNED_INT8, HIP_AD_FORMAT_SIGNED_INT16,
                                        HIP_AD_FORMAT_SIGNED_INT32},
        [hipChannelFormatKindUnsigned] = {HIP_AD_FORMAT_UNSIGNED_INT8, HIP_AD_FORMAT_UNSIGNED_INT16,
                                          HIP_AD_FORMAT_UNSIGNED_INT32},
        [hipChannelFormatKindFloat] = {0, HIP_AD_FORMAT_HALF, HIP_AD_FORMAT_FLOAT},
    };
    uint32_t channels = !!bits.x + !!bits.y + !!bits.z + !!bits.w;
    bool known = (unsigned)bits.f < COUNT_OF(formats) &&
                 (bits.x == 8 || bits.x == 16 || bits.x == 32) &&
                 channels == 1u + (bits.y == bits.x) + (bits.z == bits.x) + (bits.w == bits.x);
    return (struct array_shape){{size.width, size.height, size.depth},
                                known ? formats[bits.f][bits.x / 16] : 0,
                                channels,
                                flags};
}

/* ROCm's copies disagree on whether the layers of a line are rows or slices, and it has no cubes.
 */
static void create(struct hook_call *call, hipArray_t array, struct array_shape shape)
{
    bool followed = !(shape.flags & hipArrayCubemap) && (shape.size[1] || !shape.size[2]);
    arrays_add(followed ? device_with_images(call) : NULL, array, shape);
}

HOOK_PROBE(hipMallocArray)
{
    if (hook_forward(call) == hipSuccess)
        create(call, *args->array,
               shape_of((hipExtent){args->width, args->height, 0}, *args->desc, args->flags));
}

HOOK_PROBE(hipMalloc3DArray)
{
    if (hook_forward(call) == hipSuccess)
        create(call, *args->array, shape_of(args->extent, *args->desc, args->flags));
}

HOOK_PROBE(hipArrayCreate)
{
    const HIP_ARRAY_DESCRIPTOR *given = args->pAllocateArray;
    if (hook_forward(call) == hipSuccess)
        create(call, *args->pHandle,
               (struct array_shape){
                   {given->Width, given->Height}, given->Format, .channels = given->NumChannels});
}

HOOK_PROBE(hipArray3DCreate)
{
    const HIP_ARRAY3D_DESCRIPTOR *given = args->pAllocateArray;
    if (hook_forward(call) == hipSuccess)
        create(call, *args->array,
               (struct array_shape){{given->Width, given->Height, given->Depth},
                                    given->Format,
                                    given->NumChannels,
                                    given->Flags});
}

/* The runtime waits for the device first, as in any free. */
HOOK_PROBE(hipFreeArray)
{
    struct array *array = arrays_free_begin(args->array);
    bool is_known = array, freed = hook_forward(call) == hipSuccess;
    arrays_free_end(array, freed);
    if (is_known && freed)
        waits_device_finished(device_with_images(call));
}
HOOK_SAME_PROBE(hipArrayDestroy, hipFreeArray);

static struct array_resource resource_of(const hipResourceDesc *given)
{
    typeof(given->res.linear) line = given->res.linear;
    typeof(given->res.pitch2D) rows = given->res.pitch2D;
    struct array_shape element = shape_of((hipExtent){0}, line.desc, 0);
    switch (given->resType) {
    case hipResourceTypeArray:
        return (struct array_resource){.array = given->res.array.array};
    case hipResourceTypeLinear:
        return arrays_line((uintptr_t)line.devPtr, line.sizeInBytes, element.format,
                           element.channels);
    case hipResourceTypePitch2D:
        return (struct array_resource){
            NULL, (uintptr_t)rows.devPtr, rows.pitchInBytes,
            shape_of((hipExtent){rows.width, rows.height, 0}, rows.desc, 0)};
    default:
        return (struct array_resource){0};
    }
}

/* The tape holds the driver's form, whichever call made the texture. */
static HIP_TEXTURE_DESC sampling_of(const hipTextureDesc *given)
{
    HIP_TEXTURE_DESC sampling = {
        .filterMode = (HIPfilter_mode)given->filterMode,
        .flags = (given->readMode == hipReadModeElementType ? HIP_TRSF_READ_AS_INTEGER : 0) |
                 (given->normalizedCoords ? HIP_TRSF_NORMALIZED_COORDINATES : 0) |
                 (given->sRGB == 1 ? HIP_TRSF_SRGB : 0),
        .maxAnisotropy = given->maxAnisotropy,
        .mipmapFilterMode = (HIPfilter_mode)given->mipmapFilterMode,
        .mipmapLevelBias = given->mipmapLevelBias,
        .minMipmapLevelClamp = given->minMipmapLevelClamp,
        .maxMipmapLevelClamp = given->maxMipmapLevelClamp,
    };
    memcpy(sampling.addressMode, given->addressMode, sizeof sampling.addressMode);
    memcpy(sampling.borderColor, given->borderColor, sizeof sampling.borderColor);
    return sampling;
}

HOOK_PROBE(hipCreateTextureObject)
{
    if (hook_forward(call) != hipSuccess)
        return;
    HIP_TEXTURE_DESC sampling = sampling_of(args->pTexDesc);
    arrays_add_texture(device_with_images(call), (uintptr_t)*args->pTexObject,
                       args->pResViewDesc ? (struct array_resource){0}
                                          : resource_of(args->pResDesc),
                       &sampling, call->name);
}

HOOK_PROBE(hipTexObjectCreate)
{
    if (hook_forward(call) == hipSuccess)
        arrays_add_texture(device_with_images(call), (uintptr_t)*args->pTexObject,
                           args->pResViewDesc ? (struct array_resource){0}
                                              : arrays_resource_of(args->pResDesc),
                           args->pTexDesc, call->name);
}

HOOK_PROBE(hipCreateSurfaceObject)
{
    if (hook_forward(call) == hipSuccess)
        arrays_add_texture(device_with_images(call), (uintptr_t)*args->pSurfObject,
                           resource_of(args->pResDesc), NULL, call->name);
}

HOOK_PROBE(hipDestroyTextureObject)
{
    capture_texture_remove(device_with_images(call), (uintptr_t)args->textureObject);
    hook_forward(call);
}
HOOK_SAME_PROBE(hipTexObjectDestroy, hipDestroyTextureObject);
HOOK_SAME_PROBE(hipDestroySurfaceObject, hipDestroyTextureObject);

/* A kernel reads through a reference with nothing in its parameters to show it. */
HOOK_PROBE(hipTexRefSetArray)
{
    if (hook_forward(call) == hipSuccess)
        capture_gap(NULL, "%s: a texture reference is not followed", call->name);
}
HOOK_SAME_PROBE(hipTexRefSetMipmappedArray, hipTexRefSetArray);
HOOK_SAME_PROBE(hipTexRefSetAddress, hipTexRefSetArray);
HOOK_SAME_PROBE(hipTexRefSetAddress2D, hipTexRefSetArray);
HOOK_SAME_PROBE(hipBindTexture, hipTexRefSetArray);
HOOK_SAME_PROBE(hipBindTexture2D, hipTexRefSetArray);
HOOK_SAME_PROBE(hipBindTextureToArray, hipTexRefSetArray);
HOOK_SAME_PROBE(hipBindTextureToMipmappedArray, hipTexRefSetArray);

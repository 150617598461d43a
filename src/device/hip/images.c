/* An image is a hipArray_t. */
#include "device/hip/device.h"
#include "device/texture.h"

_Static_assert(sizeof(HIP_RESOURCE_DESC) == sizeof(CUDA_RESOURCE_DESC) &&
                   sizeof(HIP_TEXTURE_DESC) == sizeof(CUDA_TEXTURE_DESC),
               "HIP describes textures as CUDA does");

static bool copy(struct device *base, void *queue, const struct device_image_copy *rows,
                 struct error *error)
{
    HIP_ENTER(base);
    const struct device_image *image = rows->image;
    const hipPos origin = {0, rows->first_row, rows->first_slice};
    const hipPitchedPtr memory = {hip_pointer(rows->memory), image->extent.width,
                                  image->extent.width, rows->rows};
    hipMemcpy3DParms box =
        rows->into_image
            ? (hipMemcpy3DParms){.srcPtr = memory, .dstArray = image->handle, .dstPos = origin}
            : (hipMemcpy3DParms){.srcArray = image->handle, .srcPos = origin, .dstPtr = memory};
    box.extent = (hipExtent){image->extent.width / image->element_size, rows->rows, rows->slices};
    box.kind = hipMemcpyDeviceToDevice;
    return HIP_TRY(runtime, error, hipMemcpy3DAsync, &box, queue);
}

static bool create(struct device *base, const struct tape_image *image, struct device_memory under,
                   void **handle, struct error *error)
{
    (void)under;
    HIP_ENTER(base);
    *handle = NULL;
    if (!hip_runtime_has_images(runtime))
        return error_set(error, "arrays and textures need ROCm 6 or later");
    const HIP_ARRAY3D_DESCRIPTOR shape = {image->size[0], image->size[1],  image->size[2],
                                          image->format,  image->channels, image->form};
    return image->flags & TAPE_IMAGE_LINEAR ||
           HIP_TRY(runtime, error, hipArray3DCreate, (hipArray_t *)handle, &shape);
}

static void destroy(struct device *base, void *handle)
{
    HIP_ENTER(base);
    HIP_TRY(runtime, NULL, hipArrayDestroy, handle);
}

static bool create_texture(struct device *base, const struct tape_image *image,
                           struct device_memory under, void *handle, uint64_t *word,
                           struct error *error)
{
    HIP_ENTER(base);
    *word = 0;
    if (image->flags & TAPE_IMAGE_WRITABLE)
        return HIP_TRY(runtime, error, hipCreateSurfaceObject, (hipSurfaceObject_t *)word,
                       &(hipResourceDesc){hipResourceTypeArray, .res.array.array = handle});
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    texture_describe(image, under, handle, &resource, &sampling);
    return HIP_TRY(runtime, error, hipTexObjectCreate, (hipTextureObject_t *)word,
                   (const void *)&resource, (const void *)&sampling, NULL);
}

static void destroy_texture(struct device *base, const struct tape_image *image, uint64_t word)
{
    HIP_ENTER(base);
    void *object = (void *)(uintptr_t)word;
    if (image->flags & TAPE_IMAGE_WRITABLE)
        HIP_TRY(runtime, NULL, hipDestroySurfaceObject, object);
    else
        HIP_TRY(runtime, NULL, hipTexObjectDestroy, object);
}

const struct device_image_api hip_image_api = {copy, create, destroy, create_texture,
                                               destroy_texture};

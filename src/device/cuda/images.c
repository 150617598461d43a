/* An image is a CUarray. */
#include "device/cuda/device.h"
#include "device/cuda/queue.h"
#include "device/texture.h"

#define IN_ARRAY(side)                                                                             \
    .side##MemoryType = CU_MEMORYTYPE_ARRAY, .side##Array = rows->image->handle,                   \
    .side##Y = rows->first_row, .side##Z = rows->first_slice
#define IN_MEMORY(side)                                                                            \
    .side##MemoryType = CU_MEMORYTYPE_DEVICE, .side##Device = rows->memory.address,                \
    .side##Pitch = rows->image->extent.width, .side##Height = rows->rows

static bool copy(struct device *base, void *queue, const struct device_image_copy *rows,
                 struct error *error)
{
    CUDA_ENTER(base);
    CUDA_MEMCPY3D box = rows->into_image ? (CUDA_MEMCPY3D){IN_MEMORY(src), IN_ARRAY(dst)}
                                         : (CUDA_MEMCPY3D){IN_ARRAY(src), IN_MEMORY(dst)};
    box.WidthInBytes = rows->image->extent.width;
    box.Height = rows->rows;
    box.Depth = rows->slices;
    return cuda_queue_is_usable(driver, queue, error) &&
           CUDA_TRY(driver, error, cuMemcpy3DAsync_v2, &box, cuda_queue_stream(queue));
}

static bool create(struct device *base, const struct tape_image *image, struct device_memory under,
                   void **handle, struct error *error)
{
    (void)under;
    CUDA_ENTER(base);
    CUDA_ARRAY3D_DESCRIPTOR shape = {image->size[0], image->size[1],  image->size[2],
                                     image->format,  image->channels, image->form};
    CUarray array = NULL;
    bool made = image->flags & TAPE_IMAGE_LINEAR ||
                CUDA_TRY(driver, error, cuArray3DCreate_v2, &array, &shape);
    *handle = made ? array : NULL;
    return made;
}

static void destroy(struct device *base, void *handle)
{
    CUDA_ENTER(base);
    driver->cuArrayDestroy(handle);
}

static bool create_texture(struct device *base, const struct tape_image *image,
                           struct device_memory under, void *handle, uint64_t *word,
                           struct error *error)
{
    CUDA_ENTER(base);
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    texture_describe(image, under, handle, &resource, &sampling);
    CUtexObject object = 0;
    bool made =
        image->flags & TAPE_IMAGE_WRITABLE
            ? CUDA_TRY(driver, error, cuSurfObjectCreate, &object, &resource)
            : CUDA_TRY(driver, error, cuTexObjectCreate, &object, &resource, &sampling, NULL);
    *word = object;
    return made;
}

static void destroy_texture(struct device *base, const struct tape_image *image, uint64_t word)
{
    CUDA_ENTER(base);
    (image->flags & TAPE_IMAGE_WRITABLE ? driver->cuSurfObjectDestroy
                                        : driver->cuTexObjectDestroy)(word);
}

const struct device_image_api cuda_image_api = {copy, create, destroy, create_texture,
                                                destroy_texture};

#include "device/opencl/device.h"

static bool copy(struct device *device, void *queue, const struct device_image_copy *copy,
                 struct error *error)
{
    (void)device;
    const struct device_image *image = copy->image;
    const size_t origin[] = {0, copy->first_row, copy->first_slice};
    const size_t region[] = {image->extent.width / image->element_size, copy->rows, copy->slices};
    if (copy->into_image)
        return OPENCL_ENQUEUE(queue, error, clEnqueueCopyBufferToImage, copy->memory.handle,
                              image->handle, copy->memory.address, origin, region);
    return OPENCL_ENQUEUE(queue, error, clEnqueueCopyImageToBuffer, image->handle,
                          copy->memory.handle, origin, region, copy->memory.address);
}

static bool create(struct device *base, const struct tape_image *image, struct device_memory under,
                   void **handle, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_image_format format = {image->channels, image->format};
    cl_image_desc shape = {image->form, image->size[0], image->size[1], image->size[2],
                           .image_array_size = image->size[2] ?: image->size[1]};
    cl_int status = CL_SUCCESS;
    if (image->flags & TAPE_IMAGE_LINEAR) {
        shape.buffer = under.address ? opencl_memory_rest(device, under, &status) : under.handle;
        shape.image_row_pitch = image->size[1] ? image->row_pitch : 0;
    }
    if (!opencl_check(status, "clCreateSubBuffer", error))
        return false;
    *handle = device->cl.clCreateImage(
        device->context, image->flags & TAPE_IMAGE_WRITABLE ? CL_MEM_READ_WRITE : CL_MEM_READ_ONLY,
        &format, &shape, NULL, &status);
    if (shape.buffer && under.address)
        device->cl.clReleaseMemObject(shape.buffer);
    return opencl_check(status, "clCreateImage", error);
}

static void destroy(struct device *base, void *handle)
{
    opencl_device_of(base)->cl.clReleaseMemObject(handle);
}

const struct device_image_api opencl_image_api = {
    .copy = copy, .create = create, .destroy = destroy};

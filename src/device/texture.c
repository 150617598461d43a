#include "device/texture.h"

void texture_describe(const struct tape_image *image, struct device_memory under, void *array,
                      CUDA_RESOURCE_DESC *resource, CUDA_TEXTURE_DESC *sampling)
{
    memset(sampling, 0, sizeof *sampling);
    memcpy(sampling, image->sampling, sizeof image->sampling);
    memset(resource, 0, sizeof *resource);
    if (array) {
        resource->resType = CU_RESOURCE_TYPE_ARRAY;
        resource->res.array.hArray = array;
    } else if (image->size[1]) {
        resource->resType = CU_RESOURCE_TYPE_PITCH2D;
        resource->res.pitch2D =
            (typeof(resource->res.pitch2D)){under.address,  image->format,  image->channels,
                                            image->size[0], image->size[1], image->row_pitch};
    } else {
        resource->resType = CU_RESOURCE_TYPE_LINEAR;
        resource->res.linear = (typeof(resource->res.linear)){
            under.address, image->format, image->channels, tape_image_size(image)};
    }
}

/* CUDA's descriptions of a texture, whose layout and numbers HIP's driver-style calls share. */
#pragma once

#include "device/device.h"
#include "device/vendor/cuda.h"

/* `array` is null for a linear image, which lies over `under`. */
void texture_describe(const struct tape_image *image, struct device_memory under, void *array,
                      CUDA_RESOURCE_DESC *resource, CUDA_TEXTURE_DESC *sampling);

/*
 * Kernels cannot read an image's storage as bytes, so it has a mirror: ordinary memory that holds
 * its rows back to back. These copy between the two, at least the bytes at `offsets`, and do
 * nothing for an image with no handle.
 */
#pragma once

#include "device/device.h"

bool mirror_fetch(struct device *device, void *queue, const struct device_image *image,
                  struct device_memory mirror, struct span offsets, struct error *error);
/* The mirror must be current in all rows that the offsets touch, and in slices if several. */
bool mirror_store(struct device *device, void *queue, const struct device_image *image,
                  struct device_memory mirror, struct span offsets, struct error *error);

static inline struct device_image mirror_describe(const struct tape_image *image, void *handle)
{
    return (struct device_image){handle, tape_image_extent(image), image->element_size};
}

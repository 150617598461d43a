/* Images and samplers. */
#pragma once

#include "hook/opencl/memory.h"

/* Null unless it is an image that is followed. */
struct opencl_memory *opencl_image_find(cl_mem handle);
/* The recorder's id for it, as a kernel gets it that may write it, or may not. */
uint32_t opencl_image_id(struct opencl_memory *image, bool may_write);
/* Where a region's bytes are. False for a null image, and for what the runtime will refuse. */
bool opencl_image_locate(const struct opencl_memory *image, const size_t *origin,
                         const size_t *region, struct capture_place *place,
                         struct tape_extent *extent);

/* Its tape_sampler_bits, or 0 unless it is a sampler that is followed. */
uint32_t opencl_sampler_bits(cl_sampler handle);

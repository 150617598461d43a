/* Arrays, textures and surfaces, which CUDA and HIP describe with the same numbers. */
#pragma once

#include "capture/capture.h"

struct array_shape {
    uint64_t size[3]; /* as in a tape_image */
    uint32_t format;  /* a CUarray_format */
    uint32_t channels;
    uint32_t flags;
};

/* One of a kind that is not followed stays unknown, so that whatever uses it is a gap. */
void arrays_add(struct capture_device *device, void *handle, struct array_shape shape);
/* Around the call that destroys it. */
struct array *arrays_free_begin(const void *handle);
void arrays_free_end(struct array *array, bool succeeded);

/* 0 for an array that is not known. */
uint32_t arrays_element_size(const void *handle);
/* In bytes, rows and slices. Empty for an array that is not known. */
struct tape_extent arrays_extent(const void *handle);
/* The origin counts bytes, rows and slices. False unless it is known and the extent fits. */
bool arrays_locate(const void *handle, const uint64_t origin[3], struct tape_extent extent,
                   struct capture_place *place);

/* What a texture or surface is made of. */
struct array_resource {
    const void *array;
    /* Without an array: */
    uint64_t address, row_pitch;
    struct array_shape shape;
};

/* The memory of a linear texture. */
struct array_resource arrays_line(uint64_t address, uint64_t size, uint32_t format,
                                  uint32_t channels);
/* Reads a CUDA_RESOURCE_DESC. */
struct array_resource arrays_resource_of(const void *description);
/*
 * `sampling` is a CUDA_TEXTURE_DESC, or null for a surface. A resource of zeros stands for any that
 * is not followed, and makes a gap that names the function.
 */
void arrays_add_texture(struct capture_device *device, uint64_t handle,
                        struct array_resource resource, const void *sampling, const char *function);

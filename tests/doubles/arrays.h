/*
 * Arrays, textures and surfaces. Descriptions have CUDA's layouts, which HIP's driver-style calls
 * share. KERNTAPE_DOUBLE_FIRST_TEXTURE is the lowest index that is handed out, and 1 by default.
 */
#pragma once

#include "doubles/engine.h"
#include "doubles/texture.h"

struct double_array_shape {
    size_t size[3];
    unsigned format, channels, flags;
};

/* Its rows are padded, so that whoever takes them for packed is found out. */
struct double_array {
    struct double_array_shape shape;
    struct double_context *context;
    struct double_place place;
    uint32_t element_size;
};

int double_array_create(struct double_context *context, struct double_array_shape shape,
                        struct double_array **array);
/* Waits for the context, as the runtimes do. */
int double_array_destroy(struct double_array *array);
/* Sets the place of a copy, from an origin in bytes, rows and slices. Refuses what does not fit. */
int double_array_locate(const void *array, const size_t origin[3], const struct double_work *copy,
                        struct double_place *place);

/* Takes a CUDA_RESOURCE_DESC, and a CUDA_TEXTURE_DESC unless it is a surface. */
int double_texture_create(const void *resource, const void *sampling, uint64_t *index);
int double_texture_destroy(uint64_t index);
struct double_texture *double_texture_table(void);

/* The program's images, and the handles by which CUDA's and HIP's kernels know them. */
#pragma once

#include "capture/process/objects.h"

/* A live texture or surface. */
struct texture {
    struct texture *next; /* of another device, with the same handle */
    struct capture_device *device;
    uint64_t address;
    uint32_t image;
};

/* Null for 0 and for unknown ids. Valid while the lock is held. */
const struct tape_image *images_find(uint32_t id);
/* The type and shape of its elements, or 0. */
uint32_t images_tensor(uint32_t id);

bool images_have_textures(void);
/* With a null device, that of any. */
const struct texture *images_find_texture(const struct capture_device *device, uint64_t handle);
void images_visit_textures(const struct capture_device *device,
                           void (*visit)(void *context, const struct texture *), void *context);

enum handle_likelihood {
    HANDLE_IMPOSSIBLE, /* the word is pieced together from several arguments */
    HANDLE_UNLIKELY,   /* it is declared as another type */
    HANDLE_IN_STRUCT,
    HANDLE_ARGUMENT,
};

/* NVIDIA's handles count from 1, so a word of the parameters may equal one by chance. */
enum handle_likelihood images_judge_word(const struct tape_kernel *kernel, uint32_t position,
                                         uint64_t word);

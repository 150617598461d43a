/* What the engine and a library of kernels know of a texture or a surface. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* A handle below this is an index into the engine's table, and any other is an entry's address. */
#define DOUBLE_TEXTURES 256

struct double_texture {
    uint64_t address, row_pitch, slice_pitch; /* the address is 0 while the entry is free */
    uint64_t size[3];                         /* 0 for one that it lacks */
    bool is_surface, interpolates;
};

/* Kernels with textures and surfaces, for CUDA, HIP and their doubles. All elements are floats. */
#pragma once

#define PLANE_WIDTH 128
#define PLANE_HEIGHT 64
#define BOX_SIDE 16

#ifdef __cplusplus
#ifdef DOUBLE_KERNEL
#include "doubles/host_textures.h"
#endif

#ifdef TEXTURES_OF_HIP
typedef hipTextureObject_t texture_t;
typedef hipSurfaceObject_t surface_t;
#else
typedef cudaTextureObject_t texture_t;
typedef cudaSurfaceObject_t surface_t;
#endif
#else
typedef CUtexObject texture_t;
#endif

struct sources {
    float *to;
    texture_t line, rows, box;
};

#ifdef __cplusplus
/* It reads what it overwrites, so running it once more than the program did would show. */
__global__ void soften(surface_t to, texture_t from, float gain)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x, x = i % PLANE_WIDTH, y = i / PLANE_WIDTH;
    float old;
    surf2Dread(&old, to, x * 4, y);
    surf2Dwrite(old + tex2D<float>(from, x + 0.75f, y + 0.5f) * (y == 40 ? gain : 1), to, x * 4, y);
}

/* `step` is a number that equals a handle of NVIDIA's. */
__global__ void gather(sources from, size_t step)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    from.to[i] = tex1Dfetch<float>(from.line, i) * step +
                 tex2D<float>(from.rows, i % 100, i / 100) +
                 tex3D<float>(from.box, i % BOX_SIDE, i / BOX_SIDE % BOX_SIDE, i / 512);
}

__global__ void look_up(float *to, const texture_t *table)
{
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    to[i] = tex2D<float>(table[i % 2], i % PLANE_WIDTH, i / PLANE_WIDTH);
}

#ifdef DOUBLE_KERNEL
DOUBLE_KERNEL(soften);
DOUBLE_KERNEL(gather);
DOUBLE_KERNEL(look_up);
#endif
#endif

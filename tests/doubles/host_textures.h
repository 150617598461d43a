/* Fetches and stores for kernels that are compiled for the host. Coordinates are clamped texels. */
#pragma once

#include "doubles/texture.h"

extern "C" {
__attribute__((weak, visibility("default"))) const double_texture *double_textures;
}

typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
typedef struct __hip_texture *hipTextureObject_t;
typedef struct __hip_surface *hipSurfaceObject_t;

template <class Handle> static const double_texture &double_texture_of(Handle handle)
{
    uint64_t number = (uint64_t)handle;
    return number < DOUBLE_TEXTURES ? double_textures[number] : *(const double_texture *)number;
}

/* A dead handle, or one of the wrong kind, faults. */
template <class T>
static T &double_texel(const double_texture &texture, bool is_surface, long x, long y, long z)
{
    long at[] = {x, y, z};
    for (int axis = 0; axis < 3; axis++) {
        long size = (long)std::max<uint64_t>(texture.size[axis], 1);
        at[axis] = std::clamp(at[axis], 0L, size - 1);
    }
    uint64_t base = texture.is_surface == is_surface ? texture.address : 0;
    return *(T *)(base + at[2] * texture.slice_pitch + at[1] * texture.row_pitch +
                  at[0] * sizeof(T));
}

template <class T, class Handle> static T tex3D(Handle handle, float x, float y, float z)
{
    const double_texture &texture = double_texture_of(handle);
    auto texel = [&](float column) {
        return double_texel<T>(texture, false, lround(floor(column)), lround(floor(y)),
                               lround(floor(z)));
    };
    float share = x - 0.5f - floorf(x - 0.5f);
    return texture.interpolates ? texel(x - 0.5f) * (1 - share) + texel(x + 0.5f) * share
                                : texel(x);
}

template <class T, class Handle> static T tex2D(Handle handle, float x, float y)
{
    return tex3D<T>(handle, x, y, 0);
}

template <class T, class Handle> static T tex1Dfetch(Handle handle, int x)
{
    return double_texel<T>(double_texture_of(handle), false, x, 0, 0);
}

template <class T, class Handle> static void surf2Dread(T *value, Handle handle, int byte, int y)
{
    *value = double_texel<T>(double_texture_of(handle), true, byte / (long)sizeof(T), y, 0);
}

template <class T, class Handle> static void surf2Dwrite(T value, Handle handle, int byte, int y)
{
    double_texel<T>(double_texture_of(handle), true, byte / (long)sizeof(T), y, 0) = value;
}

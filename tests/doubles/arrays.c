#include "doubles/arrays.h"

#include "device/vendor/cuda.h"
#include "doubles/internal.h"

#define ROW_ALIGNMENT 384
#define ADDRESS_ALIGNMENT 256
#define PITCH_ALIGNMENT 32

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct double_texture table[DOUBLE_TEXTURES];

static uint32_t element_size_of(unsigned format, unsigned channels)
{
    static const uint8_t sizes[] = {
        [CU_AD_FORMAT_UNSIGNED_INT8] = 1,  [CU_AD_FORMAT_UNSIGNED_INT16] = 2,
        [CU_AD_FORMAT_UNSIGNED_INT32] = 4, [CU_AD_FORMAT_SIGNED_INT8] = 1,
        [CU_AD_FORMAT_SIGNED_INT16] = 2,   [CU_AD_FORMAT_SIGNED_INT32] = 4,
        [CU_AD_FORMAT_HALF] = 2,           [CU_AD_FORMAT_FLOAT] = 4};
    return format < COUNT_OF(sizes) && channels != 3 && channels <= 4 ? sizes[format] * channels
                                                                      : 0;
}

int double_array_create(struct double_context *context, struct double_array_shape shape,
                        struct double_array **array)
{
    struct double_array made = {shape, context,
                                .element_size = element_size_of(shape.format, shape.channels)};
    made.place.row_pitch = round_up(shape.size[0] * made.element_size, ROW_ALIGNMENT);
    made.place.slice_pitch = made.place.row_pitch * MAX(shape.size[1], 1);
    int result =
        double_unsafe_call()
            ?: double_allocate(context, DOUBLE_MEMORY_DEVICE,
                               made.place.slice_pitch * MAX(shape.size[2], 1), &made.place.address);
    if (!result)
        *(*array = double_new(DOUBLE_ARRAY, sizeof made)) = made;
    return result;
}

int double_array_destroy(struct double_array *array)
{
    int result = double_is(DOUBLE_ARRAY, array) ? double_unsafe_call() : DOUBLE_INVALID_HANDLE;
    if (result)
        return result;
    double_context_drain(array->context);
    double_free(array->place.address);
    double_delete(array);
    return DOUBLE_OK;
}

int double_array_locate(const void *handle, const size_t origin[3], const struct double_work *copy,
                        struct double_place *place)
{
    const struct double_array *array = handle;
    if (!double_is(DOUBLE_ARRAY, array))
        return DOUBLE_INVALID_HANDLE;
    const size_t *size = array->shape.size;
    if (origin[0] + copy->width > size[0] * array->element_size ||
        origin[1] + copy->height > MAX(size[1], 1) || origin[2] + copy->depth > MAX(size[2], 1) ||
        origin[0] % array->element_size || copy->width % array->element_size)
        return DOUBLE_INVALID_VALUE;
    *place = array->place;
    place->address += origin[0] + origin[1] * place->row_pitch + origin[2] * place->slice_pitch;
    return DOUBLE_OK;
}

static bool describe(const CUDA_RESOURCE_DESC *resource, struct double_texture *texture)
{
    const struct double_array *array = (void *)resource->res.array.hArray;
    typeof(resource->res.linear) line = resource->res.linear;
    typeof(resource->res.pitch2D) rows = resource->res.pitch2D;
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        if (!double_is(DOUBLE_ARRAY, array))
            return false;
        texture->address = array->place.address;
        texture->row_pitch = array->place.row_pitch;
        texture->slice_pitch = array->place.slice_pitch;
        memcpy(texture->size, array->shape.size, sizeof texture->size);
        return !texture->is_surface || array->shape.flags & CUDA_ARRAY3D_SURFACE_LDST;
    }
    uint32_t element_size = element_size_of(line.format, line.numChannels);
    texture->address = line.devPtr;
    if (resource->resType == CU_RESOURCE_TYPE_PITCH2D) {
        texture->row_pitch = rows.pitchInBytes;
        texture->size[0] = rows.width;
        texture->size[1] = rows.height;
    } else if (resource->resType == CU_RESOURCE_TYPE_LINEAR && element_size) {
        texture->size[0] = line.sizeInBytes / element_size;
    }
    return !texture->is_surface && texture->size[0] && double_find_memory(line.devPtr, NULL) &&
           line.devPtr % ADDRESS_ALIGNMENT == 0 && texture->row_pitch % PITCH_ALIGNMENT == 0;
}

int double_texture_create(const void *resource, const void *sampling, uint64_t *index)
{
    const CUDA_TEXTURE_DESC *given = sampling;
    struct double_texture texture = {.is_surface = !given,
                                     .interpolates =
                                         given && given->filterMode == CU_TR_FILTER_MODE_LINEAR};
    if (!resource || !describe(resource, &texture))
        return DOUBLE_INVALID_VALUE;
    HOLD(&lock);
    *index = strtoull(getenv("KERNTAPE_DOUBLE_FIRST_TEXTURE") ?: "1", NULL, 10);
    while (*index < DOUBLE_TEXTURES && table[*index].address)
        ++*index;
    if (*index >= DOUBLE_TEXTURES)
        return DOUBLE_OUT_OF_MEMORY;
    table[*index] = texture;
    return DOUBLE_OK;
}

int double_texture_destroy(uint64_t index)
{
    HOLD(&lock);
    if (index >= DOUBLE_TEXTURES || !table[index].address)
        return DOUBLE_INVALID_VALUE;
    table[index] = (struct double_texture){0};
    return DOUBLE_OK;
}

struct double_texture *double_texture_table(void)
{
    return table;
}

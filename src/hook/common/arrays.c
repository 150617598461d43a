#include "hook/common/arrays.h"

#include <stdlib.h>

#include "device/vendor/cuda.h"
#include "hook/common/registry.h"

#define FOLLOWED_FLAGS                                                                             \
    (CUDA_ARRAY3D_LAYERED | CUDA_ARRAY3D_SURFACE_LDST | CUDA_ARRAY3D_CUBEMAP |                     \
     CUDA_ARRAY3D_TEXTURE_GATHER)

_Static_assert(offsetof(CUDA_TEXTURE_DESC, reserved) == TAPE_SAMPLING_WORDS * sizeof(uint32_t),
               "the tape holds all that is not reserved");

struct array {
    const void *handle;
    uint64_t address; /* as the recorder knows it */
    struct tape_image image;
};

static struct registry arrays;

struct channel_type {
    const char *name;
    uint32_t size;
};

static struct channel_type channel_type_of(uint32_t format)
{
    static const struct channel_type types[] = {
        [CU_AD_FORMAT_UNSIGNED_INT8] = {"u8", 1},   [CU_AD_FORMAT_SIGNED_INT8] = {"i8", 1},
        [CU_AD_FORMAT_UNSIGNED_INT16] = {"u16", 2}, [CU_AD_FORMAT_SIGNED_INT16] = {"i16", 2},
        [CU_AD_FORMAT_UNSIGNED_INT32] = {"u32", 4}, [CU_AD_FORMAT_SIGNED_INT32] = {"i32", 4},
        [CU_AD_FORMAT_HALF] = {"f16", 2},           [CU_AD_FORMAT_FLOAT] = {"f32", 4},
    };
    return format < COUNT_OF(types) ? types[format] : (struct channel_type){0};
}

static bool describe(struct array_shape shape, uint64_t row_pitch, struct tape_image *image)
{
    *image =
        (struct tape_image){.size = {shape.size[0], shape.size[1], shape.size[2]},
                            .element_size = channel_type_of(shape.format).size * shape.channels,
                            .form = shape.flags,
                            .format = shape.format,
                            .channels = shape.channels};
    image->row_pitch = MAX(row_pitch, shape.size[0] * image->element_size);
    return shape.size[0] && image->element_size && shape.channels <= 4 &&
           !(shape.flags & ~FOLLOWED_FLAGS);
}

static uint32_t id_of(const struct tape_image *image)
{
    return capture_image(image, channel_type_of(image->format).name, image->channels);
}

void arrays_add(struct capture_device *device, void *handle, struct array_shape shape)
{
    free(registry_remove(&arrays, handle));
    struct array *array = device ? malloc(sizeof *array) : NULL;
    uint32_t id = array && describe(shape, 0, &array->image) ? id_of(&array->image) : 0;
    if (id) {
        array->handle = handle;
        array->address = capture_allocate(
            device,
            &(struct capture_allocation){TAPE_MEMORY_DEVICE, .handle = handle,
                                         .size = tape_image_size(&array->image), .image = id});
    }
    if (!id || !registry_put(&arrays, handle, array))
        free(array);
}

/* Ours goes first, since another thread may be given the handle as soon as the runtime's has. */
struct array *arrays_free_begin(const void *handle)
{
    struct array *array = registry_remove(&arrays, handle);
    if (array)
        capture_free_begin(array->address, 0, NULL);
    return array;
}

void arrays_free_end(struct array *array, bool succeeded)
{
    if (!array)
        return;
    capture_free_end(array->address, 0, succeeded);
    if (succeeded || !registry_put(&arrays, array->handle, array))
        free(array);
}

/* One whose context was destroyed is still listed, and its handle may by now be another's. */
static const struct array *find(const void *handle)
{
    const struct array *array = registry_find(&arrays, handle);
    return array && capture_find_memory(array->address, NULL) ? array : NULL;
}

uint32_t arrays_element_size(const void *handle)
{
    const struct array *array = find(handle);
    return array ? array->image.element_size : 0;
}

struct tape_extent arrays_extent(const void *handle)
{
    const struct array *array = find(handle);
    return array ? tape_image_extent(&array->image) : (struct tape_extent){0};
}

bool arrays_locate(const void *handle, const uint64_t origin[3], struct tape_extent extent,
                   struct capture_place *place)
{
    const struct array *array = find(handle);
    return array && capture_locate_in_image(&array->image, array->address, origin, extent, place);
}

struct array_resource arrays_line(uint64_t address, uint64_t size, uint32_t format,
                                  uint32_t channels)
{
    uint64_t element_size = (uint64_t)channel_type_of(format).size * channels;
    return (struct array_resource){
        .address = address,
        .shape = {{element_size ? size / element_size : 0}, format, .channels = channels}};
}

struct array_resource arrays_resource_of(const void *description)
{
    CUDA_RESOURCE_DESC given;
    memcpy(&given, description, sizeof given);
    typeof(given.res.linear) line = given.res.linear;
    typeof(given.res.pitch2D) rows = given.res.pitch2D;
    switch (given.resType) {
    case CU_RESOURCE_TYPE_ARRAY:
        return (struct array_resource){.array = given.res.array.hArray};
    case CU_RESOURCE_TYPE_LINEAR:
        return arrays_line(line.devPtr, line.sizeInBytes, line.format, line.numChannels);
    case CU_RESOURCE_TYPE_PITCH2D:
        return (struct array_resource){
            NULL,
            rows.devPtr,
            rows.pitchInBytes,
            {{rows.width, rows.height}, rows.format, .channels = rows.numChannels}};
    default:
        return (struct array_resource){0};
    }
}

void arrays_add_texture(struct capture_device *device, uint64_t handle,
                        struct array_resource resource, const void *sampling, const char *function)
{
    const struct array *array = find(resource.array);
    struct tape_image image = array ? array->image : (struct tape_image){0};
    bool is_linear = !resource.array && describe(resource.shape, resource.row_pitch, &image) &&
                     capture_find_memory(resource.address, NULL);
    if (!device || !handle || !(array || is_linear)) {
        capture_gap(NULL, "a %s of this kind is not followed (%s)",
                    sampling ? "texture" : "surface", function);
        if (!sampling)
            capture_note_unseen_memory();
        return;
    }
    image.handle = handle;
    image.flags = (is_linear ? TAPE_IMAGE_LINEAR : 0) | (sampling ? 0 : TAPE_IMAGE_WRITABLE);
    if (sampling)
        memcpy(image.sampling, sampling, sizeof image.sampling);
    capture_texture_add(device, id_of(&image), array ? array->address : resource.address);
}

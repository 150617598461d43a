#include "device/mirror.h"

static bool copy(struct device *device, void *queue, struct device_image_copy copy,
                 struct span offsets, struct error *error)
{
    struct tape_extent extent = copy.image->extent;
    uint64_t slice = extent.width * extent.height;
    offsets = span_intersect(offsets, (struct span){0, slice * extent.depth});
    if (!copy.image->handle || span_is_empty(offsets))
        return true;
    copy.first_slice = offsets.begin / slice;
    copy.slices = divide_up(offsets.end, slice) - copy.first_slice;
    copy.rows = extent.height;
    uint64_t start = copy.first_slice * slice;
    if (copy.slices == 1) {
        copy.first_row = (offsets.begin - start) / extent.width;
        copy.rows = divide_up(offsets.end - start, extent.width) - copy.first_row;
    }
    copy.memory = device_memory_at(copy.memory, start + copy.first_row * extent.width);
    return device->api->images->copy(device, queue, &copy, error);
}

bool mirror_fetch(struct device *device, void *queue, const struct device_image *image,
                  struct device_memory mirror, struct span offsets, struct error *error)
{
    return copy(device, queue, (struct device_image_copy){image, .memory = mirror}, offsets, error);
}

bool mirror_store(struct device *device, void *queue, const struct device_image *image,
                  struct device_memory mirror, struct span offsets, struct error *error)
{
    return copy(device, queue,
                (struct device_image_copy){image, .memory = mirror, .into_image = true}, offsets,
                error);
}

#include "replay/launch_images.h"

#include "device/mirror.h"

/* Textures that are made only to use up the handles below a wanted one. */
#define MOST_SPARES 65536

typedef ARRAY(struct launch_image) image_list;

static bool share_storage(const struct launch_image *a, const struct launch_image *b)
{
    const struct tape_image *one = &a->image, *other = &b->image;
    return a->pointer->allocation == b->pointer->allocation &&
           a->pointer->offset == b->pointer->offset &&
           !((one->flags ^ other->flags) & TAPE_IMAGE_LINEAR) &&
           memcmp(one->size, other->size, sizeof one->size) == 0 &&
           one->row_pitch == other->row_pitch && one->form == other->form &&
           one->format == other->format && one->channels == other->channels;
}

static int by_handle(const void *left, const void *right)
{
    const struct launch_image *a = left, *b = right;
    if (a->image.handle != b->image.handle)
        return a->image.handle < b->image.handle ? -1 : 1;
    return (a->pointer > b->pointer) - (a->pointer < b->pointer);
}

/* The runtime checks an image that is made over an address, which may run on into a mapping. */
static bool fits(const struct tape_reader *reader, const struct launch_image *entry,
                 struct error *error)
{
    const struct tape_allocation *memory = tape_allocation(reader, entry->pointer->allocation);
    return (entry->image.flags & TAPE_IMAGE_LINEAR && !memory->by_handle) ||
           tape_image_size(&entry->image) <= memory->size - entry->pointer->offset ||
           error_set(error, "an image leaves allocation %u", memory->id);
}

bool launch_images_list(struct launch_images *images, const struct tape_reader *reader,
                        const struct tape_launch *launch, struct error *error)
{
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        const struct tape_pointer *pointer = &launch->pointers[i];
        if (pointer->image &&
            !array_push(&images->list, (struct launch_image){
                                           pointer, .image = *tape_image(reader, pointer->image)}))
            return error_no_memory(error);
    }
    array_sort(&images->list, by_handle);
    array_each (entry, &images->list) {
        if (!fits(reader, entry, error))
            return false;
        for (entry->owner = images->list.items; !share_storage(entry->owner, entry);)
            entry->owner++;
        entry->owner->is_written |= entry->image.flags & TAPE_IMAGE_WRITABLE;
    }
    return true;
}

static bool copy_storage(const struct launch_images *images, const struct launch_image *entry,
                         typeof(mirror_fetch) *copy, struct error *error)
{
    struct device_image storage = mirror_describe(&entry->image, entry->handle);
    return entry->image.flags & TAPE_IMAGE_LINEAR ||
           copy(images->machine->device, images->machine->queue, &storage, entry->memory,
                (struct span){0, tape_image_size(&entry->image)}, error);
}

static bool make_storage(struct launch_images *images, struct launch_image *entry,
                         struct error *error)
{
    struct device *device = images->machine->device;
    struct tape_image wanted = entry->image;
    wanted.flags |= entry->is_written ? TAPE_IMAGE_WRITABLE : 0;
    return device->api->images->create(device, &wanted, entry->memory, &entry->handle, error) &&
           copy_storage(images, entry, mirror_store, error);
}

/* A driver that counts its handles gives the recorded one once all below it are taken. */
static bool make_texture(struct device *device, struct launch_image *entry, image_list *spares,
                         struct error *error)
{
    uint64_t wanted = entry->image.handle;
    while ((entry->has_texture =
                device->api->images->create_texture(device, &entry->image, entry->memory,
                                                    entry->owner->handle, &entry->texture, error)))
        if (entry->texture >= wanted || wanted - entry->texture > MOST_SPARES ||
            spares->count >= MOST_SPARES || !array_push(spares, *entry))
            return true;
    return false;
}

/* A small number may only look like a handle, and a handle in memory is not changed. */
static void put_handle(struct machine *machine, const struct launch_image *entry, uint64_t texture,
                       struct buffer *parameters)
{
    if (texture == entry->image.handle)
        return;
    bool is_stored = tape_image_is_indirect(entry->pointer);
    machine->guessed_handles |= is_stored || tape_handle_is_small(entry->image.handle);
    if (!is_stored)
        memcpy(parameters->data + entry->pointer->position, &texture, sizeof texture);
}

static bool make_textures(struct launch_images *images, struct buffer *parameters,
                          struct error *error)
{
    struct device *device = images->machine->device;
    const struct launch_image *last = NULL;
    image_list spares = {0};
    bool made = true;
    array_each (entry, &images->list) {
        if (!last || last->image.handle != entry->image.handle) {
            if (!(made = make_texture(device, entry, &spares, error)))
                break;
            last = entry;
        }
        put_handle(images->machine, entry, last->texture, parameters);
    }
    array_each (spare, &spares)
        device->api->images->destroy_texture(device, &spare->image, spare->texture);
    array_free(&spares);
    return made;
}

bool launch_images_open(struct launch_images *images, struct machine *machine,
                        const struct tape_launch *launch, struct buffer *parameters,
                        struct device_binding *bindings, uint32_t *binding_count,
                        struct error *error)
{
    *images = (struct launch_images){.machine = machine};
    if (!launch_images_list(images, machine->view->reader, launch, error))
        return false;
    if (!images->list.count)
        return true;
    const struct device_api *api = machine->device->api;
    if (!api->images)
        return error_set(error, "images cannot be replayed on %s", api->runtime);
    array_each (entry, &images->list) {
        const struct tape_pointer *pointer = entry->pointer;
        const struct machine_memory *memory = machine_memory(machine, pointer->allocation, error);
        if (!memory)
            return false;
        entry->memory = device_memory_at(memory->start, pointer->offset);
        if (entry->owner == entry && !make_storage(images, entry, error))
            return error_prefix(error, "an image of allocation %u", pointer->allocation);
    }
    if (api->images->create_texture)
        return make_textures(images, parameters, error);
    array_each (entry, &images->list)
        bindings[(*binding_count)++] =
            (struct device_binding){entry->pointer->position, {.handle = entry->owner->handle}};
    return true;
}

bool launch_images_copy_back(struct launch_images *images, struct error *error)
{
    struct device *device = images->machine->device;
    array_each (entry, &images->list)
        if (entry->is_written && !copy_storage(images, entry, mirror_fetch, error))
            return false;
    return !images->list.count || device->api->wait(device, images->machine->queue, error);
}

void launch_images_close(struct launch_images *images)
{
    struct device *device = images->machine ? images->machine->device : NULL;
    array_each (entry, &images->list)
        if (device && entry->has_texture)
            device->api->images->destroy_texture(device, &entry->image, entry->texture);
    array_each (entry, &images->list)
        if (device && entry->handle)
            device->api->images->destroy(device, entry->handle);
    array_free(&images->list);
}

#include "capture/plan/images.h"

#include "capture/memory/gap.h"
#include "code/element.h"
#include "code/mangled.h"

#define MOST_TYPE_TEXT MIB
#define HANDLE_TYPE "unsigned long long"

struct known_image {
    struct tape_image tape;
    uint32_t tensor;
};

static struct {
    ARRAY(struct known_image) by_id;
    struct map ids;      /* by a hash of the contents */
    struct map textures; /* by handle */
    struct map declared; /* by kernel and parameter: 1 more than the handle_likelihood */
} images;
FORGET_AT_FORK(images)

const struct tape_image *images_find(uint32_t id)
{
    return id && id <= images.by_id.count ? &images.by_id.items[id - 1].tape : NULL;
}

uint32_t images_tensor(uint32_t id)
{
    return images_find(id) ? images.by_id.items[id - 1].tensor : 0;
}

/* Slices, rows, elements and channels, without those that it lacks. */
static uint32_t tensor_of(const struct tape_image *image, const char *type, uint32_t channels)
{
    struct tape_place pitches = tape_image_place(image);
    const uint64_t sizes[] = {image->size[2], image->size[1], image->size[0],
                              channels > 1 ? channels : 0};
    uint64_t unit = image->element_size / channels, shape[4], strides[4];
    const uint64_t steps[] = {pitches.slice_pitch, pitches.row_pitch, image->element_size, unit};
    uint32_t rank = 0;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        shape[rank] = sizes[i];
        strides[rank] = steps[i] / unit;
        rank += sizes[i] != 0;
    }
    return capture_tensor(&(struct tape_tensor){0, type, "", shape, strides, rank});
}

uint32_t capture_image(const struct tape_image *image, const char *type, uint32_t channels)
{
    struct known_image added = {*image, tensor_of(image, type, channels)};
    added.tape.id = 0;
    uint64_t key = tape_blob_of(bytes_of(&added.tape, sizeof added.tape)).key;
    if (!recorder_enter())
        return 0;
    uint32_t id = map_get(&images.ids, key);
    added.tape.id = images.by_id.count + 1;
    if (!id && array_push(&images.by_id, added)) {
        map_put(&images.ids, key, id = added.tape.id);
        tape_write_image(recorder->writer, &added.tape);
    }
    if (!id)
        recorder_run_out_of_memory();
    recorder_unlock();
    return id;
}

bool capture_locate_in_image(const struct tape_image *image, uint64_t address,
                             const uint64_t origin[3], struct tape_extent extent,
                             struct capture_place *place)
{
    struct tape_extent whole = tape_image_extent(image);
    const uint64_t sizes[] = {whole.width, whole.height, whole.depth};
    const uint64_t wanted[] = {extent.width, extent.height, extent.depth};
    for (int axis = 0; axis < 3; axis++)
        if (origin[axis] > sizes[axis] || wanted[axis] > sizes[axis] - origin[axis])
            return false;
    struct tape_place pitches = tape_image_place(image);
    *place = (struct capture_place){address + origin[2] * pitches.slice_pitch +
                                        origin[1] * pitches.row_pitch + origin[0],
                                    pitches.row_pitch, .slice_pitch = pitches.slice_pitch};
    return true;
}

bool images_have_textures(void)
{
    return images.textures.count;
}

const struct texture *images_find_texture(const struct capture_device *device, uint64_t handle)
{
    const struct texture *texture =
        handle && images.textures.count ? map_get_pointer(&images.textures, handle) : NULL;
    while (texture && (device ? texture->device != device : texture->device->gone))
        texture = texture->next;
    return texture;
}

static int by_image(const void *left, const void *right)
{
    uint32_t a = (*(const struct texture *const *)left)->image;
    uint32_t b = (*(const struct texture *const *)right)->image;
    return (a > b) - (a < b);
}

/* In an order that equal runs share, whatever their handles are. */
void images_visit_textures(const struct capture_device *device,
                           void (*visit)(void *context, const struct texture *), void *context)
{
    ARRAY(const struct texture *) own = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&images.textures, entry));) {
        const struct texture *texture = images_find_texture(device, entry->key);
        if (texture && !array_push(&own, texture))
            recorder_run_out_of_memory();
    }
    array_sort(&own, by_image);
    array_each (texture, &own)
        visit(context, *texture);
    array_free(&own);
}

void capture_texture_add(struct capture_device *device, uint32_t image, uint64_t address)
{
    if (!device || !image || !recorder_enter())
        return;
    uint64_t handle = images_find(image)->handle;
    struct texture *added = malloc(sizeof *added);
    if (images_find_texture(device, handle))
        gap_write(NULL, TAPE_GAP_UNFOLLOWED, "a texture and a surface have the same handle");
    if (added)
        *added =
            (struct texture){map_get_pointer(&images.textures, handle), device, address, image};
    if (!added || !map_put_pointer(&images.textures, handle, added)) {
        free(added);
        recorder_run_out_of_memory();
    }
    /* ROCm's handle is an address, so a table of handles differs between equal runs. */
    if (device->scanner && !tape_handle_is_small(handle))
        scanner_note_addresses(device->scanner, (struct span){handle, handle + 1});
    recorder_unlock();
}

void capture_texture_remove(struct capture_device *device, uint64_t handle)
{
    if (!handle || !recorder_enter())
        return;
    struct texture *first = map_remove_pointer(&images.textures, handle), **place = &first;
    while (*place && (*place)->device != device)
        place = &(*place)->next;
    struct texture *removed = *place;
    if (removed)
        *place = removed->next;
    free(removed);
    if (first && !map_put_pointer(&images.textures, handle, first))
        recorder_run_out_of_memory();
    recorder_unlock();
}

static enum handle_likelihood judge_declaration(const struct tape_parameter *declared,
                                                uint32_t size)
{
    const char *type = declared->type ?: "";
    if (strcmp(type, HANDLE_TYPE) != 0 &&
        (declared->kind == TAPE_PARAMETER_POINTER || code_element_of_type(type).scalar))
        return HANDLE_UNLIKELY;
    return size == sizeof(uint64_t) ? HANDLE_ARGUMENT : HANDLE_IN_STRUCT;
}

static void read_declarations(const struct tape_kernel *kernel)
{
    struct pool pool = {.budget = MOST_TYPE_TEXT};
    struct tape_parameter *mangled = pool_take(&pool, kernel->parameter_count * sizeof *mangled);
    if (mangled && !mangled_parameters(kernel->symbol, &pool, mangled, kernel->parameter_count))
        mangled = NULL;
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        map_put(&images.declared, (uint64_t)kernel->id << 32 | i,
                1 + judge_declaration(mangled ? &mangled[i] : &(struct tape_parameter){0},
                                      kernel->parameters[i].size));
    pool_free(&pool);
}

enum handle_likelihood images_judge_word(const struct tape_kernel *kernel, uint32_t position,
                                         uint64_t word)
{
    if (!kernel->layout_known)
        return HANDLE_IN_STRUCT;
    for (uint32_t i = 0; i < kernel->parameter_count; i++) {
        const struct tape_parameter *parameter = &kernel->parameters[i];
        if (position < parameter->offset ||
            position + sizeof word > (uint64_t)parameter->offset + parameter->size)
            continue;
        if (!tape_handle_is_small(word))
            return parameter->size == sizeof word ? HANDLE_ARGUMENT : HANDLE_IN_STRUCT;
        uint64_t key = (uint64_t)kernel->id << 32 | i;
        if (!map_get(&images.declared, key))
            read_declarations(kernel);
        return (enum handle_likelihood)((map_get(&images.declared, key) ?: 1 + HANDLE_UNLIKELY) -
                                        1);
    }
    return HANDLE_IMPOSSIBLE;
}

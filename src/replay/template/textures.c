/* Arrays, textures and surfaces, for CUDA or with -DHIP for HIP, declared as far as they are used.
 */
#include "reproducer.h"

struct array_shape {
    size_t size[3];
    unsigned format, channels, flags;
};

struct resource {
    enum {
        ARRAY = 0,
        LINE = 2,
        ROWS = 3
    } type;
    uint64_t memory; /* an array, or an address */
    unsigned format, channels;
    size_t width, height, row_pitch; /* a line's width is in bytes */
    uint64_t reserved[12];
};

struct sampling {
    unsigned words[14], reserved[12];
};

#ifdef HIP
#define CREATE_ARRAY hipArray3DCreate
#define CREATE_TEXTURE hipTexObjectCreate
#define CREATE_SURFACE hipCreateSurfaceObject
#else
#define CREATE_ARRAY cuArray3DCreate_v2
#define CREATE_TEXTURE cuTexObjectCreate
#define CREATE_SURFACE cuSurfObjectCreate
#endif

int CREATE_ARRAY(void **array, const struct array_shape *);
int CREATE_TEXTURE(uint64_t *handle, const struct resource *, const struct sampling *, void *view);
int CREATE_SURFACE(uint64_t *handle, const struct resource *);

/* Expands the name first. */
#define CALL_NAMED(function, ...) CALL(function, __VA_ARGS__)

enum {
    MAX_SPARES = 65536
};

static void *library;

#ifdef HIP
struct side {
    void *array;
    size_t origin[3];
    uint64_t address;
    size_t row_pitch, width, height;
};

struct copy {
    struct side from, to;
    size_t elements, rows, slices;
    int kind;
};

int hipMemcpy3D(const struct copy *);

static void copy_array(const struct image *image, int back)
{
    const int device_to_device = 3;
    size_t rows = image->size[1] ?: 1;
    struct side array = {.array = image->object};
    struct side memory = {
        .address = image->buffer->now + image->offset, image->row_pitch, image->row_pitch, rows};
    struct copy copy = {back ? array : memory, back ? memory : array, image->size[0], rows,
                        image->size[2] ?: 1,   device_to_device};
    CALL(hipMemcpy3D, &copy);
}
#else
struct side {
    size_t origin[3], level;
    enum {
        IN_MEMORY = 2,
        IN_ARRAY = 3
    } type;
    void *host;
    uint64_t address;
    void *array, *reserved;
    size_t row_pitch, height;
};

struct copy {
    struct side from, to;
    size_t width, rows, slices;
};

int cuMemcpy3D_v2(const struct copy *);

static void copy_array(const struct image *image, int back)
{
    size_t rows = image->size[1] ?: 1;
    struct side array = {.type = IN_ARRAY, .array = image->object};
    struct side memory = {.type = IN_MEMORY,
                          .address = image->buffer->now + image->offset,
                          .row_pitch = image->row_pitch,
                          .height = rows};
    struct copy copy = {back ? array : memory, back ? memory : array, image->row_pitch, rows,
                        image->size[2] ?: 1};
    CALL(cuMemcpy3D_v2, &copy);
}
#endif

static uint64_t create_texture(const struct image *image)
{
    struct resource resource = {ARRAY, .memory = (uintptr_t)image->owner->object};
    struct sampling sampling = {.words = {0}};
    memcpy(sampling.words, image->sampling, sizeof sampling.words);
    if (image->is_linear)
        resource = (struct resource){image->size[1] ? ROWS : LINE,
                                     image->buffer->now + image->offset,
                                     image->format,
                                     image->channels,
                                     image->size[1] ? image->size[0] : image->row_pitch,
                                     image->size[1],
                                     .row_pitch = image->size[1] ? image->row_pitch : 0};
    uint64_t handle;
    if (image->is_writable)
        CALL_NAMED(CREATE_SURFACE, &handle, &resource);
    else
        CALL_NAMED(CREATE_TEXTURE, &handle, &resource, &sampling, NULL);
    return handle;
}

/* A driver that counts its handles gives the recorded one once all below it are taken. */
static uint64_t create_as_recorded(const struct image *image)
{
    uint64_t handle = create_texture(image);
    for (int spares = 0;
         handle < image->handle && image->handle - handle <= MAX_SPARES && spares < MAX_SPARES;
         spares++)
        handle = create_texture(image);
    return handle;
}

int textures_create(void)
{
    library = runtime_library();
    int guessed = 0;
    uint64_t handle = 0;
    for (struct image *image = images; image->buffer; image++) {
        struct array_shape shape = {{image->size[0], image->size[1], image->size[2]},
                                    image->format,
                                    image->channels,
                                    image->form};
        if (image->owner == image && !image->is_linear)
            CALL_NAMED(CREATE_ARRAY, &image->object, &shape);
        if (image == images || image[-1].handle != image->handle)
            handle = create_as_recorded(image);
        if (handle == image->handle)
            continue;
        /* A small number may only look like a handle, and a handle in memory is not changed. */
        guessed |= image->is_stored || image->handle <= UINT32_MAX;
        if (!image->is_stored)
            memcpy(parameters + image->position, &handle, sizeof handle);
    }
    if (guessed)
        puts("A texture or surface could not have its recorded handle.");
    return guessed;
}

void textures_copy(int back)
{
    for (const struct image *image = images; image->buffer; image++)
        if (image->object && (!back || image->is_written))
            copy_array(image, back);
}

/* The CUDA driver API, declared here as far as it is used. */
#include "reproducer.h"

struct location {
    int type, id;
};

struct allocation_properties {
    int type, handle_types;
    struct location location;
    uint64_t unused[2];
};

struct access {
    struct location location;
    int flags;
};

struct launch_attribute {
    unsigned id;
    uint64_t value[8];
};

struct launch_config {
    unsigned grid[3], block[3], shared_bytes;
    void *stream;
    struct launch_attribute *attributes;
    unsigned attribute_count;
};

int cuInit(unsigned flags);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetName(char *name, int size, int device);
int cuDevicePrimaryCtxRetain(void **context, int device);
int cuCtxSetCurrent(void *context);
int cuCtxSynchronize(void);
int cuModuleLoadData(void **module, const void *image);
int cuModuleGetFunction(void **function, void *module, const char *name);
int cuModuleGetGlobal_v2(uint64_t *address, size_t *size, void *module, const char *name);
int cuFuncSetAttribute(void *function, int attribute, int value);
int cuMemAddressReserve(uint64_t *address, size_t size, size_t alignment, uint64_t wanted,
                        uint64_t flags);
int cuMemCreate(uint64_t *handle, size_t size, const struct allocation_properties *,
                uint64_t flags);
int cuMemMap(uint64_t address, size_t size, size_t offset, uint64_t handle, uint64_t flags);
int cuMemSetAccess(uint64_t address, size_t size, const struct access *, size_t count);
int cuMemAlloc_v2(uint64_t *address, size_t size);
int cuMemcpyHtoD_v2(uint64_t to, const void *from, size_t size);
int cuMemcpyDtoH_v2(void *to, uint64_t from, size_t size);
int cuLaunchKernelEx(const struct launch_config *, void *function, void **arguments, void **extra);

enum {
    /* The driver grants a wanted address only at a multiple of this. */
    RESERVATION_STEP = 32 << 20,
    ALLOCATION_TYPE_PINNED = 1,
    LOCATION_TYPE_DEVICE = 1,
    ACCESS_READ_WRITE = 3,
    LAUNCH_ATTRIBUTE_COOPERATIVE = 2,
    MAX_LAUNCH_ATTRIBUTES = 32,
};

static void *library, *module, *function;
static int device;

void runtime_open(char **argv)
{
    keep_clear_of_buffers(argv);
    library = open_library((const char *const[]){"libcuda.so.1", NULL});
    void *context;
    char name[256];
    CALL(cuInit, 0);
    CALL(cuDeviceGet, &device, 0);
    CALL(cuDeviceGetName, name, sizeof name, device);
    CALL(cuDevicePrimaryCtxRetain, &context, device);
    CALL(cuCtxSetCurrent, context);
    printf("Running on %s; recorded on %s.\n", name, launch.device);
}

void *runtime_library(void)
{
    return library;
}

void runtime_load(const char *image, size_t size)
{
    (void)size;
    CALL(cuModuleLoadData, &module, image);
    CALL(cuModuleGetFunction, &function, module, launch.kernel);
    for (const struct attribute *attribute = attributes; attribute->scope; attribute++)
        if (attribute->scope == OF_KERNEL)
            CALL(cuFuncSetAttribute, function, (int)attribute->id, (int)attribute->value[0]);
}

static int back_addresses(uint64_t begin, uint64_t end)
{
    struct location location = {LOCATION_TYPE_DEVICE, device};
    struct allocation_properties properties = {.type = ALLOCATION_TYPE_PINNED,
                                               .location = location};
    struct access access = {location, ACCESS_READ_WRITE};
    uint64_t address, handle, size = end - begin;
    return TRY(cuMemAddressReserve, &address, size, 0, begin, 0) == 0 && address == begin &&
           TRY(cuMemCreate, &handle, size, &properties, 0) == 0 &&
           TRY(cuMemMap, begin, size, 0, handle, 0) == 0 &&
           TRY(cuMemSetAccess, begin, size, &access, 1) == 0;
}

static uint64_t allocate_anywhere(size_t size)
{
    uint64_t address;
    CALL(cuMemAlloc_v2, &address, size);
    return address;
}

void runtime_place_buffers(void)
{
    place_buffers(RESERVATION_STEP, back_addresses, allocate_anywhere);
    size_t size;
    for (struct buffer *buffer = buffers; buffer->name; buffer++)
        if (buffer->is_object)
            buffer->now = allocate_anywhere(buffer->size);
        else if (buffer->is_variable)
            CALL(cuModuleGetGlobal_v2, &buffer->now, &size, module, buffer->name);
}

void runtime_write(const struct buffer *to, uint64_t offset, const void *from, size_t size)
{
    CALL(cuMemcpyHtoD_v2, to->now + offset, from, size);
}

void runtime_read(const struct buffer *from, uint64_t offset, void *to, size_t size)
{
    CALL(cuMemcpyDtoH_v2, to, from->now + offset, size);
}

int runtime_launch(void)
{
    struct launch_attribute list[MAX_LAUNCH_ATTRIBUTES + 1] = {{LAUNCH_ATTRIBUTE_COOPERATIVE, {1}}};
    struct launch_config config = {
        .grid = {launch.grid[0], launch.grid[1], launch.grid[2]},
        .block = {launch.block[0], launch.block[1], launch.block[2]},
        .shared_bytes = launch.shared_bytes,
        .attributes = list,
        .attribute_count = launch.cooperative,
    };
    for (const struct attribute *attribute = attributes; attribute->scope; attribute++)
        if (attribute->scope == OF_LAUNCH && config.attribute_count < MAX_LAUNCH_ATTRIBUTES)
            list[config.attribute_count++] = (struct launch_attribute){
                attribute->id, {attribute->value[0], attribute->value[1]}};

    /* A kernel whose arguments are not known one by one takes them as one block. */
    size_t size = launch.parameter_size;
    void *packed[] = {(void *)1, parameters, (void *)2, &size, NULL};
    int is_packed = size && !arguments[0].name;
    CALL(cuCtxSynchronize);
    CALL(cuLaunchKernelEx, &config, function, is_packed ? NULL : argument_addresses(),
         is_packed ? packed : NULL);
    return TRY(cuCtxSynchronize);
}

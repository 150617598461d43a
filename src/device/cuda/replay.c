#include "device/cuda/replay.h"

#include "device/cuda/queue.h"

#include <dlfcn.h>

#include "base/buffer.h"
#include "base/clock.h"

/* The driver moves a reservation whose address is aligned to less. */
#define RESERVATION_ALIGNMENT (32 * MIB)
#define MOST_LAUNCH_ATTRIBUTES 64

static int choose_device(const struct cuda_driver *driver, int count,
                         const struct tape_device *recorded)
{
    int best = 0, best_score = -1;
    for (int ordinal = 0; ordinal < count; ordinal++) {
        struct cuda_device device = {.driver = driver, .ordinal = ordinal};
        struct tape_device present;
        cuda_device_describe(&device, &present);
        int score = 4 * !strcmp(present.architecture, recorded->architecture) +
                    2 * !strcmp(present.name, recorded->name) +
                    (present.ordinal == recorded->ordinal);
        if (score > best_score) {
            best = ordinal;
            best_score = score;
        }
    }
    return best;
}

struct device *cuda_open(const struct tape_device *recorded, struct error *error)
{
    static struct cuda_driver driver;
    void *library = dlopen("libcuda.so.1", RTLD_NOW);
    if (!library) {
        error_format(error, "cannot open the CUDA driver: %s", dlerror());
        return NULL;
    }
    cuda_driver_bind(&driver, dlsym, library);
    int count = 0;
    CUcontext context;
    if (!CUDA_TRY(&driver, error, cuInit, 0) ||
        !CUDA_TRY(&driver, error, cuDeviceGetCount, &count) ||
        !CUDA_TRY(&driver, error, cuCtxCreate_v2, &context, 0,
                  choose_device(&driver, count, recorded)))
        return NULL;
    struct tape_device description;
    struct cuda_device *device = cuda_device_create(&driver, context, &description, error);
    if (!device) {
        driver.cuCtxDestroy_v2(context);
        return NULL;
    }
    device->owns_context = true;
    return &device->base;
}

/* Keeps the first so many of each. */
static void give_addresses_back(struct cuda_device *device, size_t reserved, size_t mapped)
{
    while (device->mapped.count > mapped) {
        struct span span = device->mapped.items[--device->mapped.count];
        device->driver->cuMemUnmap(span.begin, span_size(span));
    }
    while (device->reserved.count > reserved) {
        struct span span = device->reserved.items[--device->reserved.count];
        device->driver->cuMemAddressFree(span.begin, span_size(span));
    }
}

/* A program's own context may be gone by now, and otherwise keeps the scan kernel to its end. */
void cuda_close(struct device *base)
{
    struct cuda_device *device = (struct cuda_device *)base;
    if (device->owns_context) {
        give_addresses_back(device, 0, 0);
        array_free(&device->mapped);
        array_free(&device->reserved);
        device->driver->cuCtxDestroy_v2(device->context);
    }
    free(device);
}

/* Takes the spans from `*next` on that touch once they are widened to multiples of `step`. */
static struct span next_run(const struct span *spans, size_t count, size_t *next, uint64_t step)
{
    struct span run = {round_down(spans[*next].begin, step), round_up(spans[*next].end, step)};
    while (++*next < count && round_down(spans[*next].begin, step) <= run.end)
        run.end = round_up(spans[*next].end, step);
    return run;
}

static bool reserve_run(struct cuda_device *device, struct span run, struct error *error)
{
    CUdeviceptr address;
    if (!array_reserve(&device->reserved, device->reserved.count + 1))
        return error_no_memory(error);
    if (!CUDA_TRY(device->driver, error, cuMemAddressReserve, &address, span_size(run), 0,
                  run.begin, 0))
        return error_prefix(error, "address %#llx", (long long)run.begin);
    array_push(&device->reserved, (struct span){address, address + span_size(run)});
    return address == run.begin ||
           error_set(error, "asked for %#llx to %#llx, the driver gave %#llx", (long long)run.begin,
                     (long long)run.end, (long long)address);
}

static bool map_run(struct cuda_device *device, struct span run, const CUmemAllocationProp *kind,
                    struct error *error)
{
    const struct cuda_driver *driver = device->driver;
    CUmemGenericAllocationHandle physical;
    if (!array_reserve(&device->mapped, device->mapped.count + 1))
        return error_no_memory(error);
    if (!CUDA_TRY(driver, error, cuMemCreate, &physical, span_size(run), kind, 0))
        return false;
    bool mapped = CUDA_TRY(driver, error, cuMemMap, run.begin, span_size(run), 0, physical, 0) &&
                  array_push(&device->mapped, run);
    driver->cuMemRelease(physical);
    CUmemAccessDesc access = {kind->location, CU_MEM_ACCESS_FLAGS_PROT_READWRITE};
    return mapped && CUDA_TRY(driver, error, cuMemSetAccess, run.begin, span_size(run), &access, 1);
}

bool cuda_reserve(struct device *base, const struct span *addresses, size_t count,
                  struct error *error)
{
    CUDA_ENTER(base);
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location = {CU_MEM_LOCATION_TYPE_DEVICE, device->ordinal}};
    size_t granule = 0, reserved = device->reserved.count, mapped = device->mapped.count;
    bool succeeded = CUDA_TRY(driver, error, cuMemGetAllocationGranularity, &granule, &kind,
                              CU_MEM_ALLOC_GRANULARITY_MINIMUM);
    for (size_t next = 0; succeeded && next < count;)
        succeeded =
            reserve_run(device, next_run(addresses, count, &next, RESERVATION_ALIGNMENT), error);
    for (size_t next = 0; succeeded && next < count;)
        succeeded = map_run(device, next_run(addresses, count, &next, granule), &kind, error);
    if (!succeeded)
        give_addresses_back(device, reserved, mapped);
    return succeeded;
}

bool cuda_copy(struct device *base, void *queue, struct device_memory to, struct device_memory from,
               uint64_t size, struct error *error)
{
    CUDA_ENTER(base);
    return cuda_queue_is_usable(driver, queue, error) &&
           CUDA_TRY(driver, error, cuMemcpyDtoDAsync_v2, to.address, from.address, size,
                    cuda_queue_stream(queue));
}

bool cuda_load(struct device *base, struct bytes image, const char *options, void **module,
               struct error *error)
{
    (void)options;
    CUDA_ENTER(base);
    /* The copy is aligned, and ends PTX with a NUL. */
    struct buffer copy = {0};
    buffer_append(&copy, image.data, image.size);
    buffer_u64(&copy, 0);
    char log[256] = "";
    CUjit_option keys[] = {CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES};
    void *values[] = {log, (void *)(sizeof log - 1)};
    CUmodule loaded = NULL;
    bool succeeded = copy.failed ? error_no_memory(error)
                                 : CUDA_TRY(driver, error, cuModuleLoadDataEx, &loaded, copy.data,
                                            COUNT_OF(keys), keys, values);
    buffer_free(&copy);
    *module = loaded;
    if (!succeeded && *log)
        return error_prefix(error, "%.*s", (int)strcspn(log, "\n"), log);
    return succeeded;
}

bool cuda_find_kernel(struct device *base, void *module, const char *symbol, void **kernel,
                      struct error *error)
{
    CUDA_ENTER(base);
    CUfunction function = NULL;
    bool found = CUDA_TRY(driver, error, cuModuleGetFunction, &function, module, symbol);
    *kernel = function;
    return found;
}

bool cuda_find_variable(struct device *base, void *module, const char *symbol,
                        struct device_memory *memory, uint64_t *size, struct error *error)
{
    CUDA_ENTER(base);
    CUdeviceptr address = 0;
    size_t bytes = 0;
    bool found = CUDA_TRY(driver, error, cuModuleGetGlobal_v2, &address, &bytes, module, symbol);
    *memory = (struct device_memory){.address = address};
    *size = bytes;
    return found;
}

static bool apply_attributes(const struct cuda_driver *driver, const struct device_launch *launch,
                             CUlaunchConfig *config, struct error *error)
{
    if (launch->launch->attribute_count >= MOST_LAUNCH_ATTRIBUTES)
        return error_set(error, "the launch has too many attributes");
    for (uint32_t i = 0; i < launch->launch->attribute_count; i++) {
        const struct tape_attribute *attribute = &launch->launch->attributes[i];
        if (attribute->scope == TAPE_ATTRIBUTE_OF_LAUNCH) {
            CUlaunchAttribute *to = &config->attrs[config->numAttrs++];
            to->id = attribute->id;
            memcpy(&to->value, attribute->value, sizeof attribute->value);
        } else if (!CUDA_TRY(driver, error, cuFuncSetAttribute, launch->kernel, attribute->id,
                             (int)attribute->value[0])) {
            return false;
        }
    }
    if (launch->launch->shape.cooperative)
        config->attrs[config->numAttrs++] =
            (CUlaunchAttribute){CU_LAUNCH_ATTRIBUTE_COOPERATIVE, .value.cooperative = 1};
    return true;
}

static bool start(const struct cuda_driver *driver, const CUlaunchConfig *config,
                  const struct device_launch *launch, struct error *error)
{
    size_t size = launch->launch->parameters.size;
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, (void *)launch->launch->parameters.data,
                     CU_LAUNCH_PARAM_BUFFER_SIZE, &size, CU_LAUNCH_PARAM_END};
    return CUDA_TRY(driver, error, cuLaunchKernelEx, config, launch->kernel, NULL,
                    size ? extra : NULL);
}

static bool start_and_time(const struct cuda_driver *driver, const CUlaunchConfig *config,
                           const struct device_launch *launch, uint64_t *nanoseconds,
                           struct error *error)
{
    CUevent events[2] = {NULL};
    float milliseconds = 0;
    bool succeeded =
        CUDA_TRY(driver, error, cuEventCreate, &events[0], 0) &&
        CUDA_TRY(driver, error, cuEventCreate, &events[1], 0) &&
        CUDA_TRY(driver, error, cuEventRecord, events[0], config->hStream) &&
        start(driver, config, launch, error) &&
        CUDA_TRY(driver, error, cuEventRecord, events[1], config->hStream) &&
        CUDA_TRY(driver, error, cuEventSynchronize, events[1]) &&
        CUDA_TRY(driver, error, cuEventElapsedTime, &milliseconds, events[0], events[1]);
    for (size_t i = 0; i < COUNT_OF(events) && events[i]; i++)
        driver->cuEventDestroy_v2(events[i]);
    *nanoseconds = (uint64_t)((double)milliseconds * MILLISECOND);
    return succeeded;
}

bool cuda_launch(struct device *base, void *queue, const struct device_launch *launch,
                 uint64_t *nanoseconds, struct error *error)
{
    CUDA_ENTER(base);
    const struct tape_shape *shape = &launch->launch->shape;
    CUlaunchAttribute attributes[MOST_LAUNCH_ATTRIBUTES] = {0};
    CUlaunchConfig config = {shape->grid[0],      shape->grid[1],  shape->grid[2],
                             shape->block[0],     shape->block[1], shape->block[2],
                             shape->shared_bytes, queue,           .attrs = attributes};
    if (!apply_attributes(driver, launch, &config, error))
        return false;
    return nanoseconds ? start_and_time(driver, &config, launch, nanoseconds, error)
                       : start(driver, &config, launch, error);
}

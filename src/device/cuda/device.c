#include "device/cuda/device.h"

#include <stdio.h>

#include "device/cuda/queue.h"
#include "device/cuda/replay.h"
#include "device/cuda/sketch.h"
#include "device/scan_ptx.h"

/* A green context stays current, since the default streams would be others without it. */
static bool push_context(const struct cuda_device *device)
{
    CUcontext current = NULL;
    device->driver->cuCtxGetCurrent(&current);
    if (current == device->context)
        return false;
    for (size_t i = 0; current && i < COUNT_OF(device->green_contexts); i++)
        if (device->green_contexts[i] == current)
            return false;
    return device->driver->cuCtxPushCurrent_v2(device->context) == CUDA_SUCCESS;
}

static void pop_context(const struct cuda_driver *driver)
{
    CUcontext popped;
    driver->cuCtxPopCurrent_v2(&popped);
}

struct cuda_visit cuda_visit_begin(const struct cuda_device *device)
{
    struct cuda_visit visit = {device->driver, CU_STREAM_CAPTURE_MODE_RELAXED,
                               push_context(device)};
    device->driver->cuThreadExchangeStreamCaptureMode(&visit.mode);
    return visit;
}

void cuda_visit_end(struct cuda_visit *visit)
{
    visit->driver->cuThreadExchangeStreamCaptureMode(&visit->mode);
    if (visit->pushed)
        pop_context(visit->driver);
}

static int attribute_of(const struct cuda_device *device, CUdevice_attribute attribute)
{
    int value = 0;
    device->driver->cuDeviceGetAttribute(&value, attribute, device->ordinal);
    return value;
}

void cuda_device_describe(struct cuda_device *device, struct tape_device *description)
{
    device->driver->cuDeviceGetName(device->name, sizeof device->name - 1, device->ordinal);
    snprintf(device->architecture, sizeof device->architecture, "sm_%d%d",
             attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR),
             attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR));
    *description = (struct tape_device){.runtime = cuda_device_api.runtime,
                                        .name = device->name,
                                        .architecture = device->architecture,
                                        .ordinal = (uint32_t)device->ordinal};
}

static bool find_ordinal(struct cuda_device *device, struct error *error)
{
    CUDA_VISIT(device);
    return CUDA_TRY(device->driver, error, cuCtxGetDevice, &device->ordinal);
}

struct cuda_device *cuda_device_create(const struct cuda_driver *driver, CUcontext context,
                                       struct tape_device *description, struct error *error)
{
    struct cuda_device *device = calloc(1, sizeof *device);
    if (!device) {
        error_format(error, "out of memory");
        return NULL;
    }
    device->base.api = &cuda_device_api;
    device->base.allocation_granule = 256;
    device->driver = driver;
    device->context = context;
    if (!find_ordinal(device, error)) {
        free(device);
        return NULL;
    }
    cuda_device_describe(device, description);
    return device;
}

static bool allocate(struct device *base, uint64_t size, struct device_memory *memory,
                     struct error *error)
{
    CUDA_ENTER(base);
    CUdeviceptr address = 0;
    bool succeeded = CUDA_TRY(driver, error, cuMemAlloc_v2, &address, size);
    *memory = (struct device_memory){.address = address};
    return succeeded;
}

static void release(struct device *base, struct device_memory memory)
{
    CUDA_ENTER(base);
    driver->cuMemFree_v2(memory.address);
}

static uint64_t free_memory(struct device *base)
{
    CUDA_ENTER(base);
    size_t unused, total;
    return driver->cuMemGetInfo_v2(&unused, &total) ? 0 : unused;
}

static bool allocate_host(struct device *base, uint64_t size, struct device_host_memory *memory,
                          struct error *error)
{
    CUDA_ENTER(base);
    CUdeviceptr address = 0;
    if (!CUDA_TRY(driver, error, cuMemHostAlloc, &memory->host, size, CU_MEMHOSTALLOC_DEVICEMAP))
        return false;
    if (!CUDA_TRY(driver, error, cuMemHostGetDevicePointer_v2, &address, memory->host, 0)) {
        driver->cuMemFreeHost(memory->host);
        return false;
    }
    memory->memory = (struct device_memory){.address = address};
    return true;
}

static void release_host(struct device *base, struct device_host_memory memory)
{
    CUDA_ENTER(base);
    driver->cuMemFreeHost(memory.host);
}

static bool create_queue(struct device *base, void **queue, struct error *error)
{
    CUDA_ENTER(base);
    CUstream stream = NULL;
    bool succeeded = CUDA_TRY(driver, error, cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    *queue = stream;
    return succeeded;
}

static void destroy_queue(struct device *base, void *queue)
{
    CUDA_ENTER(base);
    driver->cuStreamDestroy_v2(queue);
}

static enum device_queue_state poll_queue(struct device *base, void *queue, struct error *error)
{
    CUDA_ENTER(base);
    if (!cuda_queue_lock(driver, queue, NULL))
        return DEVICE_QUEUE_BUSY;
    CUresult result = driver->cuStreamQuery(cuda_queue_stream(queue));
    cuda_gate_unlock();
    if (result == CUDA_SUCCESS)
        return DEVICE_QUEUE_IDLE;
    if (result == CUDA_ERROR_NOT_READY)
        return DEVICE_QUEUE_BUSY;
    error_format(error, "%s", cuda_driver_error_name(driver, result));
    return DEVICE_QUEUE_FAILED;
}

/* It waits for an event, so that the gate is free meanwhile. */
static bool wait_for_queue(struct device *base, void *queue, struct error *error)
{
    CUDA_ENTER(base);
    if (!cuda_queue_lock(driver, queue, error))
        return false;
    CUevent event = NULL;
    CUresult result = driver->cuEventCreate(&event, CU_EVENT_DISABLE_TIMING)
                          ?: driver->cuEventRecord(event, cuda_queue_stream(queue));
    cuda_gate_unlock();
    result = result ?: driver->cuEventSynchronize(event);
    if (event)
        driver->cuEventDestroy_v2(event);
    return !result || error_set(error, "%s", cuda_driver_error_name(driver, result));
}

static bool fill(struct device *base, void *queue, struct device_memory memory, uint8_t byte,
                 uint64_t size, struct error *error)
{
    CUDA_ENTER(base);
    return cuda_queue_is_usable(driver, queue, error) &&
           CUDA_TRY(driver, error, cuMemsetD8Async, memory.address, byte, size,
                    cuda_queue_stream(queue));
}

static bool read_memory(struct device *base, void *queue, struct device_memory from, void *to,
                        uint64_t size, struct error *error)
{
    CUDA_ENTER(base);
    return cuda_queue_is_usable(driver, queue, error) &&
           CUDA_TRY(driver, error, cuMemcpyDtoHAsync_v2, to, from.address, size,
                    cuda_queue_stream(queue));
}

static bool write_memory(struct device *base, void *queue, struct device_memory to,
                         const void *from, uint64_t size, struct error *error)
{
    CUDA_ENTER(base);
    return cuda_queue_is_usable(driver, queue, error) &&
           CUDA_TRY(driver, error, cuMemcpyHtoDAsync_v2, to.address, from, size,
                    cuda_queue_stream(queue));
}

static void overwrite(char *text, const char *old, const char *new)
{
    for (char *found = text; (found = strstr(found, old));)
        found = mempcpy(found, new, strlen(new));
}

/* A graph's kernels overlap by a kind of edge that came with CUDA 12.3. */
static bool can_start_early(const struct cuda_device *device)
{
    return attribute_of(device, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR) >= 9 &&
           cuda_driver_has(device->driver->cuGraphAddDependencies_v2);
}

bool cuda_load_own(struct cuda_device *device, const char *ptx, void **module, struct error *error)
{
    char *text = strdup(ptx);
    if (!text)
        return error_no_memory(error);
    if (can_start_early(device)) {
        overwrite(text, ".version 6.3\n.target sm_70", ".version 7.8\n.target sm_90");
        overwrite(text, "/*", "  ");
        overwrite(text, "*/", "  ");
    }
    bool loaded = cuda_load(&device->base, bytes_of_text(text), "", module, error);
    free(text);
    return loaded;
}

static bool prepare_scan(struct device *base, struct error *error)
{
    CUDA_ENTER(base);
    void *module = NULL;
    if (!cuda_load_own(device, scan_ptx, &module, error))
        return false;
    int blocks = 1;
    for (int i = SCAN_ENTRIES; i-- > 0;) {
        CUfunction *entry = &device->scan_entries[i];
        if (!CUDA_TRY(driver, error, cuModuleGetFunction, entry, module, scan_entry_names[i]))
            return false;
        /* Drivers from before cuFuncLoad load a function when asked for its occupancy. */
        driver->cuFuncLoad(*entry);
        driver->cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, *entry, SCAN_DEFAULT_THREADS,
                                                            0);
    }
    int processors = attribute_of(device, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    base->scan_blocks = (uint32_t)MAX(blocks * processors, 1);
    base->early_scan_blocks = can_start_early(device) ? (uint32_t)processors / 2 : 0;
    return true;
}

bool cuda_launch_own(const struct cuda_device *device, void *queue, struct cuda_own_launch launch,
                     struct error *error)
{
    const struct cuda_driver *driver = device->driver;
    bool pushed = push_context(device);
    CUlaunchAttribute early = {CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {launch.blocks, 1, 1, launch.threads, 1, 1, 0, cuda_queue_stream(queue),
                             &early,        1};
    bool succeeded = cuda_queue_is_usable(driver, queue, error) &&
                     (launch.starts_early ? CUDA_TRY(driver, error, cuLaunchKernelEx, &config,
                                                     launch.entry, &launch.parameter, NULL)
                                          : CUDA_TRY(driver, error, cuLaunchKernel, launch.entry,
                                                     launch.blocks, 1, 1, launch.threads, 1, 1, 0,
                                                     config.hStream, &launch.parameter, NULL));
    if (pushed)
        pop_context(driver);
    return succeeded;
}

static bool scan(struct device *base, void *queue, const struct device_scan *job,
                 struct error *error)
{
    const struct cuda_device *device = (struct cuda_device *)base;
    struct scan_launch launch;
    scan_launch_prepare(&launch, base, job);
    return cuda_launch_own(device, queue,
                           (struct cuda_own_launch){device->scan_entries[launch.entry],
                                                    launch.blocks, SCAN_DEFAULT_THREADS,
                                                    &launch.parameter,
                                                    job->follows_sketch && base->early_scan_blocks},
                           error);
}

static bool gather(struct device *base, void *queue, struct scan_gather *job, struct error *error)
{
    const struct cuda_device *device = (struct cuda_device *)base;
    return cuda_launch_own(device, queue,
                           (struct cuda_own_launch){device->scan_entries[SCAN_ENTRY_GATHER],
                                                    scan_blocks_for(base, job->chunks),
                                                    SCAN_DEFAULT_THREADS, .parameter = job},
                           error);
}

const struct device_api cuda_device_api = {
    .runtime = "cuda",
    .images = &cuda_image_api,
    .allocate = allocate,
    .release = release,
    .free_memory = free_memory,
    .allocate_host = allocate_host,
    .release_host = release_host,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .poll = poll_queue,
    .wait = wait_for_queue,
    .fill = fill,
    .read = read_memory,
    .write = write_memory,
    .can_watch = true,
    .prepare_scan = prepare_scan,
    .scan = scan,
    .gather = gather,
    .prepare_sketch = cuda_sketch_prepare,
    .sketch = cuda_sketch_enqueue,
    .open = cuda_open,
    .close = cuda_close,
    .reserve = cuda_reserve,
    .copy = cuda_copy,
    .load = cuda_load,
    .find_kernel = cuda_find_kernel,
    .find_variable = cuda_find_variable,
    .launch = cuda_launch,
};

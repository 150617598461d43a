#include "device/hip/device.h"

#include <stdio.h>
#include <strings.h>

#include "device/hip/compile.h"
#include "device/hip/replay.h"
#include "device/hip/sketch.h"

#define SCAN_BLOCKS_PER_UNIT 16

static bool allocate(struct device *base, uint64_t size, struct device_memory *memory,
                     struct error *error)
{
    HIP_ENTER(base);
    void *pointer = NULL;
    bool allocated = HIP_CALL(runtime, error, hipMalloc, &pointer, size);
    *memory = (struct device_memory){.address = (uintptr_t)pointer};
    return allocated;
}

static void release(struct device *base, struct device_memory memory)
{
    HIP_ENTER(base);
    runtime->hipFree(hip_pointer(memory));
}

static uint64_t free_memory(struct device *base)
{
    HIP_ENTER(base);
    size_t unused, total;
    return HIP_TRY(runtime, NULL, hipMemGetInfo, &unused, &total) ? unused : 0;
}

static bool allocate_host(struct device *base, uint64_t size, struct device_host_memory *memory,
                          struct error *error)
{
    HIP_ENTER(base);
    /* Coherent, so that the host sees results while the stream goes on. chipStar's always is. */
    unsigned flags = hipHostMallocPortable | hipHostMallocMapped |
                     (runtime->is_chipstar ? 0 : hipHostMallocCoherent);
    void *host, *view;
    if (!HIP_CALL(runtime, error, hipHostMalloc, &host, size, flags))
        return false;
    if (!HIP_CALL(runtime, error, hipHostGetDevicePointer, &view, host, 0)) {
        runtime->hipHostFree(host);
        return false;
    }
    *memory = (struct device_host_memory){host, {.address = (uintptr_t)view}};
    return true;
}

static void release_host(struct device *base, struct device_host_memory memory)
{
    HIP_ENTER(base);
    runtime->hipHostFree(memory.host);
}

static bool create_queue(struct device *base, void **queue, struct error *error)
{
    HIP_ENTER(base);
    return HIP_CALL(runtime, error, hipStreamCreateWithFlags, (hipStream_t *)queue,
                    hipStreamNonBlocking);
}

static void destroy_queue(struct device *base, void *queue)
{
    HIP_ENTER(base);
    runtime->hipStreamDestroy(queue);
}

static enum device_queue_state poll_queue(struct device *base, void *queue, struct error *error)
{
    HIP_ENTER(base);
    hipError_t status = runtime->hipStreamQuery(queue);
    /* ROCm 5.6 to 6.0 answers for no stream while any is being captured. */
    if (status == hipSuccess || status == hipErrorNotReady ||
        status == hipErrorStreamCaptureUnsupported)
        return status == hipSuccess ? DEVICE_QUEUE_IDLE : DEVICE_QUEUE_BUSY;
    error_format(error, "%s", runtime->hipGetErrorName(status));
    return DEVICE_QUEUE_FAILED;
}

static bool wait_for_queue(struct device *base, void *queue, struct error *error)
{
    HIP_ENTER(base);
    return HIP_CALL(runtime, error, hipStreamSynchronize, queue);
}

static bool fill(struct device *base, void *queue, struct device_memory memory, uint8_t byte,
                 uint64_t size, struct error *error)
{
    HIP_ENTER(base);
    return HIP_CALL(runtime, error, hipMemsetAsync, hip_pointer(memory), byte, size, queue);
}

static bool transfer(struct device *base, void *queue, void *to, const void *from, uint64_t size,
                     hipMemcpyKind kind, struct error *error)
{
    HIP_ENTER(base);
    /* Device memory may be pinned memory, but chipStar can work that out on some devices only. */
    return HIP_CALL(runtime, error, hipMemcpyAsync, to, from, size,
                    runtime->is_chipstar ? kind : hipMemcpyDefault, queue);
}

static bool read_memory(struct device *base, void *queue, struct device_memory from, void *to,
                        uint64_t size, struct error *error)
{
    return transfer(base, queue, to, hip_pointer(from), size, hipMemcpyDeviceToHost, error);
}

static bool write_memory(struct device *base, void *queue, struct device_memory to,
                         const void *from, uint64_t size, struct error *error)
{
    return transfer(base, queue, hip_pointer(to), from, size, hipMemcpyHostToDevice, error);
}

static bool copy(struct device *base, void *queue, struct device_memory to,
                 struct device_memory from, uint64_t size, struct error *error)
{
    return transfer(base, queue, hip_pointer(to), hip_pointer(from), size, hipMemcpyDeviceToDevice,
                    error);
}

static bool prepare_scan(struct device *base, struct error *error)
{
    HIP_ENTER(base);
    if (device->scan_module)
        return true;
    char threads[32];
    snprintf(threads, sizeof threads, "-DSCAN_THREADS=%u", device->scan_threads);
    if (!hip_compile_cached(runtime, device->architecture, scan_address_source, threads,
                            &device->scan_code, error) ||
        !HIP_CALL(runtime, error, hipModuleLoadData, &device->scan_module, device->scan_code.data))
        return error_prefix(error, "the scan kernel");
    for (int entry = 0; entry < SCAN_ENTRIES; entry++)
        if (!HIP_CALL(runtime, error, hipModuleGetFunction, &device->scan_entries[entry],
                      device->scan_module, scan_entry_names[entry]))
            return false;
    return true;
}

static bool launch_entry(struct device *base, void *queue, enum scan_entry entry, uint32_t blocks,
                         void *parameter, struct error *error)
{
    HIP_ENTER(base);
    bool alone = device->mirrored_ranges > 0;
    return (!alone || HIP_CALL(runtime, error, hipDeviceSynchronize)) &&
           HIP_CALL(runtime, error, hipModuleLaunchKernel, device->scan_entries[entry], blocks, 1,
                    1, device->scan_threads, 1, 1, 0, queue, &parameter, NULL) &&
           (!alone || HIP_CALL(runtime, error, hipStreamSynchronize, queue));
}

static bool scan(struct device *base, void *queue, const struct device_scan *scan,
                 struct error *error)
{
    struct scan_launch launch;
    scan_launch_prepare(&launch, base, scan);
    return launch_entry(base, queue, launch.entry, launch.blocks, &launch.parameter, error);
}

static bool gather(struct device *base, void *queue, struct scan_gather *job, struct error *error)
{
    return launch_entry(base, queue, SCAN_ENTRY_GATHER, scan_blocks_for(base, job->chunks), job,
                        error);
}

static void close_device(struct device *base)
{
    struct hip_device *device = (struct hip_device *)base;
    const struct hip_runtime runtime = device->runtime;
    HIP_VISIT(&runtime, device->ordinal);
    hip_replay_close(device);
    if (device->scan_module)
        runtime.hipModuleUnload(device->scan_module);
    if (device->sketch_module)
        runtime.hipModuleUnload(device->sketch_module);
    buffer_free(&device->scan_code);
    buffer_free(&device->sketch_code);
    free(device);
}

const struct device_api hip_device_api = {
    .runtime = "hip",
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
    .prepare_sketch = hip_sketch_prepare,
    .sketch = hip_sketch_enqueue,
    .open = hip_replay_open,
    .close = close_device,
    .reserve = hip_replay_reserve,
    .copy = copy,
    .images = &hip_image_api,
    .load = hip_replay_load,
    .find_kernel = hip_replay_find_kernel,
    .find_variable = hip_replay_find_variable,
    .launch = hip_replay_launch,
};

static bool read_names(struct hip_device *device, struct error *error)
{
    const struct hip_runtime *runtime = &device->runtime;
    union {
        hipDeviceProp_tR0600 since_6;
        hipDeviceProp_t before_6;
    } properties = {0};
    bool since_6 = runtime->has_rocm6_layouts;
    if (since_6 ? !HIP_TRY(runtime, error, hipGetDevicePropertiesR0600, &properties.since_6,
                           device->ordinal)
                : !HIP_TRY(runtime, error, hipGetDeviceProperties, &properties.before_6,
                           device->ordinal))
        return false;
    const char *architecture =
        since_6 ? properties.since_6.gcnArchName : properties.before_6.gcnArchName;
    snprintf(device->name, sizeof device->name, "%.255s", properties.since_6.name);
    snprintf(device->architecture, sizeof device->architecture, "%.255s",
             runtime->is_chipstar ? HIP_SPIRV_ARCHITECTURE : architecture);
    return true;
}

/* HIP has no word for it. chipStar is told to take a processor, or PoCL names it as one. */
static bool is_processor(const struct hip_device *device)
{
    return device->runtime.is_chipstar &&
           (strcasecmp(getenv("CHIP_DEVICE_TYPE") ?: "", "cpu") == 0 ||
            strncmp(device->name, "cpu-", 4) == 0);
}

struct hip_device *hip_device_create(const struct hip_runtime *runtime, int ordinal,
                                     struct tape_device *description, struct error *error)
{
    HIP_VISIT(runtime, ordinal);
    struct hip_device *device = malloc(sizeof *device);
    if (!device)
        return error_format(error, "out of memory"), NULL;
    *device =
        (struct hip_device){.base.api = &hip_device_api, .runtime = *runtime, .ordinal = ordinal};
    int units;
    if (!read_names(device, error) || !HIP_CALL(runtime, error, hipDeviceGetAttribute, &units,
                                                hipDeviceAttributeMultiprocessorCount, ordinal)) {
        free(device);
        return NULL;
    }
    device->scan_threads = is_processor(device) ? 1 : SCAN_DEFAULT_THREADS;
    device->base.scan_blocks = (uint32_t)MAX(units, 1) * SCAN_BLOCKS_PER_UNIT;
    *description = (struct tape_device){
        .runtime = hip_device_api.runtime,
        .name = device->name,
        .architecture = device->architecture,
        .ordinal = (uint32_t)ordinal,
    };
    return device;
}

/* Runs the scan kernel once for each range, and reads the results back without waiting. */
#include <stdio.h>

#include "base/text.h"
#include "device/opencl/device.h"
#include "device/scan_launch.h"

#define GROUPS_PER_UNIT 8
#define FEWEST_THREADS 32 /* other than one */

extern const char scan_opencl_source[];

void opencl_scan_init(struct opencl_device *device, const cl_device_id *ids)
{
    clGetDeviceInfo_fn *get = device->cl.clGetDeviceInfo;
    size_t threads = SCAN_DEFAULT_THREADS;
    cl_uint units = 1;
    bool all_cpus = true;
    for (const cl_device_id *id = ids; *id; id++) {
        size_t largest = OPENCL_VALUE(size_t, get, *id, CL_DEVICE_MAX_WORK_GROUP_SIZE);
        cl_uint its_units = OPENCL_VALUE(cl_uint, get, *id, CL_DEVICE_MAX_COMPUTE_UNITS);
        while (threads > largest)
            threads /= 2;
        units = MAX(units, its_units);
        all_cpus &= opencl_device_is_cpu(&device->cl, *id);
    }
    device->scan =
        (struct opencl_scan){.lock = PTHREAD_MUTEX_INITIALIZER,
                             .threads = all_cpus || threads < FEWEST_THREADS ? 1 : threads};
    device->device.scan_blocks = units * GROUPS_PER_UNIT;
}

void opencl_scan_free(struct opencl_device *device)
{
    struct opencl_scan *scan = &device->scan;
    if (scan->addresses)
        device->cl.clReleaseMemObject(scan->addresses);
    buffer_free(&scan->addressed);
}

/* Kernels cannot read the host's table, so each new one is copied. */
static bool upload_addresses(struct opencl_device *device, const struct device_scan *job,
                             struct error *error)
{
    struct opencl_scan *scan = &device->scan;
    size_t size = job->address_count * sizeof(struct scan_address);
    if (!size || (size == scan->addressed.size &&
                  memcmp(scan->addressed.data, job->addresses.host, size) == 0))
        return true;
    cl_int status;
    cl_mem table =
        device->cl.clCreateBuffer(device->context, CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR, size,
                                  job->addresses.host, &status);
    if (!opencl_check(status, "clCreateBuffer", error))
        return false;
    opencl_scan_free(device);
    scan->addresses = table;
    buffer_append(&scan->addressed, job->addresses.host, size);
    return true;
}

cl_int opencl_set_memory(struct opencl_device *device, cl_kernel kernel, cl_uint index,
                         struct device_memory memory)
{
    const struct opencl_library *cl = &device->cl;
    cl_ulong offset = memory.handle ? memory.address : 0;
    cl_int status =
        memory.handle
            ? cl->clSetKernelArg(kernel, index, sizeof memory.handle, &memory.handle)
            : cl->clSetKernelArgSVMPointer(kernel, index, (void *)(uintptr_t)memory.address);
    return status ?: cl->clSetKernelArg(kernel, index + 1, sizeof offset, &offset);
}

static bool launch(struct opencl_device *device, void *queue, const struct device_scan_range *range,
                   struct device_memory sums, uint32_t address_count, struct error *error)
{
    struct opencl_scan *scan = &device->scan;
    clSetKernelArg_fn *set = device->cl.clSetKernelArg;
    cl_mem addresses = scan->addresses ?: scan->done.handle;
    cl_uint has_states = !range->value_only;
    cl_int status = opencl_set_memory(device, scan->kernel, 0, range->data);
    status = status ?: opencl_set_memory(device, scan->kernel, 2, range->states);
    status = status ?: opencl_set_memory(device, scan->kernel, 4, sums);
    status = status ?: set(scan->kernel, 6, sizeof addresses, &addresses);
    status = status ?: set(scan->kernel, 7, sizeof address_count, &address_count);
    status = status ?: set(scan->kernel, 8, sizeof range->size, &range->size);
    status = status ?: set(scan->kernel, 9, sizeof range->first_chunk, &range->first_chunk);
    status = status ?: set(scan->kernel, 10, sizeof has_states, &has_states);
    status = status ?: set(scan->kernel, 11, sizeof range->value_offset, &range->value_offset);
    status = status ?: set(scan->kernel, 12, sizeof range->value_size, &range->value_size);

    uint64_t chunks = MAX(divide_up(range->size, DIGEST_CHUNK_SIZE), 1);
    size_t threads = MIN(chunks, device->device.scan_blocks) * scan->threads;
    return opencl_check(status, "clSetKernelArg", error) &&
           OPENCL_ENQUEUE(queue, error, clEnqueueNDRangeKernel, scan->kernel, 1, NULL, &threads,
                          &scan->threads);
}

static bool launch_all(struct opencl_device *device, void *queue, const struct device_scan *job,
                       struct error *error)
{
    pthread_mutex_lock(&device->scan.lock);
    bool queued = upload_addresses(device, job, error);
    for (uint32_t i = 0; queued && i < job->range_count; i++)
        queued = launch(device, queue, &job->ranges[i],
                        device_memory_at(job->sums, i * sizeof(struct scan_result)),
                        job->address_count, error);
    pthread_mutex_unlock(&device->scan.lock);
    return queued;
}

bool opencl_scan_enqueue(struct device *base, void *untyped, const struct device_scan *job,
                         struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    struct opencl_queue *queue = untyped;
    struct scan_result *results = job->results.host;
    digest_u32 *done = &results[job->range_count].changed;
    uint64_t size = job->range_count * sizeof *results;
    return launch_all(device, queue, job, error) &&
           opencl_memory_read(base, queue, job->sums, results, size, error) &&
           opencl_memory_fill(base, queue, job->sums, 0, size, error) &&
           opencl_memory_read(base, queue, device->scan.done, done, sizeof *done, error) &&
           opencl_check(device->cl.clFlush(queue->handle), "clFlush", error);
}

/* A kernel that needs many registers may not fit the work-group that the device allows. */
static bool build(struct opencl_device *device, struct error *error)
{
    struct opencl_scan *scan = &device->scan;
    struct bytes source = bytes_of(scan_opencl_source, strlen(scan_opencl_source));
    for (;; scan->threads = scan->threads > FEWEST_THREADS ? scan->threads / 2 : 1) {
        struct short_text options;
        snprintf(options.text, sizeof options.text, "-w -DSCAN_THREADS=%u",
                 (unsigned)scan->threads);
        void *program, *kernel;
        if (!opencl_program_load(&device->device, source, options.text, &program, error) ||
            !opencl_program_find_kernel(&device->device, program, "kerntape_scan", &kernel, error))
            return error_prefix(error, "the scan kernel");
        scan->kernel = kernel;
        if (scan->threads == 1 ||
            scan->threads <= OPENCL_VALUE(size_t, device->cl.clGetKernelWorkGroupInfo, kernel,
                                          device->id, CL_KERNEL_WORK_GROUP_SIZE))
            return true;
    }
}

/* Some runtimes compile a kernel at its first launch, which must not be left to the exit. */
bool opencl_scan_prepare(struct device *base, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    struct opencl_scan *scan = &device->scan;
    if (scan->done.handle)
        return true;
    if (!build(device, error) ||
        !opencl_memory_allocate(base, sizeof(struct scan_result), &scan->done, error))
        return false;
    struct device_scan_range nothing = {.data = scan->done, .states = scan->done};
    /* The word is 1, for "no others to wait for": the results are read before it, in order. */
    return opencl_memory_fill(base, device->queue, scan->done, 0, sizeof(digest_u32), error) &&
           opencl_memory_fill(base, device->queue, scan->done, 1, 1, error) &&
           launch(device, device->queue, &nothing, scan->done, 0, error) &&
           opencl_queue_wait(device->queue, error);
}

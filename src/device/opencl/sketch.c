/* Runs the sketch kernels for each array, and reads the results back without waiting. */
#include <stdio.h>

#include "base/text.h"
#include "device/opencl/device.h"

extern const char sketch_opencl_source[];

static bool run(struct opencl_device *device, void *queue, cl_kernel kernel, cl_int status,
                uint32_t blocks, struct error *error)
{
    size_t threads = blocks * device->sketch.threads;
    return opencl_check(status, "clSetKernelArg", error) &&
           OPENCL_ENQUEUE(queue, error, clEnqueueNDRangeKernel, kernel, 1, NULL, &threads,
                          &device->sketch.threads);
}

static bool launch(struct opencl_device *device, void *queue, const struct device_sketch *job,
                   uint32_t index, struct error *error)
{
    clSetKernelArg_fn *set = device->cl.clSetKernelArg;
    cl_kernel read = device->sketch.read, join = device->sketch.join;
    const struct device_array *array = &job->arrays[index];
    uint32_t blocks = sketch_shape_blocks(&array->shape);
    cl_int status = opencl_set_memory(device, read, 0, job->room);
    status = status ?: opencl_set_memory(device, read, 2, array->data);
    status = status ?: set(read, 4, sizeof array->shape, &array->shape);
    status = status ?: opencl_set_memory(device, join, 0, job->room);
    status = status ?: set(join, 2, sizeof blocks, &blocks);
    status = status ?: set(join, 3, sizeof index, &index);
    return run(device, queue, read, status, blocks, error) &&
           run(device, queue, join, status, 1, error);
}

bool opencl_sketch_enqueue(struct device *base, void *queue, const struct device_sketch *job,
                           struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    bool queued = true;
    pthread_mutex_lock(&device->scan.lock);
    for (uint32_t i = 0; queued && i < job->count; i++)
        queued = launch(device, queue, job, i, error);
    pthread_mutex_unlock(&device->scan.lock);
    return queued &&
           opencl_memory_read(base, queue,
                              device_memory_at(job->room, offsetof(struct sketch_room, results)),
                              job->results.host, job->count * sizeof(struct sketch), error);
}

static bool fits(struct opencl_device *device, cl_kernel kernel)
{
    return device->sketch.threads <= OPENCL_VALUE(size_t, device->cl.clGetKernelWorkGroupInfo,
                                                  kernel, device->id, CL_KERNEL_WORK_GROUP_SIZE);
}

static bool build(struct opencl_device *device, struct error *error)
{
    struct opencl_sketch *sketch = &device->sketch;
    struct device *base = &device->device;
    for (sketch->threads = device->scan.threads;; sketch->threads /= 2) {
        struct short_text options;
        snprintf(options.text, sizeof options.text, "-w -DSCAN_THREADS=%u",
                 (unsigned)sketch->threads);
        void *program, *read, *join;
        if (!opencl_program_load(base, bytes_of_text(sketch_opencl_source), options.text, &program,
                                 error) ||
            !opencl_program_find_kernel(base, program, "kerntape_sketch_read", &read, error) ||
            !opencl_program_find_kernel(base, program, "kerntape_sketch_join", &join, error))
            return false;
        sketch->read = read;
        sketch->join = join;
        if (sketch->threads == 1 || (fits(device, read) && fits(device, join)))
            return true;
    }
}

/* Some runtimes compile a kernel at its first launch, which must not be left to the exit. */
bool opencl_sketch_prepare(struct device *base, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    struct device_array byte = {.shape = {SKETCH_U8, 0, 1, 1, {1}, {1}}};
    struct device_sketch job = {.arrays = &byte, .count = 1};
    if (!build(device, error) ||
        !opencl_memory_allocate(base, sizeof(struct sketch_room), &job.room, error))
        return false;
    byte.data = job.room;
    bool ran =
        launch(device, device->queue, &job, 0, error) && opencl_queue_wait(device->queue, error);
    opencl_memory_release(base, job.room);
    return ran;
}

#include "device/opencl/device.h"

#include <dlfcn.h>

#include "base/clock.h"

#define LIBRARY_NAME "libOpenCL.so.1"
#define MAX_PLATFORMS 32
#define MAX_DEVICES 64

static bool create_queue(struct device *base, void **result, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_int status;
    cl_command_queue handle = device->cl.clCreateCommandQueue(
        device->context, device->id, device->replaying ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
    if (!opencl_check(status, "clCreateCommandQueue", error))
        return false;

    struct opencl_queue *queue = malloc(sizeof *queue);
    pthread_mutex_lock(&device->lock);
    bool listed = queue && array_push(&device->queues, queue);
    pthread_mutex_unlock(&device->lock);
    if (!listed) {
        device->cl.clReleaseCommandQueue(handle);
        free(queue);
        return error_no_memory(error);
    }
    opencl_queue_init(queue, &device->cl, handle, false);
    *result = queue;
    return true;
}

static void destroy_queue(struct device *base, void *untyped)
{
    struct opencl_device *device = opencl_device_of(base);
    struct opencl_queue *queue = untyped;
    pthread_mutex_lock(&device->lock);
    array_each (listed, &device->queues)
        if (*listed == queue)
            *listed = device->queues.items[--device->queues.count];
    pthread_mutex_unlock(&device->lock);
    opencl_queue_free(queue);
    device->cl.clReleaseCommandQueue(queue->handle);
    free(queue);
}

static enum device_queue_state poll_queue(struct device *device, void *queue, struct error *error)
{
    (void)device;
    return opencl_queue_poll(queue, error);
}

static bool wait_for_queue(struct device *device, void *queue, struct error *error)
{
    (void)device;
    return opencl_queue_wait(queue, error);
}

/*
 * PoCL's threads let go of a finished command later than a wait for it returns. Ours must not keep
 * the context beyond the program's last release: PoCL 3.1 can abort over a context too many.
 */
static void release_once_idle(const struct opencl_library *cl, cl_context context)
{
    const cl_uint programs_and_this = 2;
    for (int tries = 0; tries < 200; tries++) {
        if (OPENCL_VALUE(cl_uint, cl->clGetContextInfo, context, CL_CONTEXT_REFERENCE_COUNT) <=
            programs_and_this)
            break;
        clock_sleep(MILLISECOND);
    }
    cl->clReleaseContext(context);
}

static void close_device(struct device *base)
{
    struct opencl_device *device = opencl_device_of(base);
    bool retained = !device->replaying && opencl_device_is_cpu(&device->cl, device->id) &&
                    device->cl.clRetainContext(device->context) == CL_SUCCESS;
    array_each (queue, &device->queues)
        opencl_queue_wait(*queue, NULL);
    opencl_scan_free(device);
    array_each (kernel, &device->kernels)
        device->cl.clReleaseKernel(*kernel);
    array_each (program, &device->programs)
        device->cl.clReleaseProgram(*program);
    opencl_memory_release_all(device);
    while (device->queues.count)
        destroy_queue(base, device->queues.items[device->queues.count - 1]);
    if (device->replaying)
        device->cl.clReleaseContext(device->context);
    else if (retained)
        release_once_idle(&device->cl, device->context);
    array_free(&device->kernels);
    array_free(&device->programs);
    array_free(&device->queues);
    free(device);
}

bool opencl_device_is_cpu(const struct opencl_library *cl, cl_device_id id)
{
    cl_device_type type = OPENCL_VALUE(cl_device_type, cl->clGetDeviceInfo, id, CL_DEVICE_TYPE);
    return type & CL_DEVICE_TYPE_CPU;
}

struct opencl_device *opencl_device_attach(const struct opencl_library *cl, cl_context context,
                                           struct error *error)
{
    cl_device_id *ids = OPENCL_LIST(cl->clGetContextInfo, context, CL_CONTEXT_DEVICES);
    struct opencl_device *device = ids && *ids ? malloc(sizeof *device) : NULL;
    if (!device) {
        free(ids);
        error_format(error, "cannot list the devices of an OpenCL context");
        return NULL;
    }
    *device = (struct opencl_device){.device.api = &opencl_device_api,
                                     .cl = *cl,
                                     .context = context,
                                     .id = *ids,
                                     .lock = PTHREAD_MUTEX_INITIALIZER};
    opencl_scan_init(device, ids);
    free(ids);

    void *queue;
    if (!create_queue(&device->device, &queue, error)) {
        close_device(&device->device);
        return NULL;
    }
    device->queue = queue;
    return device;
}

/* The recorded name comes first, then any device that is no CPU. */
static int likeness(const struct opencl_library *cl, cl_device_id id, const char *recorded_name)
{
    char *name = OPENCL_LIST(cl->clGetDeviceInfo, id, CL_DEVICE_NAME);
    bool same = name && strcmp(name, recorded_name) == 0;
    free(name);
    return same ? 3 : opencl_device_is_cpu(cl, id) ? 1 : 2;
}

static cl_device_id choose_device(const struct opencl_library *cl, const char *recorded_name)
{
    cl_platform_id platforms[MAX_PLATFORMS] = {0};
    cl_device_id chosen = NULL;
    int best = 0;
    cl->clGetPlatformIDs(MAX_PLATFORMS, platforms, NULL);
    for (size_t p = 0; p < MAX_PLATFORMS && platforms[p]; p++) {
        cl_device_id ids[MAX_DEVICES] = {0};
        cl->clGetDeviceIDs(platforms[p], CL_DEVICE_TYPE_ALL, MAX_DEVICES, ids, NULL);
        for (size_t d = 0; d < MAX_DEVICES && ids[d]; d++) {
            int score = likeness(cl, ids[d], recorded_name);
            if (score > best) {
                best = score;
                chosen = ids[d];
            }
        }
    }
    return chosen;
}

static cl_context create_context(struct opencl_library *cl, const char *recorded_name,
                                 struct error *error)
{
    void *library = dlopen(LIBRARY_NAME, RTLD_NOW);
    if (!library) {
        error_format(error, "cannot open OpenCL: %s", dlerror());
        return NULL;
    }
    if (!opencl_library_load(cl, dlsym, library, error))
        return NULL;
    cl_device_id id = choose_device(cl, recorded_name);
    if (!id) {
        error_format(error, "OpenCL finds no device; pocl-opencl-icd provides one on the CPU");
        return NULL;
    }
    cl_int status;
    cl_context context = cl->clCreateContext(NULL, 1, &id, NULL, NULL, &status);
    return opencl_check(status, "clCreateContext", error) ? context : NULL;
}

static struct device *open_device(const struct tape_device *recorded, struct error *error)
{
    struct opencl_library cl;
    cl_context context = create_context(&cl, recorded->name, error);
    if (!context)
        return NULL;
    struct opencl_device *device = opencl_device_attach(&cl, context, error);
    if (!device) {
        cl.clReleaseContext(context);
        return NULL;
    }
    device->replaying = true;
    return &device->device;
}

const struct device_api opencl_device_api = {
    .runtime = "opencl",
    .images = &opencl_image_api,
    .allocate = opencl_memory_allocate,
    .release = opencl_memory_release,
    .allocate_host = opencl_memory_allocate_host,
    .release_host = opencl_memory_release_host,
    .create_queue = create_queue,
    .destroy_queue = destroy_queue,
    .poll = poll_queue,
    .wait = wait_for_queue,
    .fill = opencl_memory_fill,
    .read = opencl_memory_read,
    .write = opencl_memory_write,
    .prepare_scan = opencl_scan_prepare,
    .scan = opencl_scan_enqueue,
    .prepare_sketch = opencl_sketch_prepare,
    .sketch = opencl_sketch_enqueue,
    .open = open_device,
    .close = close_device,
    .reserve = opencl_memory_reserve,
    .allocate_addressed = opencl_memory_allocate_shared,
    .copy = opencl_memory_copy,
    .load = opencl_program_load,
    .find_kernel = opencl_program_find_kernel,
    .find_variable = opencl_program_find_variable,
    .launch = opencl_program_launch,
};

#include <sys/mman.h>
#include <unistd.h>

#include "device/opencl/device.h"

static void *pointer_of(struct device_memory memory)
{
    return (void *)(uintptr_t)memory.address;
}

static cl_mem create_buffer(struct opencl_device *device, cl_mem_flags flags, uint64_t size,
                            struct error *error)
{
    cl_int status;
    cl_mem buffer = device->cl.clCreateBuffer(device->context, flags, size, NULL, &status);
    return opencl_check(status, "clCreateBuffer", error) ? buffer : NULL;
}

/* `view` is where the buffer is mapped, or else the buffer. */
static void discard(struct opencl_device *device, cl_mem buffer, void *view)
{
    if (view != buffer &&
        OPENCL_ENQUEUE(device->queue, NULL, clEnqueueUnmapMemObject, buffer, view))
        opencl_queue_wait(device->queue, NULL);
    device->cl.clReleaseMemObject(buffer);
}

static bool keep(struct opencl_device *device, cl_mem buffer, void *view, struct error *error)
{
    pthread_mutex_lock(&device->lock);
    bool kept = map_put_pointer(&device->buffers, (uintptr_t)buffer, view);
    pthread_mutex_unlock(&device->lock);
    if (!kept)
        discard(device, buffer, view);
    return kept || error_no_memory(error);
}

bool opencl_memory_allocate(struct device *base, uint64_t size, struct device_memory *memory,
                            struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_mem buffer = create_buffer(device, CL_MEM_READ_WRITE, size, error);
    *memory = (struct device_memory){.handle = buffer};
    return buffer && keep(device, buffer, buffer, error);
}

void opencl_memory_release(struct device *base, struct device_memory memory)
{
    struct opencl_device *device = opencl_device_of(base);
    pthread_mutex_lock(&device->lock);
    void *view = map_remove_pointer(&device->buffers, (uintptr_t)memory.handle);
    pthread_mutex_unlock(&device->lock);
    if (view)
        discard(device, memory.handle, view);
}

/* A mapped buffer is how OpenCL hands out pinned memory. Kernels may not use it meanwhile. */
bool opencl_memory_allocate_host(struct device *base, uint64_t size,
                                 struct device_host_memory *memory, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_mem buffer = create_buffer(device, CL_MEM_ALLOC_HOST_PTR, size, error);
    if (!buffer)
        return false;
    cl_int status;
    void *host =
        device->cl.clEnqueueMapBuffer(device->queue->handle, buffer, CL_TRUE,
                                      CL_MAP_READ | CL_MAP_WRITE, 0, size, 0, NULL, NULL, &status);
    if (!opencl_check(status, "clEnqueueMapBuffer", error)) {
        discard(device, buffer, buffer);
        return false;
    }
    *memory = (struct device_host_memory){.host = host, .memory.handle = buffer};
    return keep(device, buffer, host, error);
}

void opencl_memory_release_host(struct device *device, struct device_host_memory memory)
{
    opencl_memory_release(device, memory.memory);
}

cl_mem opencl_memory_rest(struct opencl_device *device, struct device_memory memory, cl_int *status)
{
    size_t size = OPENCL_VALUE(size_t, device->cl.clGetMemObjectInfo, memory.handle, CL_MEM_SIZE);
    cl_buffer_region rest = {memory.address, size - memory.address};
    return device->cl.clCreateSubBuffer(memory.handle, 0, CL_BUFFER_CREATE_TYPE_REGION, &rest,
                                        status);
}

static void unreserve(struct opencl_device *device)
{
    array_each (pages, &device->reserved)
        munmap((void *)(uintptr_t)pages->begin, span_size(*pages));
    array_free(&device->reserved);
}

static bool reserve_pages(struct opencl_device *device, struct span pages, struct error *error)
{
    void *wanted = (void *)(uintptr_t)pages.begin;
    void *got = mmap(wanted, span_size(pages), PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (got == wanted && array_push(&device->reserved, pages))
        return true;
    if (got != MAP_FAILED)
        munmap(got, span_size(pages));
    return error_set(error, "the address %p is taken", wanted);
}

/* clSVMAlloc cannot be told an address, so this takes a device that can use any host memory. */
bool opencl_memory_reserve(struct device *base, const struct span *addresses, size_t count,
                           struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    cl_device_svm_capabilities sharing =
        OPENCL_VALUE(cl_device_svm_capabilities, device->cl.clGetDeviceInfo, device->id,
                     CL_DEVICE_SVM_CAPABILITIES);
    bool shares_all = (sharing & CL_DEVICE_SVM_FINE_GRAIN_SYSTEM) ||
                      (sharing && opencl_device_is_cpu(&device->cl, device->id));
    if (count && !shares_all)
        return error_set(error, "this OpenCL device cannot place shared memory at an address");

    uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE), covered = 0;
    for (size_t i = 0; i < count; i++) {
        struct span pages = {MAX(covered, round_down(addresses[i].begin, page)),
                             round_up(addresses[i].end, page)};
        if (!span_is_empty(pages) && !reserve_pages(device, pages, error))
            return false;
        covered = MAX(covered, pages.end);
    }
    return true;
}

/* A buffer cannot be pointed to, nor entered at any offset, so it is only the last resort. */
bool opencl_memory_allocate_shared(struct device *base, uint64_t size, struct device_memory *memory,
                                   struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    if (!array_reserve(&device->shared, device->shared.count + 1))
        return error_no_memory(error);
    void *shared = device->cl.clSVMAlloc
                       ? device->cl.clSVMAlloc(device->context, CL_MEM_READ_WRITE, size, 0)
                       : NULL;
    if (!shared)
        return opencl_memory_allocate(base, size, memory, error);
    *memory = (struct device_memory){.address = (uintptr_t)shared};
    return array_push(&device->shared, shared);
}

void opencl_memory_release_all(struct opencl_device *device)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&device->buffers, entry));)
        discard(device, (cl_mem)(uintptr_t)entry->key, entry->pointer);
    map_free(&device->buffers);
    array_each (shared, &device->shared)
        device->cl.clSVMFree(device->context, *shared);
    array_free(&device->shared);
    unreserve(device);
}

bool opencl_memory_fill(struct device *device, void *queue, struct device_memory memory,
                        uint8_t byte, uint64_t size, struct error *error)
{
    (void)device;
    /* Runtimes store a pattern at a time, so the longest that fits is the fastest. */
    uint8_t pattern[128];
    size_t width = sizeof pattern;
    while ((memory.address | size) % width)
        width /= 2;
    memset(pattern, byte, width);
    if (!size)
        return true;
    if (!memory.handle)
        return OPENCL_ENQUEUE(queue, error, clEnqueueSVMMemFill, pointer_of(memory), pattern, width,
                              size);
    return OPENCL_ENQUEUE(queue, error, clEnqueueFillBuffer, memory.handle, pattern, width,
                          memory.address, size);
}

/* Whether the buffer refuses the host this access: CL_MEM_HOST_READ_ONLY refuses writes. */
static bool refuses(struct opencl_device *device, struct device_memory memory, cl_mem_flags only)
{
    return OPENCL_VALUE(cl_mem_flags, device->cl.clGetMemObjectInfo, memory.handle, CL_MEM_FLAGS) &
           (only | CL_MEM_HOST_NO_ACCESS);
}

/* Either side may be null: an address in host or shared memory. */
static bool transfer(void *queue, struct device_memory to, struct device_memory from, uint64_t size,
                     struct error *error)
{
    if (to.handle && from.handle)
        return OPENCL_ENQUEUE(queue, error, clEnqueueCopyBuffer, from.handle, to.handle,
                              from.address, to.address, size);
    if (to.handle)
        return OPENCL_ENQUEUE(queue, error, clEnqueueWriteBuffer, to.handle, CL_FALSE, to.address,
                              size, pointer_of(from));
    if (from.handle)
        return OPENCL_ENQUEUE(queue, error, clEnqueueReadBuffer, from.handle, CL_FALSE,
                              from.address, size, pointer_of(to));
    return OPENCL_ENQUEUE(queue, error, clEnqueueSVMMemcpy, CL_FALSE, pointer_of(to),
                          pointer_of(from), size);
}

bool opencl_memory_copy(struct device *base, void *queue, struct device_memory to,
                        struct device_memory from, uint64_t size, struct error *error)
{
    struct opencl_device *device = opencl_device_of(base);
    if (!size)
        return true;
    bool refused = (from.handle && !to.handle && refuses(device, from, CL_MEM_HOST_WRITE_ONLY)) ||
                   (to.handle && !from.handle && refuses(device, to, CL_MEM_HOST_READ_ONLY));
    if (!refused)
        return transfer(queue, to, from, size, error);

    /* The queued commands keep this alive. */
    struct device_memory between = {create_buffer(device, CL_MEM_READ_WRITE, size, error), 0};
    if (!between.handle)
        return false;
    bool queued =
        transfer(queue, between, from, size, error) && transfer(queue, to, between, size, error);
    device->cl.clReleaseMemObject(between.handle);
    return queued;
}

bool opencl_memory_read(struct device *device, void *queue, struct device_memory from, void *to,
                        uint64_t size, struct error *error)
{
    struct device_memory host = {.address = (uintptr_t)to};
    return opencl_memory_copy(device, queue, host, from, size, error);
}

bool opencl_memory_write(struct device *device, void *queue, struct device_memory to,
                         const void *from, uint64_t size, struct error *error)
{
    struct device_memory host = {.address = (uintptr_t)from};
    return opencl_memory_copy(device, queue, to, host, size, error);
}

/* Every way to make memory and to move bytes. */
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "program.h"

SCENARIO(copies)
{
    cl_mem a = MAKE(clCreateBuffer, context, 0, BYTES, NULL), b = ramp_buffer(0);
    int *host = ramp(), pattern[] = {7, 8 + (fault == 2)};
    host[5000] += fault == 1;
    CHECK(clEnqueueWriteBuffer(queue, a, CL_TRUE, 0, BYTES, host, NO_EVENTS));
    CHECK(clEnqueueFillBuffer(queue, b, pattern, sizeof pattern, 64, 20000, NO_EVENTS));
    CHECK(clEnqueueCopyBuffer(queue, b, a, 3, 30001, 999, NO_EVENTS));

    /* Four slices of ten rows, which leave the host's int 25 out and take in its int 26. */
    const size_t there[] = {8, 2, 1}, here[] = {4, 1, 0}, region[] = {40, 10, 4};
    host[25] += fault == 3;
    host[26] += fault == 4;
    CHECK(clEnqueueWriteBufferRect(queue, a, CL_TRUE, there, here, region, 512, 8192, 100, 0, host,
                                   NO_EVENTS));
    CHECK(clEnqueueCopyBufferRect(queue, a, b, there, here, region, 512, 8192, 0, 0, NO_EVENTS));
    blend(queue, a, b, NULL, NULL);
    CHECK(clEnqueueReadBufferRect(queue, b, CL_TRUE, there, here, region, 512, 8192, 0, 0, ramp(),
                                  NO_EVENTS));
    print_ints(host, COUNT);
    print_buffer(b);
    CHECK(clReleaseMemObject(a));
    CHECK(clReleaseMemObject(b));
}

static atomic_bool destroyed;

static void say_destroyed(cl_mem buffer, void *name)
{
    (void)buffer;
    printf("%s is destroyed\n", (char *)name);
    destroyed = true;
}

/* The whole buffer outlives the program's last reference to it. */
SCENARIO(sub_buffers)
{
    cl_mem whole = ramp_buffer(0);
    cl_buffer_region region = {20480, 4096};
    cl_mem part = MAKE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    CHECK(clSetMemObjectDestructorCallback(whole, say_destroyed, "the whole"));
    CHECK(clRetainMemObject(part));
    add(queue, whole, 1, NULL, NULL);
    CHECK(clReleaseMemObject(whole));
    CHECK(clReleaseMemObject(part));
    add(queue, part, 2 + fault, NULL, NULL);
    print_buffer(part);
    CHECK(clFinish(queue));
    CHECK(clReleaseMemObject(part));
    /* One of the runtime's threads may hold the last reference a little longer. */
    for (int i = 0; i < 10000 && !destroyed; i++)
        usleep(1000);
}

SCENARIO(access_flags)
{
    cl_mem hidden = ramp_buffer(CL_MEM_HOST_NO_ACCESS), constant = ramp_buffer(CL_MEM_READ_ONLY);
    cl_mem inbox = MAKE(clCreateBuffer, context, CL_MEM_HOST_WRITE_ONLY, BYTES, NULL);
    cl_mem outbox = MAKE(clCreateBuffer, context, CL_MEM_HOST_READ_ONLY, BYTES, NULL);
    CHECK(clEnqueueWriteBuffer(queue, inbox, CL_TRUE, 0, BYTES, ramp(), NO_EVENTS));
    blend(queue, constant, hidden, NULL, NULL);
    add(queue, hidden, 1 + fault, NULL, NULL);
    blend(queue, inbox, hidden, NULL, NULL);
    CHECK(clEnqueueCopyBuffer(queue, hidden, outbox, 0, 0, BYTES, NO_EVENTS));
    print_buffer(outbox);
}

/* As programs do on CPU devices, it writes without a map, and frees the memory too early. */
SCENARIO(host_pointer)
{
    int *host = mmap(NULL, BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    memcpy(host, ramp(), BYTES);
    cl_mem x = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, BYTES, host);
    add(queue, x, 1, NULL, NULL);
    CHECK(clFinish(queue));
    host[9000] = 5 + fault;
    add(queue, x, 1, NULL, NULL);
    print_buffer(x);
    munmap(host, BYTES);
    CHECK(clReleaseMemObject(x));
}

/* Sweeps come and go while the buffer is mapped. */
SCENARIO(mappings)
{
    const cl_map_flags ways[] = {CL_MAP_WRITE_INVALIDATE_REGION, CL_MAP_READ | CL_MAP_WRITE};
    cl_mem x = ramp_buffer(CL_MEM_ALLOC_HOST_PTR);
    for (int i = 0; i < 2; i++) {
        int *view = MAKE(clEnqueueMapBuffer, queue, x, CL_TRUE, ways[i], 16000, 4000, NO_EVENTS);
        memset(view, i, 4000);
        view[500] += fault == i + 1;
        cl_mem other = ramp_buffer(0);
        add(queue, other, 1, NULL, NULL);
        CHECK(clFinish(queue));
        CHECK(clReleaseMemObject(other));
        CHECK(clEnqueueUnmapMemObject(queue, x, view, NO_EVENTS));
        add(queue, x, 1, NULL, NULL);
    }
    int *view = MAKE(clEnqueueMapBuffer, queue, x, CL_TRUE, CL_MAP_READ, 0, BYTES, NO_EVENTS);
    print_ints(view, COUNT);
    CHECK(clEnqueueUnmapMemObject(queue, x, view, NO_EVENTS));
}

static void add_shared(const char *name, void *memory, int n, void *reached)
{
    cl_kernel kernel = MAKE(clCreateKernel, program, name);
    CHECK(clSetKernelArgSVMPointer(kernel, 0, memory));
    SET(kernel, 1, n);
    if (reached)
        CHECK(clSetKernelExecInfo(kernel, CL_KERNEL_EXEC_INFO_SVM_PTRS, sizeof reached, &reached));
    launch(queue, kernel, COUNT / 2, NULL, NULL);
    CHECK(clReleaseKernel(kernel));
}

SCENARIO(shared_memory)
{
    int *coarse = clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0), seven = 7;
    int *fine = clSVMAlloc(context, CL_MEM_READ_WRITE | CL_MEM_SVM_FINE_GRAIN_BUFFER, BYTES, 0);
    int **table = clSVMAlloc(context, CL_MEM_READ_WRITE, sizeof *table, 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, coarse, ramp(), BYTES, NO_EVENTS));
    CHECK(clEnqueueSVMMemFill(queue, fine, &seven, sizeof seven, BYTES, NO_EVENTS));
    add_shared("add", coarse + 101, 1, NULL);

    CHECK(clEnqueueSVMMap(queue, CL_TRUE, CL_MAP_WRITE, coarse, BYTES, NO_EVENTS));
    coarse[3] = fault == 1;
    CHECK(clEnqueueSVMUnmap(queue, coarse, NO_EVENTS));
    CHECK(clFinish(queue));
    fine[4] = fault == 2;
    add_shared("add", fine, 1, NULL);

    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, table, &coarse, sizeof coarse, NO_EVENTS));
    add_shared("through_table", table, 1 + (fault == 3), coarse);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, fine + COUNT / 2, coarse, BYTES / 2, NO_EVENTS));
    print_ints(fine, COUNT);
    CHECK(clEnqueueSVMFree(queue, 1, (void *[]){coarse}, NULL, NULL, NO_EVENTS));
    CHECK(clFinish(queue));
    clSVMFree(context, fine);
    clSVMFree(context, table);
}

SCENARIO(mistakes)
{
    cl_mem x = ramp_buffer(0);
    cl_kernel kernel = MAKE(clCreateKernel, program, "add");
    cl_event event = NULL;
    cl_int status;
    size_t threads = 100, group = 64;
    clCreateBuffer(context, 0, 0, NULL, &status);
    printf("%d\n", status);
    clEnqueueMapBuffer(queue, x, CL_TRUE, CL_MAP_WRITE, 4, BYTES, NO_EVENTS, &status);
    printf("%d\n", status);
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, NULL, NO_EVENTS));
    printf("%d\n", clSetKernelArg(kernel, 9, sizeof x, &x));
    SET(kernel, 0, x);
    SET(kernel, 1, 1);
    printf("%d\n",
           clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &threads, &group, 0, NULL, &event));
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 9, NULL, (size_t[9]){1}, NULL, NO_EVENTS));
    /* PoCL 3.1 crashes on a launch whose only mistake is a missing list of events. */
    printf("%d\n", clEnqueueNDRangeKernel(queue, kernel, 0, NULL, &threads, NULL, 1, NULL, NULL));
    printf("%d\n", clEnqueueWriteBuffer(queue, x, CL_TRUE, 0, 4, ramp(), 1, NULL, NULL));
    printf("%d\n", clEnqueueNDRangeKernel(NULL, kernel, 1, NULL, &threads, NULL, NO_EVENTS));
    printf("%d\n", clEnqueueWriteBuffer(queue, x, CL_TRUE, BYTES, 4, ramp(), NO_EVENTS));
    printf("%d\n", clEnqueueWriteBuffer(queue, NULL, CL_TRUE, 0, 4, ramp(), NO_EVENTS));
    printf("%d\n", clEnqueueReadBuffer(queue, x, CL_TRUE, 0, 4, NULL, NO_EVENTS));
    printf("%d\n", clEnqueueFillBuffer(queue, x, ramp(), 3, 0, 12, NO_EVENTS));
    printf("%d\n", clEnqueueCopyBuffer(queue, x, x, 0, 4, 100, NO_EVENTS));
    printf("%d\n", clEnqueueUnmapMemObject(queue, x, &status, NO_EVENTS));
    printf("%d\n", clEnqueueWriteBufferRect(queue, x, CL_TRUE, NULL, NULL, NULL, 0, 0, 0, 0, ramp(),
                                            NO_EVENTS));
    printf("%d %d\n", clReleaseMemObject(NULL), event == NULL);
    launch(queue, kernel, COUNT, NULL, NULL);
    print_buffer(x);
}

/* OpenCL programs for the tests of replay, extract and hunt. */
#include <unistd.h>

#include "opencl/program/program.h"

#define LARGE (1 << 20) /* floats */

static cl_kernel kernel_of(const char *source, const char *name)
{
    return MAKE(clCreateKernel, build(source, "-cl-kernel-arg-info"), name);
}

SCENARIO(control_character)
{
    cl_kernel kernel =
        kernel_of("/* \x01\x1b[1m */ kernel void one(global int *x) { *x = 1; }", "one");
    SET(kernel, 0, ramp_buffer(0));
    launch(queue, kernel, 1, NULL, NULL);
}

/* A kernel is given the middle of a buffer, and reads `number` elements past its start. */
SCENARIO(part)
{
    cl_buffer_region region = {8192, 1024};
    cl_mem part = MAKE(clCreateSubBuffer, ramp_buffer(0), 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    cl_kernel kernel =
        kernel_of("kernel void peek(global int *x, long at) { *x = x[at]; }", "peek");
    SET(kernel, 0, part);
    SET(kernel, 1, (cl_long)number);
    launch(queue, kernel, 1, NULL, NULL);
}

static cl_mem large_ramp(void)
{
    static float values[LARGE];
    for (int i = 0; i < LARGE; i++)
        values[i] = (float)i;
    return MAKE(clCreateBuffer, context, CL_MEM_COPY_HOST_PTR, sizeof values, values);
}

/* One element of a large input brings out the fault: 1 a NaN, 2 another result each time, 3 a
 * crash. */
SCENARIO(large)
{
    cl_kernel kernel = kernel_of(
        "ulong cycles(void) __asm(\"llvm.readcyclecounter\");"
        "kernel void copy(global float *to, global const float *from, global int *idle, int fault)"
        "{"
        "    size_t i = get_global_id(0);"
        "    int here = from[i] == 700000 ? fault : 0;"
        "    to[here == 3 ? 1L << 44 : i] = here == 1 ? NAN : here ? cycles() % 99991 : from[i] * "
        "2;"
        "}",
        "copy");
    for (int i = 0; i < 3; i++)
        SET(kernel, i, large_ramp());
    SET(kernel, 3, fault);
    launch(queue, kernel, LARGE, NULL, NULL);
}

/* The usual pinned buffer: mapped once, and then the target of every read. */
SCENARIO(staging)
{
    cl_mem pinned = MAKE(clCreateBuffer, context, CL_MEM_ALLOC_HOST_PTR, BYTES, NULL);
    cl_mem x = ramp_buffer(0);
    int *host = MAKE(clEnqueueMapBuffer, queue, pinned, CL_TRUE, CL_MAP_READ, 0, BYTES, NO_EVENTS);
    for (int i = 0; i < 200; i++) {
        add(queue, x, 1, NULL, NULL);
        CHECK(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, BYTES, host, NO_EVENTS));
    }
    print_ints(host, COUNT);
    if (fault)
        CHECK(clEnqueueUnmapMemObject(queue, pinned, host, NO_EVENTS));
}

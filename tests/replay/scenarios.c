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

/* The host changes its array under a queued upload, which is safe only if that blocks. */
SCENARIO(reused_source)
{
    cl_kernel busy = kernel_of("kernel void busy(global uint *x)"
                               "{ for (int i = 0; i < 100000000; i++) *x = *x * *x + i; }",
                               "busy");
    cl_mem in = ramp_buffer(0), out = ramp_buffer(0);
    int *host = ramp();
    SET(busy, 0, ramp_buffer(0));
    launch(queue, busy, 1, NULL, NULL);
    CHECK(clEnqueueWriteBuffer(queue, in, !fault, 0, BYTES, host, NO_EVENTS));
    host[3] = -1;
    blend(queue, in, out, NULL, NULL);
    print_buffer(out);
}

/* Nothing orders an upload on one queue with its reader on another. The fault makes it late. */
SCENARIO(two_queues)
{
    static const int zeros[COUNT];
    cl_command_queue other = MAKE(clCreateCommandQueue, context, devices[0], 0);
    cl_mem in = ramp_buffer(0), out = ramp_buffer(0);
    cl_event delay = MAKE(clCreateUserEvent, context);
    blend(queue, in, out, NULL, NULL);
    CHECK(clFinish(queue));
    CHECK(clEnqueueWriteBuffer(other, in, CL_FALSE, 0, BYTES, zeros, 1, &delay, NULL));
    if (!fault) {
        CHECK(clSetUserEventStatus(delay, CL_COMPLETE));
        usleep(300000);
    }
    blend(queue, in, out, NULL, NULL);
    if (fault) {
        usleep(300000);
        CHECK(clSetUserEventStatus(delay, CL_COMPLETE));
    }
    CHECK(clFinish(other));
    print_buffer(out);
}

/* The fault changes bytes that nothing reads, and then a launch that matters. */
SCENARIO(harmless_first)
{
    cl_mem unread = ramp_buffer(0), x = ramp_buffer(0);
    add(queue, unread, fault, NULL, NULL);
    add(queue, x, 1, NULL, NULL);
    add(queue, x, 1 + fault, NULL, NULL);
    print_buffer(x);
}

/*
 * Buffers in a pool whose bounds nothing tells, placed as the fault says. With a `number` it passes
 * for a JAX program, by its kernel's name and by heeding XLA's choice of allocator.
 */
SCENARIO(pool)
{
    cl_kernel kernel =
        kernel_of("#define STEP(name) kernel void name(global int *to, global int *from)"
                  "{ size_t i = get_global_id(0); to[i] = from[i] * 3 + i; }\n"
                  "STEP(loop_add_fusion) STEP(advance)",
                  number ? "loop_add_fusion" : "advance");
    bool pooled = !number || !getenv("XLA_PYTHON_CLIENT_ALLOCATOR");
    int *pool = clSVMAlloc(context, CL_MEM_READ_WRITE, 8 * BYTES, 0), *buffers[4];
    for (int i = 0; i < 4; i++)
        buffers[i] = pooled ? pool + (fault ? 7 - i : i) * COUNT - 64 * fault
                            : clSVMAlloc(context, CL_MEM_READ_WRITE, BYTES, 0);
    CHECK(clEnqueueSVMMemcpy(queue, CL_TRUE, buffers[0], ramp(), BYTES, NO_EVENTS));
    for (int i = 1; i < 6; i++) {
        CHECK(clSetKernelArgSVMPointer(kernel, 0, buffers[i % 4]));
        CHECK(clSetKernelArgSVMPointer(kernel, 1, buffers[(i - 1) % 4]));
        launch(queue, kernel, COUNT, NULL, NULL);
    }
}

/* Half of a new buffer is written, and none of the rest is read. */
SCENARIO(half_written)
{
    cl_kernel kernel =
        kernel_of("kernel void one(global int *x) { x[get_global_id(0)] = 1; }", "one");
    SET(kernel, 0, MAKE(clCreateBuffer, context, 0, BYTES, NULL));
    launch(queue, kernel, COUNT / 2, NULL, NULL);
}

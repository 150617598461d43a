/* Flaws in an OpenCL program. With the fault 0, each scenario is its mended form. */
#include "opencl/program/program.h"

static cl_kernel kernel_of(const char *source)
{
    return MAKE(clCreateKernel, build(source, ""), "run");
}

SCENARIO(two_queues)
{
    cl_command_queue other = MAKE(clCreateCommandQueue, context, devices[0], 0);
    cl_mem from = MAKE(clCreateBuffer, context, 0, BYTES, NULL), to = ramp_buffer(0);
    cl_event written;
    CHECK(clEnqueueWriteBuffer(other, from, CL_FALSE, 0, BYTES, ramp(), 0, NULL, &written));
    CHECK(clFlush(other));
    blend(queue, from, to, fault ? NULL : written, NULL);
    CHECK(clFinish(other));
    print_buffer(to);
}

SCENARIO(reused_source)
{
    static int host[COUNT];
    cl_mem x = ramp_buffer(0), sum = ramp_buffer(0);
    for (int step = 1; step <= 2; step++) {
        host[COUNT - 1] = step;
        CHECK(clEnqueueWriteBuffer(queue, x, !fault, 0, BYTES, host, NO_EVENTS));
        blend(queue, x, sum, NULL, NULL);
    }
    print_buffer(sum);
}

SCENARIO(zero_times_unset)
{
    cl_kernel kernel = kernel_of("kernel void run(global float *y, int reads, float zero) {"
                                 "    size_t i = get_global_id(0);"
                                 "    y[i] = i + (reads ? zero * y[i] : 0); }");
    cl_mem y = MAKE(clCreateBuffer, context, 0, BYTES, NULL);
    SET(kernel, 0, y);
    SET(kernel, 1, fault);
    SET(kernel, 2, 0.0f);
    launch(queue, kernel, COUNT, NULL, NULL);
    print_buffer(y);
}

SCENARIO(maximum_from_unset)
{
    cl_kernel kernel = kernel_of("kernel void run(global float *y, int reads) {"
                                 "    size_t i = get_global_id(0);"
                                 "    y[i] = fmax(reads ? y[i] : 0, i + 1.0f); }");
    cl_mem y = MAKE(clCreateBuffer, context, 0, BYTES, NULL);
    SET(kernel, 0, y);
    SET(kernel, 1, fault);
    launch(queue, kernel, COUNT, NULL, NULL);
    print_buffer(y);
}

SCENARIO(copy_of_unset)
{
    cl_mem from = fault ? MAKE(clCreateBuffer, context, 0, BYTES, NULL) : ramp_buffer(0);
    cl_mem copy = MAKE(clCreateBuffer, context, 0, BYTES, NULL), sum = ramp_buffer(0);
    CHECK(clEnqueueCopyBuffer(queue, from, copy, 0, 0, BYTES, NO_EVENTS));
    blend(queue, copy, sum, NULL, NULL);
    print_buffer(sum);
}

SCENARIO(gated_copy)
{
    cl_command_queue other = MAKE(clCreateCommandQueue, context, devices[0], 0);
    cl_mem from = MAKE(clCreateBuffer, context, 0, BYTES, NULL);
    cl_mem copy = MAKE(clCreateBuffer, context, 0, BYTES, NULL), sum = ramp_buffer(0);
    cl_event gate = MAKE(clCreateUserEvent, context);
    CHECK(clEnqueueCopyBuffer(other, from, copy, 0, 0, BYTES, 1, &gate, NULL));
    CHECK(clEnqueueWriteBuffer(queue, from, CL_TRUE, 0, BYTES, ramp(), NO_EVENTS));
    CHECK(clSetUserEventStatus(gate, CL_COMPLETE));
    CHECK(clFinish(other));
    blend(queue, copy, sum, NULL, NULL);
    print_buffer(sum);
}

SCENARIO(past_a_sub_buffer)
{
    cl_mem whole = ramp_buffer(0);
    cl_buffer_region region = {4096, 1024 * sizeof(int)};
    cl_mem part = MAKE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
    cl_kernel kernel = kernel_of("kernel void run(global int *x) { x[get_global_id(0)] += 5; }");
    SET(kernel, 0, part);
    launch(queue, kernel, fault ? 1024 + 64 : 1024, NULL, NULL);
    print_buffer(whole);
}

SCENARIO(printing)
{
    launch(queue,
           kernel_of("kernel void run(void) { if (!get_global_id(0)) printf(\"once\\n\"); }"), 64,
           NULL, NULL);
    CHECK(clFinish(queue));
}

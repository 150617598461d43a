/* Programs whose second run a diff could misjudge. Each takes a fault, from 1. */
#include <unistd.h>

#include "opencl/program/program.h"

static cl_command_queue another_queue(void)
{
    return MAKE(clCreateCommandQueue, context, devices[0], 0);
}

static cl_mem zeros(size_t bytes)
{
    return MAKE(clCreateBuffer, context, 0, bytes, NULL);
}

static void run_on(cl_command_queue on, cl_program from, const char *name, cl_mem in, cl_mem out,
                   size_t threads)
{
    cl_kernel kernel = MAKE(clCreateKernel, from, name);
    SET(kernel, 0, in);
    SET(kernel, 1, out);
    launch(on, kernel, threads, NULL, NULL);
    CHECK(clReleaseKernel(kernel));
}

/*
 * Two queues share an input. The fault spoils the first launch, whose result is then written over.
 */
SCENARIO(shared_input)
{
    cl_program own = build("kernel void take(global const int *in, global int *out) {"
                           "    int i = get_global_id(0);"
                           "    out[i] = out[i] ? 1 : in[i] + 2 + (FAULT && i == 9); }",
                           fault ? "-DFAULT=1" : "-DFAULT=0");
    cl_command_queue queues[] = {queue, another_queue()};
    cl_mem in = ramp_buffer(CL_MEM_READ_ONLY), out[] = {zeros(BYTES), zeros(BYTES)};
    for (int round = 0; round < 2; round++) {
        for (int i = 0; i < 2; i++)
            run_on(queues[i], own, "take", in, out[i], COUNT);
        for (int i = 0; i < 2; i++)
            CHECK(clFinish(queues[i]));
        print_buffer(out[0]);
    }
}

/* The fault changes an element of the host's own array that no kernel touches. */
SCENARIO(host_pointer)
{
    static int values[COUNT] __attribute__((aligned(4096)));
    values[COUNT - 1] = fault;
    cl_mem x = MAKE(clCreateBuffer, context, CL_MEM_USE_HOST_PTR, BYTES, values);
    run_on(queue, program, "blend", ramp_buffer(0), x, 64);
    print_buffer(x);
}

/* 1: launch 2 updates the wrong buffer. 2: the program reads back more. */
SCENARIO(slip)
{
    cl_mem in = ramp_buffer(0), x = zeros(BYTES), y = zeros(BYTES), out = zeros(BYTES);
    blend(queue, in, x, NULL, NULL);
    blend(queue, in, fault == 1 ? x : y, NULL, NULL);
    add(queue, in, 3, NULL, NULL);
    blend(queue, x, out, NULL, NULL);
    if (fault == 2)
        print_buffer(y);
    print_buffer(out);
    if (fault == 2)
        print_buffer(x);
}

/* The fault puts a launch of the same kernel, on scratch memory, before each real one. */
SCENARIO(scratch_launches)
{
    cl_mem x = zeros(256), scratch = zeros(256);
    for (int i = 0; i < number; i++) {
        if (fault)
            add(queue, scratch, 1, NULL, NULL);
        add(queue, x, 1 + i % 700, NULL, NULL);
        if (i % 256 == 255)
            CHECK(clFinish(queue));
    }
    print_buffer(x);
}

/* A launch reads what another queue uploads. 0: it waits. 1: it does not. 2: and comes too soon. */
SCENARIO(missing_wait)
{
    cl_command_queue uploads = another_queue();
    cl_mem x = zeros(BYTES), out = zeros(BYTES);
    cl_event slow = MAKE(clCreateUserEvent, context), done;
    CHECK(clEnqueueWriteBuffer(uploads, x, CL_FALSE, 0, BYTES, ramp(), 1, &slow, &done));
    CHECK(clFlush(uploads));
    if (fault < 2)
        CHECK(clSetUserEventStatus(slow, CL_COMPLETE));
    if (fault == 1)
        usleep(300000);
    blend(queue, x, out, fault ? NULL : done, NULL);
    CHECK(clFinish(queue));
    if (fault == 2)
        CHECK(clSetUserEventStatus(slow, CL_COMPLETE));
    CHECK(clFinish(uploads));
    print_buffer(out);
}

/* With the fault, the host reuses its array while the upload is still queued. */
SCENARIO(early_reuse)
{
    static int values[COUNT] = {1};
    cl_mem x = zeros(BYTES);
    cl_event slow = MAKE(clCreateUserEvent, context);
    CHECK(clEnqueueWriteBuffer(queue, x, CL_FALSE, 0, BYTES, values, 1, &slow, NULL));
    values[0] += fault;
    CHECK(clSetUserEventStatus(slow, CL_COMPLETE));
    add(queue, x, 1, NULL, NULL);
    print_buffer(x);
}

/* Sub-buffers of one pool. 1: they lie elsewhere, over other bytes. 2: and a scalar differs. */
SCENARIO(pool)
{
    cl_mem whole = zeros(4 * BYTES), parts[3];
    for (size_t i = 0; i < 3; i++) {
        cl_buffer_region region = {fault ? (2 - i) * 5120 + 1024 : i * 4096, 4096};
        parts[i] = MAKE(clCreateSubBuffer, whole, 0, CL_BUFFER_CREATE_TYPE_REGION, &region);
        CHECK(clEnqueueWriteBuffer(queue, parts[i], CL_TRUE, 0, 4096, ramp() + i, NO_EVENTS));
    }
    blend(queue, parts[0], parts[1], NULL, NULL);
    add(queue, parts[1], 1 + (fault == 2), NULL, NULL);
    blend(queue, parts[1], parts[2], NULL, NULL);
    print_buffer(parts[2]);
}

/* An upload of padding that nothing reads differs from run to run. The fault is a later scalar. */
SCENARIO(unset_padding)
{
    int padding[64] = {getpid()};
    cl_mem unused = zeros(sizeof padding), x = ramp_buffer(0);
    CHECK(clEnqueueWriteBuffer(queue, unused, CL_TRUE, 0, sizeof padding, padding, NO_EVENTS));
    for (int i = 1; i <= 3; i++)
        add(queue, x, i + (fault && i == 2), NULL, NULL);
    print_buffer(x);
}

SCENARIO(dies_early)
{
    ramp_buffer(0);
    exit(1);
}

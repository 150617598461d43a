/* The example for OpenCL. */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdlib.h>

#include "heat.h"

/* The text of kernels.h, which the runtime compiles. */
extern const char kernel_source[];
__asm__(".pushsection .rodata\nkernel_source: .incbin \"kernels.h\"\n.byte 0\n.popsection");

#ifdef TILED
#define BUILD_OPTIONS "-cl-kernel-arg-info -DTILED"
#else
#define BUILD_OPTIONS "-cl-kernel-arg-info"
#endif

static void check(cl_int status)
{
    if (status == CL_SUCCESS)
        return;
    fprintf(stderr, "heat: OpenCL error %d\n", status);
    exit(1);
}

/* A GPU if there is one, or else any device. */
static cl_device_id find_device(void)
{
    const cl_device_type types[] = {CL_DEVICE_TYPE_GPU, CL_DEVICE_TYPE_ALL};
    cl_platform_id platforms[16];
    cl_uint count = 0;
    cl_device_id device;
    clGetPlatformIDs(16, platforms, &count);
    for (int type = 0; type < 2; type++)
        for (cl_uint i = 0; i < count && i < 16; i++)
            if (clGetDeviceIDs(platforms[i], types[type], 1, &device, NULL) == CL_SUCCESS)
                return device;
    fprintf(stderr, "heat: no OpenCL device; pocl-opencl-icd provides one on the CPU\n");
    exit(1);
}

static void launch(cl_command_queue queue, cl_kernel kernel, size_t side, size_t group_side)
{
    size_t global[] = {side, side}, local[] = {group_side, group_side};
    check(clEnqueueNDRangeKernel(queue, kernel, 2, NULL, global, local, 0, NULL, NULL));
}

int main(void)
{
    static float host[SIDE * SIDE];
    const float degrees = DEGREES_PER_STEP;
    const char *source = kernel_source;
    cl_int status;

    cl_device_id device = find_device();
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    check(status);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &status);
    check(status);
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, &status);
    check(status);
    check(clBuildProgram(program, 1, &device, BUILD_OPTIONS, NULL, NULL));
    cl_kernel warm = clCreateKernel(program, "warm", &status);
    check(status);
    cl_kernel diffuse = clCreateKernel(program, "diffuse", &status);
    check(status);

    cl_mem plates[2];
    for (int i = 0; i < 2; i++) {
        plates[i] = clCreateBuffer(context, CL_MEM_READ_WRITE, PLATE_BYTES, NULL, &status);
        check(status);
    }
#ifndef UNSET
    check(clEnqueueWriteBuffer(queue, plates[0], CL_TRUE, 0, PLATE_BYTES, host, 0, NULL, NULL));
#endif

    for (int step = 0; step < STEPS; step++) {
        cl_mem plate = plates[step % 2], next = plates[1 - step % 2];
        check(clSetKernelArg(warm, 0, sizeof plate, &plate));
        check(clSetKernelArg(warm, 1, sizeof degrees, &degrees));
        launch(queue, warm, FLAME_SIDE, FLAME_SIDE);
        check(clSetKernelArg(diffuse, 0, sizeof plate, &plate));
        check(clSetKernelArg(diffuse, 1, sizeof next, &next));
        launch(queue, diffuse, SIDE, TILE);
    }

    cl_mem result = plates[STEPS % 2];
    check(clEnqueueReadBuffer(queue, result, CL_TRUE, 0, PLATE_BYTES, host, 0, NULL, NULL));
    report(host);

    clReleaseMemObject(plates[0]);
    clReleaseMemObject(plates[1]);
    clReleaseKernel(warm);
    clReleaseKernel(diffuse);
    clReleaseProgram(program);
    clReleaseCommandQueue(queue);
    clReleaseContext(context);
    return 0;
}

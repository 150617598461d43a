/*
 * Four layers of a network on OpenCL: network plain|fused [NAME=VALUE...]. The names are `rows`,
 * `layers`, `seed`, and for the third layer `slope` and `bias`, which is a factor. The layer
 * numbered `mean` takes the mean of its input's rows as its bias. With `staged=1` the result is
 * read through a copy, and its mean row too. `trials` are launches on other data, as a tuner makes
 * at the start. With `twice=1` each fused layer is launched twice.
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    WIDTH = 128,
    LAYERS = 4,
    ODD_LAYER = 2,
};

extern const char network_source[];

static cl_context context;
static cl_command_queue queue;
static cl_program program;
static char **words;

static void must(cl_int status)
{
    if (status != CL_SUCCESS) {
        fprintf(stderr, "OpenCL error %d\n", status);
        exit(1);
    }
}

static float setting(const char *name, float otherwise)
{
    for (char **word = words; *word; word++)
        if (strncmp(*word, name, strlen(name)) == 0)
            return strtof(*word + strlen(name), NULL);
    return otherwise;
}

static cl_mem upload(size_t count, unsigned seed, float scale)
{
    cl_int status;
    float *values = malloc(count * sizeof *values);
    srand48(seed + 100 * (long)setting("seed=", 0));
    for (size_t i = 0; i < count; i++)
        values[i] = (float)(drand48() - 0.5) * scale;
    cl_mem buffer = clCreateBuffer(context, 0, count * sizeof *values, NULL, &status);
    must(status);
    must(clEnqueueWriteBuffer(queue, buffer, CL_TRUE, 0, count * sizeof *values, values, 0, NULL,
                              NULL));
    free(values);
    return buffer;
}

/* The buffers end with a null. */
static void launch(const char *name, size_t count, const cl_mem *buffers, const float *slope)
{
    cl_int status;
    cl_kernel kernel = clCreateKernel(program, name, &status);
    cl_uint index = 0;
    for (must(status); buffers[index]; index++)
        must(clSetKernelArg(kernel, index, sizeof(cl_mem), &buffers[index]));
    if (slope)
        must(clSetKernelArg(kernel, index, sizeof *slope, slope));
    must(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &count, &(size_t){WIDTH}, 0, NULL, NULL));
    clReleaseKernel(kernel);
}

static void start(void)
{
    cl_platform_id platform;
    cl_device_id device;
    cl_int status;
    must(clGetPlatformIDs(1, &platform, NULL));
    must(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    context = clCreateContext(NULL, 1, &device, NULL, NULL, &status);
    must(status);
    queue = clCreateCommandQueue(context, device, 0, &status);
    must(status);
    program = clCreateProgramWithSource(context, 1, &(const char *){network_source}, NULL, &status);
    must(status ?: clBuildProgram(program, 0, NULL, "", NULL, NULL));
}

int main(int count, char **arguments)
{
    words = arguments + 1;
    start();
    size_t size = WIDTH * (size_t)setting("rows=", 64);
    cl_mem x = upload(size, 0, 4), y = upload(size, 0, 0), sums = upload(size, 0, 0);
    float first[WIDTH];
    for (unsigned trial = 0; (float)trial < setting("trials=", 0); trial++) {
        cl_mem row = upload(WIDTH, 0, 0);
        launch("mean_row", WIDTH, (cl_mem[]){row, upload(WIDTH, 70 + trial, 1), NULL}, &(float){1});
        must(clEnqueueReadBuffer(queue, row, CL_TRUE, 0, sizeof first, first, 0, NULL, NULL));
    }
    for (unsigned layer = 0; (float)layer < setting("layers=", LAYERS); layer++) {
        float slope = layer == ODD_LAYER ? setting("slope=", 1) : 1;
        cl_mem weights = upload((size_t)WIDTH * WIDTH, 1 + layer, 0.6f);
        cl_mem bias = upload(WIDTH, 50 + layer, layer == ODD_LAYER ? setting("bias=", 1) : 1);
        if ((float)layer == setting("mean=", -1))
            launch("mean_row", WIDTH, (cl_mem[]){bias, x, NULL}, &(float){setting("rows=", 64)});
        if (count > 1 && strcmp(*words, "fused") == 0) {
            if (setting("twice=", 0))
                launch("layer", size, (cl_mem[]){sums, x, weights, bias, NULL}, &slope);
            launch("layer", size, (cl_mem[]){y, x, weights, bias, NULL}, &slope);
        } else {
            launch("multiply", size, (cl_mem[]){sums, x, weights, NULL}, NULL);
            launch("add_bias", size, (cl_mem[]){sums, bias, NULL}, NULL);
            launch("activate", size, (cl_mem[]){y, sums, NULL}, NULL);
        }
        cl_mem spare = x;
        x = y;
        y = spare;
    }
    if (setting("staged=", 0)) {
        must(clEnqueueCopyBuffer(queue, x, y, 0, 0, size * sizeof(float), 0, NULL, NULL));
        launch("mean_row", WIDTH, (cl_mem[]){sums, x, NULL}, &(float){setting("rows=", 64)});
        must(clEnqueueReadBuffer(queue, sums, CL_TRUE, 0, sizeof first, first, 0, NULL, NULL));
        x = y;
    }
    must(clEnqueueReadBuffer(queue, x, CL_TRUE, 0, sizeof first, first, 0, NULL, NULL));
    printf("%.9g\n", first[0]);
    return 0;
}

/*
 * A long run in small: `ring_loop STEPS [NAME=NUMBER...]`. Each step is a ROCTx range, in which the
 * weights are updated through a scratch buffer that lives for that step alone.
 *
 *   rounds=N  pairs of launches in a step     wrong=N    from this step on, another rate
 *   nan=N     this step takes the root of -1  in_place=1 the launch that does so reads its output
 *   pause=1   waits for a line after a step   queues=2   the second launch has a queue of its own
 *   again=N   the launch that makes the NaN is repeated so often, before the NaN goes on
 *   until=N   ends the other rate             megabytes=N  of weights, of which few are used
 *   upload=N  this step uploads a NaN, into a buffer that only the run's last launch reads
 *   lost=N    this step's launch makes a NaN there instead
 *   spill=N   this step, and one as far from the end, makes a NaN that nothing reads
 */
#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <math.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define COUNT 256
#define BYTES (COUNT * sizeof(float))

int roctxRangePushA(const char *name);
int roctxRangePop(void);

static const char *source =
    "kernel void root(global float *to, global const float *from, float least) {\n"
    "    size_t i = get_global_id(0);\n"
    "    to[i] = sqrt(from[i] - (i == 7 ? least : 0));\n"
    "}\n"
    "kernel void update(global float *weights, global const float *by, float rate) {\n"
    "    weights[get_global_id(0)] += rate * by[get_global_id(0)];\n"
    "}\n";

static char **words;

static long setting(const char *name, long otherwise)
{
    for (char **word = words; *word; word++)
        if (strncmp(*word, name, strlen(name)) == 0 && (*word)[strlen(name)] == '=')
            return atol(*word + strlen(name) + 1);
    return otherwise;
}

static void launch(cl_command_queue queue, cl_kernel kernel, cl_mem to, cl_mem from, float number)
{
    static cl_event last;
    cl_event before = last;
    clSetKernelArg(kernel, 0, sizeof(cl_mem), &to);
    clSetKernelArg(kernel, 1, sizeof(cl_mem), &from);
    clSetKernelArg(kernel, 2, sizeof number, &number);
    if (clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &(size_t){COUNT}, NULL, before != NULL,
                               before ? &before : NULL, &last))
        exit(2);
    if (before)
        clReleaseEvent(before);
}

int main(int count, char **arguments)
{
    cl_platform_id platform;
    cl_device_id device;
    words = arguments;
    if (count < 2 || clGetPlatformIDs(1, &platform, NULL) ||
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL))
        return 2;
    cl_context context = clCreateContext(NULL, 1, &device, NULL, NULL, NULL);
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_command_queue second =
        setting("queues", 1) > 1 ? clCreateCommandQueue(context, device, 0, NULL) : queue;
    cl_program program = clCreateProgramWithSource(context, 1, &source, NULL, NULL);
    clBuildProgram(program, 0, NULL, "", NULL, NULL);
    cl_kernel root = clCreateKernel(program, "root", NULL);
    cl_kernel update = clCreateKernel(program, "update", NULL);
    float values[COUNT];
    for (int i = 0; i < COUNT; i++)
        values[i] = (float)i + 1;
    cl_mem weights =
        clCreateBuffer(context, 0, (size_t)setting("megabytes", 0) << 20 ?: BYTES, NULL, NULL);
    clEnqueueWriteBuffer(queue, weights, CL_TRUE, 0, BYTES, values, 0, NULL, NULL);
    bool has_aside = setting("upload", 0) || setting("lost", 0);
    cl_mem aside = has_aside ? clCreateBuffer(context, 0, BYTES, NULL, NULL) : NULL;
    long steps = atol(arguments[1]), rounds = setting("rounds", 1);
    for (long step = 1; step <= steps; step++) {
        roctxRangePushA("step");
        cl_mem scratch = clCreateBuffer(context, 0, BYTES, NULL, NULL);
        if (step == setting("upload", 0))
            clEnqueueWriteBuffer(queue, aside, CL_TRUE, 0, sizeof(float), &(float){NAN}, 0, NULL,
                                 NULL);
        if (step == setting("lost", 0))
            launch(queue, root, aside, weights, 1e30F);
        if (step == setting("spill", 0) || step == steps - setting("spill", steps))
            launch(queue, root, scratch, weights, 1e30F);
        for (long round = 0; round < rounds; round++) {
            float least = step == setting("nan", 0) && round == 0 ? 1e30F : 0;
            for (long left = least ? setting("again", 0) : 0; left >= 0; left--)
                launch(queue, root, least && setting("in_place", 0) ? weights : scratch, weights,
                       least);
            launch(second, update, weights, scratch,
                   step >= setting("wrong", steps + 1) && step < setting("until", steps + 1)
                       ? 2e-3F
                       : 1e-3F);
        }
        clFinish(queue);
        clFinish(second);
        clReleaseMemObject(scratch);
        roctxRangePop();
        if (setting("pause", 0) && printf("%ld\n", step) && !fflush(stdout))
            getchar();
    }
    if (has_aside)
        launch(queue, root, weights, aside, 0);
    clEnqueueReadBuffer(queue, weights, CL_TRUE, 0, BYTES, values, 0, NULL, NULL);
    printf("%a\n", values[7]);
    clReleaseMemObject(weights);
    return 0;
}

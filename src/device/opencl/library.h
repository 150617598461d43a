/* The functions of one OpenCL library, and the few ways in which they are always used. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "device/vendor/opencl.h"

/* clang-format off */
#define OPENCL_FUNCTIONS_1_2(X)                                                                    \
    X(clGetPlatformIDs) X(clGetDeviceIDs) X(clGetDeviceInfo)                                       \
    X(clCreateContext) X(clGetContextInfo) X(clRetainContext) X(clReleaseContext)                  \
    X(clCreateCommandQueue) X(clReleaseCommandQueue) X(clGetCommandQueueInfo) X(clFlush)           \
    X(clCreateBuffer) X(clCreateSubBuffer) X(clGetMemObjectInfo) X(clReleaseMemObject)             \
    X(clCreateProgramWithSource) X(clCreateProgramWithBinary) X(clBuildProgram)                    \
    X(clGetProgramInfo) X(clGetProgramBuildInfo) X(clReleaseProgram)                               \
    X(clCreateKernel) X(clSetKernelArg) X(clGetKernelInfo) X(clGetKernelArgInfo)                   \
    X(clGetKernelWorkGroupInfo) X(clReleaseKernel)                                                 \
    X(clWaitForEvents) X(clGetEventInfo) X(clGetEventProfilingInfo) X(clRetainEvent)               \
    X(clReleaseEvent) X(clSetEventCallback)                                                        \
    X(clEnqueueReadBuffer) X(clEnqueueWriteBuffer) X(clEnqueueCopyBuffer) X(clEnqueueFillBuffer)   \
    X(clEnqueueMapBuffer) X(clEnqueueUnmapMemObject) X(clEnqueueNDRangeKernel)                     \
    X(clCreateImage) X(clGetImageInfo) X(clEnqueueCopyImageToBuffer) X(clEnqueueCopyBufferToImage) \
    X(clCreateSampler) X(clReleaseSampler)

/* Null in an older library, which then never hands out what needs them. */
#define OPENCL_FUNCTIONS_LATER(X)                                                                  \
    X(clCreateProgramWithIL) X(clSetKernelArgSVMPointer) X(clEnqueueSVMMemcpy)                     \
    X(clEnqueueSVMMemFill) X(clSVMAlloc) X(clSVMFree) X(clSetKernelExecInfo)
/* clang-format on */

struct opencl_library {
#define OPENCL_MEMBER(name) name##_fn *(name);
    OPENCL_FUNCTIONS_1_2(OPENCL_MEMBER)
    OPENCL_FUNCTIONS_LATER(OPENCL_MEMBER)
#undef OPENCL_MEMBER
};

typedef void *opencl_find(void *library, const char *name);

bool opencl_library_load(struct opencl_library *cl, opencl_find *find, void *library,
                         struct error *error);

/* Whether the status is success. If not, the error names it and the function. */
bool opencl_check(cl_int status, const char *function, struct error *error);

/* Asks a clGet...Info function for a value of fixed size. Zero if it fails. */
#define OPENCL_VALUE(type, function, ...)                                                          \
    ({                                                                                             \
        type value_ = 0;                                                                           \
        function(__VA_ARGS__, sizeof value_, &value_, NULL);                                       \
        value_;                                                                                    \
    })

/* Asks for a text or a list, which the caller frees. Zeros follow it. Null if it fails. */
#define OPENCL_LIST(function, ...)                                                                 \
    ({                                                                                             \
        size_t size_ = 0;                                                                          \
        void *list_ = NULL;                                                                        \
        if (function(__VA_ARGS__, 0, NULL, &size_) == CL_SUCCESS &&                                \
            (list_ = calloc(size_ + sizeof(void *), 1)))                                           \
            function(__VA_ARGS__, size_, list_, NULL);                                             \
        list_;                                                                                     \
    })

/* CL_COMPLETE, a greater value before that, or a negative error. */
static inline cl_int opencl_event_status(const struct opencl_library *cl, cl_event event)
{
    return OPENCL_VALUE(cl_int, cl->clGetEventInfo, event, CL_EVENT_COMMAND_EXECUTION_STATUS);
}

/* Appends the compiler's messages for each device of the program. */
void opencl_append_build_log(const struct opencl_library *cl, cl_program program,
                             struct buffer *log);

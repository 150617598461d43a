/* The functions of the CUDA driver that kerntape itself calls. */
#pragma once

#include "base/error.h"
#include "device/vendor/cuda.h"

/* clang-format off */
#define CUDA_DRIVER_FUNCTIONS(each)                                                                \
    each(cuInit) each(cuGetErrorName)                                                              \
    each(cuDeviceGetCount) each(cuDeviceGetName) each(cuDeviceGetAttribute)                        \
    each(cuCtxCreate_v2) each(cuCtxDestroy_v2) each(cuDevicePrimaryCtxGetState)                    \
    each(cuCtxGetCurrent) each(cuCtxGetDevice) each(cuCtxPushCurrent_v2) each(cuCtxPopCurrent_v2)  \
    each(cuDevicePrimaryCtxRetain) each(cuDevicePrimaryCtxRelease_v2) each(cuCtxFromGreenCtx)      \
    each(cuStreamCreate) each(cuStreamDestroy_v2) each(cuStreamQuery)                              \
    each(cuStreamGetCtx) each(cuStreamGetFlags) each(cuStreamIsCapturing)                          \
    each(cuThreadExchangeStreamCaptureMode)                                                        \
    each(cuEventCreate) each(cuEventRecord) each(cuEventSynchronize) each(cuEventElapsedTime)      \
    each(cuEventDestroy_v2)                                                                        \
    each(cuMemAlloc_v2) each(cuMemFree_v2) each(cuMemHostAlloc) each(cuMemFreeHost)                \
    each(cuMemHostGetDevicePointer_v2) each(cuMemGetAddressRange_v2) each(cuPointerGetAttribute)   \
    each(cuMemsetD8Async) each(cuMemcpyDtoHAsync_v2) each(cuMemcpyHtoDAsync_v2)                    \
    each(cuMemcpyDtoDAsync_v2) each(cuMemGetInfo_v2)                                               \
    each(cuMemAddressReserve) each(cuMemAddressFree) each(cuMemGetAllocationGranularity)           \
    each(cuMemCreate) each(cuMemRelease) each(cuMemMap) each(cuMemUnmap) each(cuMemSetAccess)      \
    each(cuModuleLoadDataEx) each(cuModuleGetFunction)                                             \
    each(cuModuleGetGlobal_v2) each(cuLibraryGetGlobal) each(cuLibraryGetManaged)                  \
    each(cuFuncGetName) each(cuFuncGetModule) each(cuFuncGetParamInfo) each(cuFuncSetAttribute)    \
    each(cuFuncLoad)                                                                               \
    each(cuKernelGetName) each(cuKernelGetLibrary) each(cuKernelGetParamInfo)                      \
    each(cuKernelGetFunction)                                                                      \
    each(cuOccupancyMaxActiveBlocksPerMultiprocessor) each(cuLaunchKernel) each(cuLaunchKernelEx)  \
    each(cuGraphCreate) each(cuGraphDestroy) each(cuGraphGetNodes) each(cuGraphNodeGetType)        \
    each(cuGraphInstantiateWithFlags) each(cuGraphLaunch) each(cuGraphExecDestroy)                 \
    each(cuGraphKernelNodeGetParams_v2) each(cuGraphKernelNodeGetAttribute)                        \
    each(cuGraphKernelNodeSetAttribute) each(cuGraphMemcpyNodeGetParams)                           \
    each(cuGraphMemsetNodeGetParams) each(cuGraphHostNodeGetParams)                                \
    each(cuGraphChildGraphNodeGetGraph) each(cuGraphEventRecordNodeGetEvent)                       \
    each(cuGraphEventWaitNodeGetEvent) each(cuGraphBatchMemOpNodeGetParams)                        \
    each(cuGraphMemAllocNodeGetParams) each(cuGraphMemFreeNodeGetParams)                           \
    each(cuArray3DCreate_v2) each(cuArrayDestroy) each(cuMemcpy3DAsync_v2)                         \
    each(cuTexObjectCreate) each(cuTexObjectDestroy)                                               \
    each(cuSurfObjectCreate) each(cuSurfObjectDestroy)                                             \
    each(cuGraphAddDependencies_v2)
/* clang-format on */

#define CUDA_DRIVER_MEMBER(function) function##_fn *function; /* NOLINT: a declaration */

/* None is null: those that the driver lacks answer CUDA_ERROR_NOT_SUPPORTED. */
struct cuda_driver {
    CUDA_DRIVER_FUNCTIONS(CUDA_DRIVER_MEMBER)
};

void cuda_driver_bind(struct cuda_driver *driver, void *(*find)(void *library, const char *name),
                      void *library);
/* Given a member of struct cuda_driver. */
bool cuda_driver_has(const void *function);
const char *cuda_driver_error_name(const struct cuda_driver *driver, CUresult result);
bool cuda_driver_check(const struct cuda_driver *driver, const char *function, CUresult result,
                       struct error *error);

/* Calls the function. If it fails, this is false, and the error names it and its result. */
#define CUDA_TRY(driver, error, function, ...)                                                     \
    cuda_driver_check(driver, #function, (driver)->function(__VA_ARGS__), error)

/* Whether the result is one after which the context can do nothing more. */
bool cuda_is_fault(int result);

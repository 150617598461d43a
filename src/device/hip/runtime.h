/* One loaded HIP runtime: ROCm 5 or later, or chipStar. */
#pragma once

#include "base/error.h"
#include "device/vendor/hip.h"

/* What every runtime has. */
/* clang-format off */
#define HIP_REQUIRED_FUNCTIONS(each) \
    each(hipDeviceGetAttribute) each(hipDeviceSynchronize) each(hipEventCreate) \
    each(hipEventDestroy) each(hipEventElapsedTime) each(hipEventRecord) each(hipFree) \
    each(hipGetDevice) each(hipGetDeviceCount) each(hipGetErrorName) each(hipGetLastError) \
    each(hipHostFree) each(hipHostGetDevicePointer) each(hipHostMalloc) each(hipMalloc) \
    each(hipMemcpyAsync) each(hipMemsetAsync) each(hipModuleGetFunction) \
    each(hipModuleGetGlobal) each(hipModuleLaunchKernel) each(hipModuleLoadData) \
    each(hipModuleUnload) each(hipPeekAtLastError) each(hipRuntimeGetVersion) each(hipSetDevice) \
    each(hipStreamCreateWithFlags) each(hipStreamDestroy) each(hipStreamQuery) \
    each(hipStreamSynchronize)
/* clang-format on */

#define HIP_FUNCTION_FIELD(name) name##_fn *(name);

/* A chipStar module has a kernel of this name and a symbol for each variable that it kept. */
#define HIP_CHIPSTAR_VARIABLE "__chip_var_info_"

typedef void *hip_look_up(void *library, const char *name);

struct hip_runtime {
    hip_look_up *look_up;
    void *library;
    bool is_chipstar;
    bool has_rocm6_layouts;
    HIP_REQUIRED_FUNCTIONS(HIP_FUNCTION_FIELD)
    hipThreadExchangeStreamCaptureMode_fn *exchange_capture_mode; /* may be null */
};

/* Calls nothing in the runtime. */
bool hip_runtime_init(struct hip_runtime *runtime, hip_look_up *look_up, void *library,
                      struct error *error);

/*
 * Whether arrays and textures behave as CUDA's do. chipStar's copies ignore their offsets, and its
 * textures hold what their memory held when they were made. ROCm 5 has other layouts.
 */
static inline bool hip_runtime_has_images(const struct hip_runtime *runtime)
{
    return runtime->has_rocm6_layouts && !runtime->is_chipstar;
}

#define HIP_ROCM_5_3 50300000

/* Ten million times the major number, and so on down. 0 if the runtime will not say. */
int hip_runtime_version(const struct hip_runtime *runtime);

/* Any other function, or null. */
#define HIP_FIND(runtime, name) ((name##_fn *)(runtime)->look_up((runtime)->library, #name))

bool hip_check(const struct hip_runtime *runtime, hipError_t status, const char *function,
               struct error *error);
/* Calls a required function. A failure is named in the error. */
#define HIP_CALL(runtime, error, function, ...)                                                    \
    hip_check(runtime, (runtime)->function(__VA_ARGS__), #function, error)
/* The same for a function that the runtime may lack. */
#define HIP_TRY(runtime, error, function, ...)                                                     \
    ({                                                                                             \
        function##_fn *found_ = HIP_FIND(runtime, function);                                       \
        found_ ? hip_check(runtime, found_(__VA_ARGS__), #function, error)                         \
               : (hip_check(runtime, hipErrorNotSupported, #function, error), false);              \
    })

/* What a thread had, and gets back, around calls of kerntape's own. */
struct hip_visit {
    const struct hip_runtime *runtime;
    hipError_t last_error;
    int device; /* to return to, or HIP_CURRENT_DEVICE */
    hipStreamCaptureMode capture_mode;
};

#define HIP_CURRENT_DEVICE (-1)

struct hip_visit hip_visit_begin(const struct hip_runtime *runtime, int ordinal);
void hip_visit_end(struct hip_visit *visit);

/* To the end of the block, calls go to this device, break no capture, and leave no trace. */
#define HIP_VISIT(runtime, ordinal)                                                                \
    __attribute__((cleanup(hip_visit_end), unused)) struct hip_visit visit_ =                      \
        hip_visit_begin(runtime, ordinal)

/*
 * Before ROCm 7 every call overwrites the thread's last error, and none can set it. A visit
 * therefore provokes a stand-in, which the runtime keeps or clears as it would the program's error.
 * This turns what the runtime reports back into that error.
 */
hipError_t hip_program_error(hipError_t reported);
/* A call of the program's failed, perhaps with the stand-in's own code. */
void hip_note_program_failure(hipError_t status);

/*
 * Tensor bounds. PyTorch's caching allocator reports each block that it hands out or takes back,
 * from one of its libraries to another, whether or not a profiler is listening.
 */
#include "capture/capture.h"
#include "device/vendor/function.h"
#include "hook/hook.h"

#define DEVICE_TYPE_CPU 0

API_FUNCTION(void, _ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE, void *block, int64_t size,
             size_t allocated, size_t reserved, int8_t device_type)

HOOK_PROBE(_ZN3c1027reportMemoryUsageToProfilerEPvlmmNS_6DeviceE)
{
    if (args->device_type != DEVICE_TYPE_CPU && args->size != 0)
        capture_note_buffer((uintptr_t)args->block, args->size > 0 ? (uint64_t)args->size : 0,
                            CAPTURE_BUFFER_TENSOR);
    hook_forward(call);
}

/* Where a HIP call takes effect: a copy of the runtime, one of its devices, and a stream. */
#pragma once

#include "capture/capture.h"
#include "device/hip/device.h"
#include "hook/common/waits.h"

/* One device of one runtime. It lasts as long as the process, and its device until a reset. */
struct hip_context {
    const struct hip_runtime *runtime;
    int ordinal;
};

/* Null if the runtime lacks functions that recording needs. */
const struct hip_runtime *hip_runtime_of(struct hook_call *call);
/* The ordinal may be HIP_CURRENT_DEVICE. Null if there is no such device. */
struct hip_context *hip_context_of(struct hook_call *call, int ordinal);
/* Adds the device at its first use. Accepts a null context. */
struct capture_device *hip_context_device(struct hip_context *context);
/* Before the runtime goes away: reads what is outstanding on its devices, and removes them. */
void hip_contexts_release(struct hook_call *call);

static inline struct hip_device *hip_device_of(struct capture_device *device)
{
    return (struct hip_device *)capture_device_of(device);
}

struct hip_stream;

/* What a stream handle means in one call. */
struct hip_target {
    struct hip_context *context; /* null for a handle that is not known */
    struct capture_device *device;
    struct capture_stream *stream; /* null also while it is captured into a graph */
    enum capture_stream_kind kind;
    hipStream_t queue;
    bool captured;
    struct hip_stream *record;
};

struct hip_target hip_target_of(struct hook_call *call, hipStream_t handle);
/* Before a device's streams are destroyed all at once. */
void hip_streams_remove(const struct hip_context *context);

/* Makes the real call as one operation. Gives whether the runtime took it. */
bool hip_submit(struct hook_call *call, const struct hip_target *target,
                const struct capture_work *work);
/* Makes the real call, which does something that is not followed. */
void hip_submit_gap(struct hook_call *call, hipStream_t stream, const char *what);

/* Whether this status says that the device has failed, rather than the call. */
static inline bool hip_is_fault(int status)
{
    return status == hipErrorIllegalAddress || status == hipErrorAssert ||
           status == hipErrorECCNotCorrectable;
}

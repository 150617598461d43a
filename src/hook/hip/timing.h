/* Which copies and sets have finished when their calls return. */
#pragma once

#include "hook/hip/context.h"

/* What a call promises, before the kinds of its memory are known. */
enum hip_timing {
    HIP_QUEUED,
    HIP_WAITS,
    /* ROCm 5.6 and later return at once where the others wait: */
    HIP_WAITS_OFF_DEVICE,   /* if it stays in the memory of one device */
    HIP_WAITS_IN_OLD_ROCMS, /* always */
};

/* Sets `blocking` and `reads_host_later`. */
void hip_time_transfer(const struct hip_runtime *runtime, enum hip_timing timing,
                       struct capture_work *work);

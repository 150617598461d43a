/* The stream of a collective, which is CUDA's under NCCL and HIP's under RCCL. */
#pragma once

#include "capture/capture.h"
#include "hook/hook.h"

struct collective_target {
    struct capture_stream *stream; /* null if it is captured, or not known */
    bool captured;
};

struct collective_target collective_target_of(const struct hook_call *call, void *stream);

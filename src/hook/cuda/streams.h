/* The program's streams and events. */
#pragma once

#include "hook/common/waits.h"
#include "hook/cuda/contexts.h"

struct cuda_stream {
    struct cuda_context *context;
    struct capture_stream *capture;
    CUstream handle; /* never 0 */
    enum capture_stream_kind kind;
};

/* The stream on which the call puts work. Null if the handle is bad, or the work is captured. */
struct cuda_stream *cuda_running_stream(const struct hook_call *call, CUstream handle);
/* It waits for something outside the device, until the program sees that it has finished. */
void cuda_stream_gate(struct cuda_stream *stream);
void cuda_record_event(const struct hook_call *call, CUevent event, CUstream handle);
void cuda_streams_forget(const struct cuda_context *context);

/* Where work would run, or else the context whose graph captures it. Both null for a bad handle. */
struct cuda_target {
    struct cuda_context *context;
    struct cuda_stream *stream;
};

struct cuda_target cuda_target_of(const struct hook_call *call, CUstream handle);
/* Makes the real call as one operation. With an empty target, it only makes the call. */
void cuda_perform(struct hook_call *call, struct cuda_target target,
                  const struct capture_work *work);
/* Makes the real call, which is a gap if it runs. `what` names it, as in "a copy to an array". */
void cuda_perform_unseen(struct hook_call *call, CUstream handle, const char *what);

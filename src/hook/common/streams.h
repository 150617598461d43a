/*
 * What a call on a stream means to the recorder, alike for CUDA and HIP. A back end only finds the
 * stream behind a handle. It adds a stream as that is made, since the order of making varies less
 * between runs than that of first use. Each function that has a `call` makes the real one.
 */
#pragma once

#include "hook/common/waits.h"

/*
 * One operation. With a device and no stream, a graph captures it; with neither, it is only passed
 * on. `is_fault` tells the device's own errors from a refusal. Gives whether the call succeeded.
 */
bool streams_perform(struct hook_call *call, struct wait_stream on, const struct capture_work *work,
                     bool (*is_fault)(int status));
/* After the program has learned that the stream has finished, by a wait or a query. */
void streams_finished(struct wait_stream on);
void streams_record_event(struct hook_call *call, const void *event, struct capture_stream *stream);
/* It fails until both events have been reached. */
void streams_time_events(struct hook_call *call, const void *start, const void *end);
/* Before the stream is destroyed. */
void streams_remove(struct capture_stream *stream);

/* Streams, and which of their operations are known to come before which. */
#pragma once

#include "capture/plan/op.h"

/* One that the program has no handle for. Its id is 0. */
struct capture_stream *stream_create(struct capture_device *device, void *queue);
void stream_forget_device(struct capture_device *device);

/* Take and drop the stream's lock, and with it the recorder's. */
void stream_enter(struct capture_stream *stream);
void stream_leave(struct capture_stream *stream);

/* Whether this operation, or one before it on its stream, has no result yet. */
bool stream_has_in_flight(struct precedent precedent);
/* Adds the waits that a legacy stream implies. Call it before each new operation. */
void stream_add_implied_order(struct capture_stream *stream);
/* The first operation in flight on `other` that the next one on `stream` may overtake, or null. */
struct capture_op *stream_first_unordered(const struct capture_stream *stream,
                                          const struct capture_stream *other);
/* Whether the next operation on the stream may overtake that one, whose stream may be null. */
bool stream_may_overtake(const struct capture_stream *stream, struct precedent precedent);
/* The newest operation in flight elsewhere that the stream waits for, or 0. */
uint64_t stream_awaited_op(const struct capture_stream *stream);

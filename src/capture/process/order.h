/*
 * The order that the program asked for, as vector clocks, and its records on the tape. It does not
 * depend on what happens to have finished, and the recorder's own waits add nothing to it.
 */
#pragma once

#include "base/array.h"
#include "capture/capture.h"

/* Sorted by stream. What the host has waited for may be left out. */
struct order_clock {
    ARRAY(struct tape_precedent) precedents;
};

struct order_device {
    struct order_clock all;      /* what a wait for the device covers */
    struct order_clock blocking; /* what the legacy stream has yet to follow */
    struct order_clock legacy;   /* what a blocking stream's next operation follows */
    uint64_t legacy_changes;
    struct order_clock awaited; /* what a new stream follows */
    uint64_t waits;             /* of the host, for all of it */
};

struct order_stream {
    struct order_device *device;
    uint32_t id; /* 0: the recorder's own, which has no part in the order */
    enum capture_stream_kind kind;
    uint64_t last_op;
    struct order_clock after;     /* what its next operation follows on other streams */
    struct order_clock unwritten; /* the part of that which the tape lacks */
    uint64_t legacy_changes;      /* as last followed */
    uint64_t busy_until;          /* the wait for its device that will end its work; 0 if none */
};

void order_stream_begin(struct order_stream *stream, struct order_device *device, uint32_t id,
                        enum capture_stream_kind kind);
void order_stream_end(struct order_stream *stream);
void order_device_end(struct order_device *device);

/* Before an operation goes on the tape: writes the waits that it is the first to depend on. */
void order_note_op(struct order_stream *stream, uint64_t op);
/* Work that stays off the tape still orders a legacy stream with the blocking ones. */
void order_note_unrecorded_work(struct order_stream *stream);

/* For work that has no operation: it may run until the host waits for its stream or device. */
static inline void order_note_busy(struct order_stream *stream)
{
    stream->busy_until = stream->device ? stream->device->waits + 1 : 0;
}

static inline bool order_may_be_busy(const struct order_stream *stream)
{
    return stream->busy_until && stream->busy_until > stream->device->waits;
}

/* The last operation of `other` that `stream` itself waits for, or 0. */
uint64_t order_last_followed(struct order_stream *stream, const struct order_stream *other);
/* Whether the next operation on `stream` comes after this one of `other`. */
bool order_follows(struct order_stream *stream, const struct order_stream *other, uint64_t op);

/* The last operation of the stream that the host has waited for. */
uint64_t order_last_finished(const struct order_stream *stream);

void order_event_record(const void *event, struct order_stream *stream);
void order_event_wait(const void *event, struct order_stream *stream);
void order_event_record_device(const void *event, struct order_device *device);
/* For the streams that it has yet to get. */
void order_event_wait_device(const void *event, struct order_device *device);
void order_event_remove(const void *event);

/* The host has waited for these. */
void order_stream_finished(struct order_stream *stream);
void order_event_finished(const void *event);
void order_device_finished(struct order_device *device);

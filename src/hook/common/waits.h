/*
 * What the host learns when it waits, as CUDA and HIP share it: the order of its later work, and
 * that a gate has opened. A gate is a wait of a stream's for something that the host may have to
 * do.
 */
#pragma once

#include "capture/capture.h"
#include "hook/hook.h"

/* Any member may be null. */
struct wait_stream {
    struct capture_device *device;
    struct capture_stream *stream;
    enum capture_stream_kind kind;
};

/* The recorder does not wait on the stream until the host has seen it get past this point. */
void waits_gate(struct wait_stream stream);
/* Before the stream is removed. */
void waits_forget_stream(struct capture_stream *stream);

/* After a blocking operation, whose order the recorder knows already. */
void waits_stream_passed(struct wait_stream stream);

/* With no stream, the event follows nothing that is known. */
void waits_record_event(const void *event, struct capture_stream *stream);

/* A stream that waits for a value comes after the stream that was last told to write one there. */
static inline void waits_value_written(uint64_t address, struct capture_stream *stream)
{
    capture_event_record((const void *)(uintptr_t)address, stream);
}

static inline void waits_value_awaited(uint64_t address, struct capture_stream *stream)
{
    capture_event_wait((const void *)(uintptr_t)address, stream);
}

/* After the host has learned that this work has finished. */
void waits_stream_finished(struct wait_stream stream);
void waits_event_finished(const void *event);
void waits_device_finished(struct capture_device *device);

/*
 * A host function learns that its stream's earlier work has finished, and may tell any thread. Each
 * of these makes the real call, with a stand-in for the function and its data among the arguments.
 * A host function takes its data alone, and a stream callback the stream and a status first.
 */
void waits_queue_host_function(struct hook_call *call, struct capture_stream *stream,
                               void **function, void **data);
void waits_queue_stream_callback(struct hook_call *call, struct capture_stream *stream,
                                 void **function, void **data);
/* Before any work is issued: tells the recorder of the host functions that have begun. */
void waits_catch_up(void);

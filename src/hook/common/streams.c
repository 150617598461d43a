#include "hook/common/streams.h"

bool streams_perform(struct hook_call *call, struct wait_stream on, const struct capture_work *work,
                     bool (*is_fault)(int status))
{
    struct capture_op *op = on.stream ? capture_begin(on.stream, work) : NULL;
    int status = hook_forward(call);
    if (op)
        capture_end(op, !status || is_fault(status) ? CAPTURE_ACCEPTED : CAPTURE_REFUSED);
    if (status || !on.device)
        return !status;
    if (!on.stream)
        capture_note_captured(on.device, work);
    else if (work->blocking)
        waits_stream_passed(on);
    return true;
}

void streams_finished(struct wait_stream on)
{
    waits_stream_finished(on);
    capture_synchronized(on.device);
}

/* The event is noted first, so that it never seems to follow work that another thread adds. */
void streams_record_event(struct hook_call *call, const void *event, struct capture_stream *stream)
{
    waits_record_event(event, stream);
    if (hook_forward(call))
        waits_record_event(event, NULL);
}

void streams_time_events(struct hook_call *call, const void *start, const void *end)
{
    if (hook_forward(call))
        return;
    waits_event_finished(start);
    waits_event_finished(end);
}

void streams_remove(struct capture_stream *stream)
{
    waits_forget_stream(stream);
    capture_stream_remove(stream);
}

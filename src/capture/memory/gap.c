#include "capture/memory/gap.h"

#include <stdarg.h>
#include <stdio.h>

#include "capture/memory/buffers.h"

void gap_write(struct capture_stream *stream, enum tape_gap_kind kind, const char *reason)
{
    struct tape_op op = {.type = TAPE_OP_GAP, .gap = {kind, reason}};
    if (kind == TAPE_GAP_UNFOLLOWED)
        buffers_note_unseen_work();
    objects_stamp(&op, stream);
    tape_write_op(recorder->writer, &op);
}

void capture_gap(struct capture_stream *stream, const char *format, ...)
{
    if (!capture_is_recording() || (stream && stream->device->gone))
        return;
    char reason[256];
    va_list values;
    va_start(values, format);
    vsnprintf(reason, sizeof reason, format, values);
    va_end(values);
    recorder_lock();
    gap_write(stream, TAPE_GAP_UNFOLLOWED, reason);
    struct device_list devices = objects_devices();
    array_each (device, &devices)
        (*device)->sweep.after_gap |= !stream || *device == stream->device;
    recorder_unlock();
}

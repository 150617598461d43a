/*
 * A place in the events from which a reader can start: launches after it owe nothing to the
 * parameters of those before it. Each segment of a ring begins with one. A whole log has one now
 * and then, and lists their places in a lane of its own.
 */
#pragma once

#include "tape/codec.h"
#include "tape/log.h"

#define CHECKPOINT_LANE 1

struct checkpoint {
    uint64_t next_op, last_launch, time;
};

static inline void checkpoint_encode(struct buffer *out, struct checkpoint checkpoint)
{
    buffer_varint(out, checkpoint.next_op);
    buffer_varint(out, checkpoint.last_launch);
    buffer_varint(out, checkpoint.time);
}

static inline struct checkpoint checkpoint_decode(struct cursor *in)
{
    struct checkpoint checkpoint;
    checkpoint.next_op = cursor_varint(in);
    checkpoint.last_launch = cursor_varint(in);
    checkpoint.time = cursor_varint(in);
    in->failed |= !checkpoint.next_op;
    return checkpoint;
}

/* Both the writer and the reader do this at a checkpoint. */
static inline void checkpoint_forget_parameters(struct parameter_history *history)
{
    array_each (last, &history->kernels)
        last->size = 0;
}

/* Zero is that of a new log. */
struct checkpoint_writer {
    struct checkpoint next; /* as it would be written now */
    struct log_lane places;
    bool has_definitions; /* since the last */
    bool has_marks;       /* which last until a release that a reader must not pass over */
};

static inline void checkpoint_note_op(struct checkpoint_writer *writer, const struct tape_op *op)
{
    writer->next.next_op = op->id + 1;
    writer->next.time = op->time;
    if (op->type == TAPE_OP_LAUNCH)
        writer->next.last_launch = MAX(writer->next.last_launch, op->launch.number);
}

static inline bool checkpoint_is_due(const struct checkpoint_writer *writer)
{
    return writer->next.next_op && writer->next.next_op % 8192 == 0 && !writer->has_marks;
}

/* In a log that is no ring. */
void checkpoint_write(struct checkpoint_writer *writer, struct log_lane *events);

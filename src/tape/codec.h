/*
 * The records of the events lane. One function describes each record for both directions, so that
 * the writer and the reader cannot disagree. Encoding never stores to the event.
 *
 * The format grows by new types of record, and by fields at the end of a record. A reader skips
 * both, and takes the fields that an older record lacks as zero.
 */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/buffer.h"
#include "tape/checks.h"
#include "tape/events.h"

enum record_type {
    RECORD_PROCESS = 1,
    RECORD_DEVICE,
    RECORD_SOURCE,
    RECORD_MODULE,
    RECORD_KERNEL,
    RECORD_ALLOCATION,
    RECORD_RANGE,
    RECORD_RANGE_END,
    RECORD_OP,
    RECORD_SNAPSHOTS,
    RECORD_RESULT,
    RECORD_ORDER,
    RECORD_RELEASE,
    RECORD_CONTEXT,
    RECORD_TENSOR,
    RECORD_NOTE,
    RECORD_CHECK,
    RECORD_COMMUNICATOR = 20,
    RECORD_SKETCHES = 24,
    RECORD_CHECKPOINT = 28,
    RECORD_LIVE_ALLOCATION = 29,
    RECORD_OPEN_RANGE = 30,
    RECORD_DIGESTS = 31,
    RECORD_CHECKPOINT_PLACE = 32,
    RECORD_MARK = 36,
    RECORD_IMAGE = 37,
};

/* Each kernel's last parameter block. A launch stores only the words that differ from it. */
struct parameter_history {
    ARRAY(struct buffer) kernels;
};

/* Set `out` to encode; or `in`, and an arena for arrays, to decode. Strings stay in the input. */
struct codec {
    struct buffer *out;
    struct cursor in;
    struct arena *arena;
    struct parameter_history *history;
    bool has_room; /* for the whole record, whose bytes then go straight to `next` */
    uint8_t *next;
};

void codec_process(struct codec *codec, struct tape_process *process);
void codec_device(struct codec *codec, struct tape_device *device);
void codec_source(struct codec *codec, struct tape_source *source);
void codec_module(struct codec *codec, struct tape_module *module);
void codec_kernel(struct codec *codec, struct tape_kernel *kernel);
void codec_allocation(struct codec *codec, struct tape_allocation *allocation);
void codec_range(struct codec *codec, struct tape_range *range);
void codec_range_end(struct codec *codec, struct tape_range *range);
void codec_order(struct codec *codec, struct tape_order *order);
void codec_release(struct codec *codec, struct tape_release *release);
void codec_mark(struct codec *codec, struct tape_mark *mark);
void codec_context(struct codec *codec, struct tape_context *context);
void codec_tensor(struct codec *codec, struct tape_tensor *tensor);
void codec_image(struct codec *codec, struct tape_image *image);
void codec_note(struct codec *codec, struct tape_note *note);
void codec_communicator(struct codec *codec, struct tape_communicator *communicator);
void codec_check(struct codec *codec, struct tape_check *check);
/* These begin with the operation's id. */
void codec_op(struct codec *codec, struct tape_op *op);
void codec_snapshots(struct codec *codec, struct tape_op *op);
void codec_sketches(struct codec *codec, struct tape_op *op);
void codec_result(struct codec *codec, struct tape_op *op);

void parameter_history_free(struct parameter_history *history);

static inline bool op_has_result(enum tape_op_type type)
{
    return type != TAPE_OP_FREE && type != TAPE_OP_GAP;
}

#include "capture/operation.h"

#include "base/selector.h"
#include "capture/links.h"
#include "capture/pending.h"
#include "capture/reach.h"
#include "capture/snapshot.h"
#include "capture/stack.h"
#include "capture/streams.h"
#include "capture/sweep.h"
#include "capture/window.h"

void operation_take_turn(struct operation_turn *turn, const struct capture_device *device,
                         const struct capture_work *work)
{
    if (work->type != TAPE_OP_LAUNCH)
        return;
    const struct capture_kernel *kernel = work->launch.kernel;
    turn->launch = ++recorder.count.launches;
    turn->reads_everything = ranges_contain(&recorder.sweep_launches, turn->launch);
    turn->selected =
        recorder.selector &&
        selector_take(recorder.selector,
                      (struct selector_launch){turn->launch, device->id, kernel->name_key,
                                               kernel->targeted}) != SELECTION_NONE;
}

static bool is_stored(struct operation_turn turn)
{
    return (turn.selected || recorder.options.level == TAPE_LEVEL_FULL) &&
           !recorder.snapshots_stopped;
}

bool operation_needs_host(const struct capture_work *work, struct operation_turn turn)
{
    return is_stored(turn) || turn.reads_everything || recorder.options.serialize ||
           (work->type == TAPE_OP_COPY && recorder.options.level >= TAPE_LEVEL_REPLAY);
}

struct capture_op *operation_plan(struct capture_stream *stream, const struct capture_work *work,
                                  struct operation_turn turn, bool in_graph)
{
    struct capture_op *op = pending_create(stream, work->type);
    if (!op)
        return NULL;
    op->stores_before = op->stores_after = is_stored(turn);
    op->reads_everything = turn.reads_everything;
    /* After the last sweep nothing will come to collect a result. */
    op->blocking = work->blocking || recorder.options.serialize || recorder.finished;
    reach_plan(op, work, op->stores_before ? REACH_WHOLE_BUFFERS : REACH_LEARNED,
               (struct bounds_source){in_graph, turn.captured});
    if (work->type == TAPE_OP_LAUNCH)
        op->tape.launch.number = turn.launch;
    op->tape.context = turn.context.id;
    for (size_t i = 0; turn.context.tensor_count && !op->incomplete && i < op->pointers.count; i++)
        op->pointers.items[i].tensor = context_tensor_at(&turn.context, op->addresses.items[i]);
    if (work->type == TAPE_OP_COPY)
        op->tape.copy.tensor = context_tensor_at(&turn.context, work->copy.to.address)
                                   ?: context_tensor_at(&turn.context, work->copy.from.address);
    op->ends_with_wait = work->blocking;
    return op;
}

struct capture_op *operation_begin(struct capture_stream *stream, const struct capture_work *work,
                                   struct operation_turn turn, uint32_t graph, uint32_t node)
{
    struct capture_device *device = stream->device;
    /* Earlier results tell of stored addresses, and other streams would write under a snapshot. */
    if (device_is_read(device) &&
        (is_stored(turn) || turn.reads_everything || recorder.options.serialize))
        pending_wait_for_device(device, recorder.options.patience);
    struct capture_op *op = operation_plan(stream, work, turn, graph != 0);
    if (!op)
        return NULL;
    op->tape.graph = graph;
    op->tape.node = node;
    sweep_before_ops(&op, 1);
    pending_issue(op, false);
    if (turn.selected || (!op->kernel && (op->stores_before || op->stores_after))) {
        recorder_unlock();
        capture_stack(&op->stack);
        recorder_lock();
    }
    snapshot_before(op);
    return op;
}

struct capture_op *capture_begin(struct capture_stream *stream, const struct capture_work *work)
{
    if (!stream || stream->device->gone || recorder.stopped ||
        (work->type == TAPE_OP_LAUNCH && !work->launch.kernel))
        return NULL;
    struct context_tensor tensors[CONTEXT_MOST_TENSORS];
    struct operation_turn turn = {0};
    /* A window of launches may open with this one. */
    if (window_is_open() || recorder.options.only_launches)
        turn.context = context_ask(work, tensors, false);
    stream_enter(stream);
    pending_collect_all();
    pending_wait_for_lessons(stream);
    window_reach_launches(recorder.count.launches + 1, work->type == TAPE_OP_LAUNCH);
    bool recording = sweep_before_work(stream);
    operation_take_turn(&turn, stream->device, work);
    struct capture_op *op = recording ? operation_begin(stream, work, turn, 0, 0) : NULL;
    if (!op) {
        order_note_unrecorded_work(&stream->asked);
        if (work->blocking)
            order_stream_finished(&stream->asked);
        stream_leave(stream);
        return NULL;
    }
    recorder_unlock();
    if (op->blocking)
        capture_before_wait(stream);
    return op;
}

static void refuse(struct capture_op *op)
{
    /* The number is given back, unless another thread has taken the next. */
    if (op->kernel && op->tape.launch.number == recorder.count.launches)
        recorder.count.launches--;
    pending_cancel(op, TAPE_STATUS_REFUSED);
}

void operation_end(struct capture_op *op, enum capture_outcome outcome)
{
    struct capture_stream *stream = op->stream;
    bool accepted = outcome == CAPTURE_ACCEPTED;
    if (accepted)
        pending_queue_scan_unlocked(op);
    if (accepted && op->has_job && !op->blocking && !op->stores_after && !op->upload.size) {
        pending_let_go(op);
        return;
    }
    recorder_lock();
    if (accepted) {
        if (op->upload.size)
            links_note_upload(op);
        if (op->ends_with_wait)
            order_stream_finished(&stream->asked);
        snapshot_after(op);
        if (op->blocking)
            pending_wait(stream, op->tape.id, recorder.options.patience);
    } else {
        refuse(op);
    }
    pending_let_go(op);
    pending_collect(stream);
    recorder_unlock();
}

void capture_end(struct capture_op *op, enum capture_outcome outcome)
{
    if (!op)
        return;
    struct capture_stream *stream = op->stream;
    operation_end(op, outcome);
    pthread_mutex_unlock(&stream->lock);
}

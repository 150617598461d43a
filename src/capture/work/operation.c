#include "capture/work/operation.h"

#include "base/selector.h"
#include "capture/audit/audit.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/flight/uploads.h"
#include "capture/plan/links.h"
#include "capture/plan/reach.h"
#include "capture/plan/sketches.h"
#include "capture/process/communicators.h"
#include "capture/process/window.h"
#include "capture/stack.h"
#include "capture/store/catch.h"
#include "capture/store/queued.h"
#include "capture/store/snapshot.h"
#include "capture/work/state.h"
#include "capture/work/sweep.h"

#define HIDES_A_RACE "storing memory made the host wait at a queued upload, which can hide a race"

void operation_number(struct operation_details *details, const struct capture_device *device,
                      const struct capture_work *work)
{
    if (work->type == TAPE_OP_COLLECTIVE)
        details->sequence = communicator_take_turn(&work->collective);
    if (work->type != TAPE_OP_LAUNCH)
        return;
    const struct capture_kernel *kernel = work->launch.kernel;
    details->launch = objects_next_launch();
    details->reads_everything = ranges_contain(&recorder->sweep_launches, details->launch);
    details->selected =
        recorder->selector &&
        selector_take(recorder->selector,
                      (struct selector_launch){details->launch, device->id, kernel->name_key,
                                               kernel->targeted}) != SELECTION_NONE;
}

static bool is_stored(struct operation_details details)
{
    return (details.selected || recorder->options.level == TAPE_LEVEL_FULL) &&
           !snapshot_has_stopped();
}

bool operation_needs_host(const struct capture_work *work, struct operation_details details)
{
    return is_stored(details) || details.reads_everything || recorder->options.serialize ||
           recorder->options.sketch ||
           ((work->type == TAPE_OP_COPY || work->type == TAPE_OP_COLLECTIVE) &&
            recorder->options.level >= TAPE_LEVEL_REPLAY);
}

struct capture_op *operation_plan(struct capture_stream *stream, const struct capture_work *work,
                                  struct operation_details details, bool in_graph)
{
    struct capture_op *op = pending_create(stream, work->type);
    if (!op)
        return NULL;
    op->stores_before = op->stores_after = is_stored(details);
    op->reads_everything = details.reads_everything;
    /* After the last sweep nothing will come to collect a result. */
    op->blocking = work->blocking || recorder->options.serialize || recorder->finished;
    reach_plan(op, work, op->stores_before ? REACH_WHOLE_BUFFERS : REACH_LEARNED,
               (struct bounds_source){in_graph, details.captured});
    if (work->type == TAPE_OP_LAUNCH)
        op->tape.launch.number = details.launch;
    op->tape.context = details.context.id;
    if (!op->incomplete)
        context_name_pointers(&details.context, op->pointers.items, op->addresses.items,
                              op->pointers.count);
    if (stream->device->sketcher && op->kernel && !op->incomplete)
        sketches_plan(op);
    if (work->type == TAPE_OP_COPY) {
        uint32_t tensor = context_tensor_at(&details.context, work->copy.to.address)
                              ?: context_tensor_at(&details.context, work->copy.from.address);
        op->tape.copy.tensor = tensor ?: op->tape.copy.tensor;
    }
    if (work->type == TAPE_OP_COLLECTIVE) {
        struct tape_collective *call = &op->tape.collective;
        call->sequence = details.sequence;
        call->input.tensor = context_tensor_at(&details.context, work->collective.input.begin);
        call->output.tensor = context_tensor_at(&details.context, work->collective.output.begin);
    }
    op->ends_with_wait = work->blocking;
    if (recorder->options.catches_nan && op->kernel && !op->stores_before)
        catch_plan(op);
    return op;
}

struct capture_op *operation_begin(struct capture_stream *stream, const struct capture_work *work,
                                   struct operation_details details, uint32_t graph, uint32_t node)
{
    struct capture_device *device = stream->device;
    if (work->reads_host_later && is_stored(details))
        recorder_note(HIDES_A_RACE);
    /* Earlier results tell of stored addresses, and other streams would write under a snapshot. */
    if (device_is_read(device) &&
        (is_stored(details) || details.reads_everything || recorder->options.serialize))
        pending_wait_for_device(device, recorder->options.patience);
    struct capture_op *op = operation_plan(stream, work, details, graph != 0);
    if (!op)
        return NULL;
    op->tape.graph = graph;
    op->tape.node = node;
    audit_plan(op, details.rerun);
    sweep_before_ops(&op, 1);
    op->is_queued_upload = work->reads_host_later;
    pending_issue(op, false);
    if (details.selected)
        tape_writer_keep(recorder->writer, op->tape.id, TAPE_KEEP_SELECTED);
    if (details.selected || (!op->kernel && (op->stores_before || op->stores_after))) {
        recorder_unlock();
        capture_stack(&op->stack);
        recorder_lock();
    }
    snapshot_before(op);
    audit_begin(op, work);
    catch_before(op, true);
    return op;
}

struct capture_op *capture_begin(struct capture_stream *stream, const struct capture_work *work)
{
    if (!stream || stream->device->gone || recorder->stopped ||
        (work->type == TAPE_OP_LAUNCH && !work->launch.kernel))
        return NULL;
    struct context_tensor tensors[CONTEXT_MOST_TENSORS];
    struct operation_details details = {0};
    if (work->type == TAPE_OP_LAUNCH)
        details.rerun = work->launch.rerun;
    if (window_wants_context())
        details.context = context_ask(work, tensors, false);
    stream_enter(stream);
    pending_collect_all();
    pending_wait_for_lessons(stream);
    state_before_work(stream, work->type == TAPE_OP_LAUNCH);
    window_reach_launches(objects_last_launch() + 1, work->type == TAPE_OP_LAUNCH);
    bool recording = sweep_before_work(stream);
    operation_number(&details, stream->device, work);
    uint32_t graph = work->type == TAPE_OP_LAUNCH ? work->launch.graph : 0;
    struct capture_op *op = recording ? operation_begin(stream, work, details, graph, 0) : NULL;
    if (!op) {
        order_note_unrecorded_work(&stream->order);
        if (work->blocking)
            order_stream_finished(&stream->order);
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
    if (op->kernel)
        objects_give_back_launch(op->tape.launch.number);
    pending_cancel(op, TAPE_STATUS_REFUSED);
}

void operation_end(struct capture_op *op, enum capture_outcome outcome)
{
    struct capture_stream *stream = op->stream;
    bool accepted = outcome == CAPTURE_ACCEPTED;
    if (accepted && op->is_queued_upload && op->stores_after && !queued_take_snapshot(op))
        capture_note(HIDES_A_RACE);
    if (accepted)
        pending_queue_scan_unlocked(op);
    if (accepted && op->has_job && !op->blocking && !op->stores_after && !op->upload.size &&
        !op->audited && !catch_waits(op)) {
        pending_let_go(op);
        return;
    }
    recorder_lock();
    audit_end(op, accepted);
    if (catch_waits(op))
        catch_after(op, accepted);
    if (accepted) {
        if (op->upload.size)
            links_note_upload(op);
        if (op->ends_with_wait) {
            order_stream_finished(&stream->order);
            uploads_check_finished();
        }
        snapshot_after(op);
        if (op->blocking)
            pending_wait(stream, op->tape.id, op->patience);
    } else if (outcome == CAPTURE_LOST) {
        pending_cancel(op, TAPE_STATUS_UNOBSERVED);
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

/*
 * Collectives that one call issues. They run together, so all are written before it and scanned
 * after it, and the recorder waits for none of them in between.
 */
#include "capture/audit/audit.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/process/communicators.h"
#include "capture/process/window.h"
#include "capture/store/snapshot.h"
#include "capture/work/operation.h"
#include "capture/work/state.h"
#include "capture/work/sweep.h"

static bool is_followed(const struct capture_member *member)
{
    return member->stream && !member->stream->device->gone && member->collective.communicator;
}

/* The next by address, so that two threads take their locks in one order. Null after the last. */
static struct capture_member *next_stream(struct capture_member *members, size_t count,
                                          const struct capture_stream *previous)
{
    struct capture_member *next = NULL;
    for (struct capture_member *member = members; member < members + count; member++)
        if (is_followed(member) && (uintptr_t)member->stream > (uintptr_t)previous &&
            (!next || (uintptr_t)member->stream < (uintptr_t)next->stream))
            next = member;
    return next;
}

/* All that may wait, before any of the group is issued. False outside the window. */
static bool prepare(struct capture_stream *stream)
{
    pending_collect_all();
    state_before_work(stream, false);
    window_reach_launches(objects_last_launch() + 1, 0);
    bool recording = sweep_before_work(stream);
    if (!recording)
        order_note_unrecorded_work(&stream->order);
    else if (device_is_read(stream->device) &&
             (recorder->options.serialize || recorder->options.level == TAPE_LEVEL_FULL))
        pending_wait_for_device(stream->device, recorder->options.patience);
    return recording;
}

/* Without the recorder's lock, and with the stream's. */
static void plan(struct capture_member *member, bool recording)
{
    struct capture_work work = {TAPE_OP_COLLECTIVE, .collective = member->collective};
    struct context_tensor tensors[CONTEXT_MOST_TENSORS];
    struct operation_details details = {0};
    if (recording)
        details.context = context_ask(&work, tensors, false);
    recorder_lock();
    operation_number(&details, member->stream->device, &work);
    member->counted = true;
    member->op = recording ? operation_plan(member->stream, &work, details, false) : NULL;
    if (member->op) {
        audit_plan(member->op, details.rerun);
        sweep_before_ops(&member->op, 1);
    }
    recorder_unlock();
}

void capture_group_begin(struct capture_member *members, size_t count)
{
    if (!recorder->writer || recorder->stopped)
        return;
    bool recording = true;
    for (struct capture_member *first = NULL;
         (first = next_stream(members, count, first ? first->stream : NULL));) {
        stream_enter(first->stream);
        first->holds_stream = true;
        recording &= prepare(first->stream);
        recorder_unlock();
    }
    for (struct capture_member *member = members; member < members + count; member++)
        if (is_followed(member))
            plan(member, recording);
    recorder_lock();
    for (struct capture_member *member = members; member < members + count; member++) {
        if (!member->op)
            continue;
        pending_issue(member->op, false);
        /* A snapshot would wait for the members before it, which have yet to be launched. */
        member->op->stores_before &= count == 1;
        snapshot_before(member->op);
        audit_begin(member->op,
                    &(struct capture_work){TAPE_OP_COLLECTIVE, .collective = member->collective});
    }
    recorder_unlock();
}

void capture_group_end(struct capture_member *members, size_t count, enum capture_outcome outcome)
{
    for (struct capture_member *member = members; member < members + count; member++) {
        if (member->counted && outcome == CAPTURE_REFUSED) {
            recorder_lock();
            communicator_give_back_turn(&member->collective);
            recorder_unlock();
        }
        if (member->op)
            operation_end(member->op, outcome);
    }
    for (struct capture_member *member = members; member < members + count; member++)
        if (member->holds_stream)
            pthread_mutex_unlock(&member->stream->lock);
}

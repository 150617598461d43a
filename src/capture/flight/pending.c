#include "capture/flight/pending.h"

#include "capture/flight/busy.h"
#include "capture/flight/overlap.h"
#include "capture/flight/streams.h"
#include "capture/memory/gap.h"
#include "capture/memory/memory.h"
#include "capture/plan/lessons.h"
#include "capture/plan/links.h"
#include "capture/plan/nans.h"
#include "capture/plan/sketches.h"
#include "capture/plan/values.h"

#define COLLECTOR_PAUSE (5 * MILLISECOND)
#define COLLECTOR_IDLE_ROUNDS 100
/* Operations are reused, arrays and all, unless one was this large. */
#define LARGEST_KEPT_ARRAY 256

struct stream_list busy_streams;
FORGET_AT_FORK(busy_streams)

static struct {
    struct capture_op *spare_ops;
    bool collector_runs;
} pending;
FORGET_AT_FORK(pending)

static ARRAY(struct tape_scan) scans;

struct capture_op *pending_create(struct capture_stream *stream, enum tape_op_type type)
{
    struct capture_op *op = pending.spare_ops;
    if (op)
        pending.spare_ops = op->next;
    if (!op && !(op = calloc(1, sizeof *op))) {
        recorder_run_out_of_memory();
        return NULL;
    }
    memset(op, 0, offsetof(struct capture_op, parameters));
    op->parameters.size = op->stack.size = 0;
    op->pointers.count = op->addresses.count = op->claims.count = 0;
    op->ranges.count = op->notes.count = op->snapshots.count = 0;
    op->buffers.count = op->values.count = op->value_addresses.count = 0;
    op->reads.count = op->read_values.count = op->value_allocations.count = 0;
    op->sketched.count = op->sketched_pointers.count = 0;
    op->caught_ranges.count = op->asides.count = 0;
    op->tape.type = type;
    op->stream = stream;
    op->patience = recorder->options.patience;
    op->held = true;
    return op;
}

static void drop_ranges(struct capture_op *op)
{
    for (size_t i = 0; op->holds_ranges && i < op->ranges.count; i++)
        memory_drop_hold(range_allocation(&op->ranges.items[i]));
    for (size_t i = 0; op->holds_ranges && i < op->value_allocations.count; i++)
        memory_drop_hold(op->value_allocations.items[i]);
    op->ranges.count = op->value_allocations.count = op->reads.count = op->scanned = 0;
}

void pending_discard(struct capture_op *op)
{
    if (op->may_store_addresses)
        links_note_result(op, NULL);
    op->stream->learning_bytes -= op->learning_bytes;
    drop_ranges(op);
    if (op->ranges.capacity > LARGEST_KEPT_ARRAY || op->claims.capacity > LARGEST_KEPT_ARRAY) {
        array_free(&op->ranges);
        array_free(&op->notes);
        array_free(&op->claims);
        array_free(&op->reads);
        array_free(&op->read_values);
        array_free(&op->caught_ranges);
        array_free(&op->asides);
    }
    buffer_free(&op->stack);
    op->next = pending.spare_ops;
    pending.spare_ops = op;
}

static void hold(struct allocation *allocation, struct capture_stream *stream)
{
    if (!allocation->holds++)
        allocation->sole_holder = stream;
    else if (allocation->sole_holder != stream)
        allocation->sole_holder = NULL;
}

void pending_hold_ranges(struct capture_op *op)
{
    if (op->holds_ranges)
        return;
    op->holds_ranges = true;
    values_plan_reads(op);
    array_each (range, &op->ranges)
        hold(range_allocation(range), op->stream);
    array_each (allocation, &op->value_allocations)
        hold(*allocation, op->stream);
}

/* An allocation's ranges are next to one another. */
static void note_coverage(struct capture_op *op)
{
    for (size_t first = 0, end; first < op->ranges.count; first = end) {
        struct allocation *allocation = range_allocation(&op->ranges.items[first]);
        uint64_t covered = 0;
        for (end = first;
             end < op->ranges.count && op->ranges.items[end].region == &allocation->region; end++)
            covered += span_size(op->ranges.items[end].span);
        bool whole = covered == allocation->tape.size;
        for (size_t i = first; i < end; i++) {
            op->notes.items[i] = (struct range_note){whole ? 0 : TAPE_SCAN_PARTIAL, 0};
            if (i >= op->scanned)
                overlap_unsettle(allocation, op->ranges.items[i].span);
        }
        allocation->partly_read |= !whole && op->kernel;
        if (whole && first < op->scanned) {
            allocation->partly_read = false;
            allocation->read_op = op->tape.id;
            allocation->read_launch = objects_last_launch();
        }
        op->stream->device->sweep.bytes += covered;
    }
}

static void *collect_in_background(void *unused)
{
    recorder_lock();
    for (int idle = 0; idle < COLLECTOR_IDLE_ROUNDS; idle = busy_streams.count ? 0 : idle + 1) {
        recorder_unlock();
        clock_sleep(COLLECTOR_PAUSE);
        recorder_lock();
        pending_collect_all();
    }
    pending.collector_runs = false;
    recorder_unlock();
    return unused;
}

static bool reserve_scan(struct capture_op *op, bool stored)
{
    struct capture_device *device = op->stream->device;
    while (device_is_read(device) &&
           !(sketches_reserve(op) &&
             scanner_reserve_watched(device->scanner, &op->job, op->reads.count, stored,
                                     op->watched_pieces))) {
        struct capture_stream *longest = NULL;
        array_each (stream, &busy_streams)
            if ((*stream)->device == device && !(*stream)->oldest->held &&
                (*stream)->stalled_at != (*stream)->oldest->tape.id &&
                (!longest || (*stream)->oldest->tape.id < longest->oldest->tape.id))
                longest = *stream;
        if (longest && !longest->gated)
            pending_wait(longest, longest->oldest->tape.id, recorder->options.patience);
        else if (!sketches_go_without(op))
            return false;
    }
    return device_is_read(device);
}

void pending_issue(struct capture_op *op, bool stored)
{
    struct capture_stream *stream = op->stream;
    pending_hold_ranges(op);
    pending_wait_for_turn(stream);
    op->incomplete |= !array_reserve(&op->notes, op->ranges.count);
    op->has_job = !op->incomplete && reserve_scan(op, stored);
    if (!op->has_job && device_is_read(stream->device)) {
        gap_write(stream, TAPE_GAP_UNFOLLOWED, "the recorder had no room for an operation's scan");
        stream->device->sweep.after_gap = true;
    }
    stream_add_implied_order(stream);
    objects_stamp(&op->tape, stream);
    tape_write_op(recorder->writer, &op->tape);
    op->tape.status = op->has_job ? TAPE_STATUS_OBSERVED : TAPE_STATUS_UNOBSERVED;
    if (op->has_job) {
        op->follows[0] = stream->newest ? stream->newest->tape.id : 0;
        op->follows[1] = stream_awaited_op(stream);
        note_coverage(op);
        stream->learning_bytes += op->learning_bytes = lessons_cost(op);
        overlap_mark(op);
        if (op->kernel)
            links_note_launch(op);
    } else {
        drop_ranges(op);
        sketches_release(op);
    }
    if (!stream->oldest && !array_push(&busy_streams, stream))
        recorder_run_out_of_memory();
    *(stream->newest ? &stream->newest->next : &stream->oldest) = op;
    stream->newest = op;
    if (!pending.collector_runs && op->has_job && !recorder->finished)
        pending.collector_runs = recorder_spawn(collect_in_background, NULL);
    recorder_check_log();
}

void pending_queue_scan_unlocked(struct capture_op *op)
{
    struct capture_device *device = op->stream->device;
    struct error error;
    op->job.follows_sketch = op->sketch_job.count;
    if (!op->has_job || device->gone ||
        (sketches_enqueue(op, &error) &&
         scanner_enqueue(device->scanner, op->stream->queue, &op->job, op->reads.items, &error)))
        return;
    recorder_lock();
    pending_stop_reading(device, &error);
    recorder_unlock();
}

void pending_queue_scan(struct capture_op *op)
{
    recorder_unlock();
    pending_queue_scan_unlocked(op);
    recorder_lock();
}

static void note_changes(struct capture_op *op)
{
    bool missed = false;
    for (uint32_t i = 0; op->tape.type != TAPE_OP_ALLOC && i < op->scanned; i++) {
        if (!scans.items[i].changed_chunks)
            continue;
        memory_note_write(range_allocation(&op->ranges.items[i]), scans.items[i].changed.end);
        missed |= !(scans.items[i].flags & TAPE_SCAN_SHARED);
    }
    if (missed && op->tape.type == TAPE_OP_SWEEP && op->tape.sweep.reason == TAPE_SWEEP_ROUTINE)
        lessons_note_miss(op->stream->device);
    lessons_learn(op, scans.items);
}

static void write_result(struct capture_op *op)
{
    struct scanner *scanner = op->stream->device->scanner;
    if (op->tape.status == TAPE_STATUS_OBSERVED && !array_reserve(&scans, op->scanned))
        op->tape.status = TAPE_STATUS_UNOBSERVED;
    bool observed = op->tape.status == TAPE_STATUS_OBSERVED;
    for (uint32_t i = 0; observed && i < op->scanned; i++) {
        struct tape_scan *scan = &scans.items[i];
        scan->allocation = range_allocation(&op->ranges.items[i])->tape.id;
        scan->flags = op->notes.items[i].flags;
        scan->shared_with = op->notes.items[i].shared_with;
        scanner_result(scanner, &op->job, i, op->ranges.items[i].span, scan);
    }
    if (observed)
        values_collect(op);
    if (observed && op->before_result)
        op->before_result(op, scans.items);
    if (observed && nans_are_watched())
        nans_note_result(op, scans.items);
    op->tape.scans = scans.items;
    op->tape.scan_count = observed ? op->scanned : 0;
    if (observed)
        sketches_write(op);
    tape_write_result(recorder->writer, &op->tape);
    op->written = true;
    if (observed)
        note_changes(op);
    links_note_result(op, observed ? scans.items : NULL);
    /* The slots of a scan that may yet run are never used again. */
    if (op->has_job && op->tape.status != TAPE_STATUS_UNFINISHED &&
        op->tape.status != TAPE_STATUS_FAULTED) {
        scanner_release(scanner, &op->job);
        sketches_release(op);
    }
}

void pending_cancel(struct capture_op *op, enum tape_op_status status)
{
    if (op->written)
        return;
    op->tape.status = status;
    write_result(op);
}

bool pending_has_arrived(const struct capture_op *op)
{
    return op->written || !op->has_job || scanner_is_done(op->stream->device->scanner, &op->job);
}

void pending_collect(struct capture_stream *stream)
{
    if (!stream->oldest)
        return;
    for (struct capture_op *op; (op = stream->oldest);) {
        if (atomic_load_explicit(&op->held, memory_order_acquire) || !pending_has_arrived(op))
            return;
        if (!op->written)
            write_result(op);
        stream->oldest = op->next;
        pending_discard(op);
    }
    stream->newest = NULL;
    for (size_t i = busy_streams.count; i-- > 0;)
        if (busy_streams.items[i] == stream)
            array_remove(&busy_streams, i);
}

void pending_collect_all(void)
{
    for (size_t i = busy_streams.count; i-- > 0;)
        pending_collect(busy_streams.items[i]);
}

/* Operations come in the order of their ids only within a stream, so this takes two passes. */
static void write_last_results(struct capture_device *device, const char *fault,
                               struct map *unfinished)
{
    for (int pass = 0; pass < 2; pass++)
        array_each (stream, &busy_streams)
            for (struct capture_op *op = (*stream)->oldest; op && (*stream)->device == device;
                 op = op->next) {
                if (op->written)
                    continue;
                if (pass == 0 && !device->gone && pending_has_arrived(op)) {
                    write_result(op);
                } else if (pass == 0 && fault && !device->gone &&
                           scanner_has_started(device->scanner, &op->job)) {
                    pending_cancel(op, TAPE_STATUS_UNOBSERVED);
                } else if (pass == 0) {
                    map_put(unfinished, op->tape.id, 1);
                } else {
                    bool ran = fault && !map_get(unfinished, op->follows[0]) &&
                               !map_get(unfinished, op->follows[1]);
                    op->tape.fault = ran ? fault : NULL;
                    pending_cancel(op, ran ? TAPE_STATUS_FAULTED : TAPE_STATUS_UNFINISHED);
                }
            }
}

void pending_give_up(struct capture_device *device, const char *fault)
{
    struct map unfinished = {0};
    write_last_results(device, fault, &unfinished);
    if (fault && !device->unreadable && !unfinished.count && device->scanner) {
        struct error reason;
        error_format(&reason, "the device failed outside any recorded operation: %s", fault);
        gap_write(device->own_stream, TAPE_GAP_STOPPED, reason.message);
    }
    device->unreadable |= fault || unfinished.count;
    map_free(&unfinished);
    pending_collect_all();
}

void pending_stop_reading(struct capture_device *device, const struct error *cause)
{
    struct error fault;
    if (device->unreadable || device->gone)
        return;
    if (device->scanner && device->device->api->poll(device->device, device->own_stream->queue,
                                                     &fault) == DEVICE_QUEUE_FAILED) {
        pending_give_up(device, fault.message);
        return;
    }
    device->unreadable = true;
    pending_give_up(device, NULL);
    struct error reason;
    error_format(&reason, "cannot read device memory: %s", cause->message);
    gap_write(device->own_stream, TAPE_GAP_STOPPED, reason.message);
    recorder_warn("%s; only calls are recorded from here on", reason.message);
}

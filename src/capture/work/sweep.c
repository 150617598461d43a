#include "capture/work/sweep.h"

#include "capture/flight/overlap.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/memory/buffers.h"
#include "capture/memory/gap.h"
#include "capture/memory/memory.h"
#include "capture/plan/reach.h"
#include "capture/process/window.h"
#include "capture/store/snapshot.h"

/* Sweeps add about one part in this many to the recorder's work on the device. */
#define SWEEP_SHARE 32
#define COST_OF_AN_OP (8 * MIB)
#define FEWEST_OPS 256

static struct capture_op *create_sweep(struct capture_stream *stream, enum tape_sweep_reason reason,
                                       uint64_t since_op, uint64_t since_launch)
{
    struct capture_op *op = pending_create(stream, TAPE_OP_SWEEP);
    if (op)
        op->tape.sweep = (struct tape_sweep){reason, since_op, since_launch + 1,
                                             .last_launch = objects_last_launch()};
    return op;
}

static struct capture_op *create_device_sweep(struct capture_stream *stream,
                                              enum tape_sweep_reason reason)
{
    const struct sweep_window *window = &stream->device->sweep;
    return create_sweep(stream, reason, window->since_op, window->since_launch);
}

static uint64_t run(struct capture_op *op)
{
    if (!op)
        return 0;
    if (!op->scanned) {
        pending_discard(op);
        return 0;
    }
    pending_issue(op, false);
    pending_queue_scan(op);
    uint64_t id = op->tape.id;
    snapshot_after(op);
    pending_let_go(op);
    return id;
}

static bool is_swept(const struct allocation *allocation, const struct capture_device *device)
{
    return allocation->device == device && !allocation->lent &&
           !allocation_is_host_visible(allocation);
}

/* A sweep could take the writes of that stream's next operation, which will read it all anyway. */
static bool is_kept_current_elsewhere(const struct allocation *allocation,
                                      const struct capture_stream *stream, uint64_t since_op)
{
    return allocation->sole_holder != stream &&
           allocation->sole_holder != stream->device->own_stream &&
           allocation->read_op > since_op && !allocation->partly_read;
}

/* One operation takes only so many ranges, and the map may change while it is queued. */
static uint64_t sweep_memory(struct capture_stream *stream, enum tape_sweep_reason reason)
{
    struct capture_device *device = stream->device;
    struct sweep_window before = device->sweep;
    if (reason != TAPE_SWEEP_SETTLE)
        device->sweep = (struct sweep_window){objects_last_op(), objects_last_launch(),
                                              .misses = before.misses};
    bool amid_work =
        reason == TAPE_SWEEP_ROUTINE && stream != device->own_stream && !device->paused;
    uint64_t last = 0;
    for (uint64_t address = 0; address != UINT64_MAX && device_is_read(device);) {
        struct capture_op *op = create_sweep(stream, reason, before.since_op, before.since_launch);
        size_t i = memory_index_from(address);
        for (; op && i < memory_count() && op->scanned < SCANNER_MAX_RANGES; i++) {
            struct allocation *allocation = memory_at(i);
            if (allocation->device != device)
                continue;
            if (amid_work && is_kept_current_elsewhere(allocation, stream, before.attempt_op)) {
                device->sweep.since_op = before.since_op;
                device->sweep.since_launch = before.since_launch;
                continue;
            }
            if (is_swept(allocation, device))
                reach_add_range(op, allocation,
                                reason == TAPE_SWEEP_SETTLE
                                    ? allocation->unsettled
                                    : (struct span){0, allocation->tape.size});
            allocation->unsettled = (struct span){0, 0};
        }
        address = op && i < memory_count() ? memory_at(i)->tape.address : UINT64_MAX;
        /* A replay cannot redo what a gap did, but it can put the outcome in place. */
        if (op)
            op->stores_after =
                reason == TAPE_SWEEP_RESUME && recorder->options.level == TAPE_LEVEL_REPLAY;
        last = run(op) ?: last;
    }
    if (reason != TAPE_SWEEP_SETTLE) {
        device->sweep.bytes = 0;
        device->sweep.attempt_op = objects_last_op();
    }
    overlap_recount_unsettled();
    return last;
}

static bool is_due(const struct capture_device *device, uint64_t times)
{
    const struct sweep_window *window = &device->sweep;
    return window->ops >= FEWEST_OPS * times &&
           window->bytes + window->ops * COST_OF_AN_OP >= SWEEP_SHARE * times * device->memory_cost;
}

/* A hint of a missed write is followed up sooner, but must not make every launch a sweep. */
static bool is_wanted(const struct capture_device *device)
{
    const struct sweep_window *window = &device->sweep;
    return window->wanted && (window->misses < 8 || window->bytes + window->ops * COST_OF_AN_OP >=
                                                        SWEEP_SHARE / 4 * device->memory_cost);
}

static bool follow_window(struct capture_stream *stream)
{
    struct capture_device *device = stream->device;
    bool open = window_is_open();
    if (!open && !device->paused) {
        device->paused = true;
        if (device->sweep.ops)
            sweep_memory(stream, TAPE_SWEEP_ROUTINE);
        gap_write(stream, TAPE_GAP_PAUSED,
                  recorder->options.by_step ? "level step records no single operations"
                                            : "outside the window that was chosen for recording");
    } else if (open && device->paused) {
        device->paused = false;
        device->sweep.after_gap = true;
    }
    return open;
}

bool sweep_before_work(struct capture_stream *stream)
{
    struct capture_device *device = stream->device;
    if (!follow_window(stream)) {
        buffers_note_unseen_work();
        return false;
    }
    if (!device_is_read(device))
        return true;
    stream_add_implied_order(stream);
    /* A sweep beside other streams' work blurs their write sets, so it waits for a better time. */
    if (device->sweep.after_gap)
        sweep_memory(stream, TAPE_SWEEP_RESUME);
    else if (!stream->gated && (is_wanted(device) || is_due(device, 2)) &&
             (is_due(device, 16) || !overlap_is_possible(stream, NULL)))
        sweep_memory(stream, TAPE_SWEEP_ROUTINE);
    return true;
}

static void add_once(struct capture_op *op, struct allocation *allocation, struct span offsets)
{
    array_each (range, &op->ranges) {
        if (range_allocation(range) == allocation) {
            range->span = span_hull(range->span, offsets);
            return;
        }
    }
    reach_add_range(op, allocation, offsets);
}

static void settle(struct capture_op *const *ops, size_t count)
{
    struct capture_stream *stream = ops[0]->stream;
    struct capture_op *sweep = create_device_sweep(stream, TAPE_SWEEP_SETTLE);
    for (size_t i = 0; sweep && i < count; i++) {
        for (uint32_t j = 0; j < ops[i]->scanned; j++) {
            struct allocation *allocation = range_allocation(&ops[i]->ranges.items[j]);
            if (span_overlaps(allocation->unsettled, ops[i]->ranges.items[j].span) &&
                is_swept(allocation, stream->device) && !overlap_is_possible(stream, allocation)) {
                reach_add_range(sweep, allocation, allocation->unsettled);
                allocation->unsettled = (struct span){0, 0};
            }
        }
    }
    run(sweep);
}

/* What the host writes into lent memory belongs to the copy that ends the loan. */
static bool is_read_for_host_writes(const struct capture_op *op,
                                    const struct allocation *allocation)
{
    return allocation_is_host_visible(allocation) || (allocation->lent && op->kernel);
}

static void read_host_writes(struct capture_op *const *ops, size_t count)
{
    struct capture_op *host_write = NULL;
    for (size_t i = 0; i < count; i++) {
        for (uint32_t j = 0; j < ops[i]->scanned; j++) {
            const struct scanner_range *range = &ops[i]->ranges.items[j];
            if (is_read_for_host_writes(ops[i], range_allocation(range)) &&
                (host_write = host_write ?: pending_create(ops[0]->stream, TAPE_OP_HOST_WRITE)))
                add_once(host_write, range_allocation(range), range->span);
        }
    }
    if (host_write)
        host_write->stores_after = recorder->options.level >= TAPE_LEVEL_REPLAY;
    run(host_write);
}

/* A snapshot names chunks by their states, which must first be brought up to date. */
static void refresh(const struct capture_op *op)
{
    struct capture_op *sweep = create_device_sweep(op->stream, TAPE_SWEEP_ROUTINE);
    for (uint32_t i = 0; sweep && i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        if (!is_read_for_host_writes(op, range_allocation(range)))
            reach_add_range(sweep, range_allocation(range), range->span);
    }
    run(sweep);
}

void sweep_before_ops(struct capture_op *const *ops, size_t count)
{
    if (!count || !device_is_read(ops[0]->stream->device))
        return;
    for (size_t i = 0; i < count; i++)
        pending_hold_ranges(ops[i]);
    if (overlap_has_unsettled())
        settle(ops, count);
    read_host_writes(ops, count);
    if (ops[0]->stores_before || ops[0]->reads_everything)
        refresh(ops[0]);
    ops[0]->stream->device->sweep.ops += count;
}

uint64_t sweep_before_free(struct allocation *allocation, struct capture_stream *stream)
{
    struct capture_device *device = stream->device;
    bool current =
        allocation->read_launch == objects_last_launch() && span_is_empty(allocation->unsettled);
    if (!device_is_read(device) || device->paused || recorder->stopped || recorder->finished ||
        !is_swept(allocation, device) || (current && !device->sweep.after_gap))
        return 0;
    enum tape_sweep_reason reason = device->sweep.after_gap                 ? TAPE_SWEEP_RESUME
                                    : !span_is_empty(allocation->unsettled) ? TAPE_SWEEP_SETTLE
                                                                            : TAPE_SWEEP_ROUTINE;
    struct capture_op *op =
        create_sweep(stream, reason, allocation->read_op, allocation->read_launch);
    if (op)
        reach_add_range(op, allocation, (struct span){0, allocation->tape.size});
    return run(op);
}

static bool is_at_rest(struct capture_device *device)
{
    return device_is_read(device) && !device->paused &&
           !overlap_is_possible(device->own_stream, NULL);
}

bool sweep_is_due_at_rest(struct capture_device *device)
{
    return (is_due(device, 1) || is_wanted(device) || overlap_has_unsettled()) &&
           is_at_rest(device);
}

void sweep_at_rest(struct capture_device *device, bool last)
{
    const struct sweep_window *window = &device->sweep;
    if (!device_is_read(device) || device->paused || (!last && !is_at_rest(device)))
        return;
    bool all =
        is_due(device, 1) || is_wanted(device) || (last && (window->ops || window->after_gap));
    struct capture_stream *stream = device->own_stream;
    uint64_t op = overlap_has_unsettled() ? sweep_memory(stream, TAPE_SWEEP_SETTLE) : 0;
    if (all)
        op = sweep_memory(stream, window->after_gap ? TAPE_SWEEP_RESUME : TAPE_SWEEP_ROUTINE) ?: op;
    /* The program takes the device for idle, and may go on in any stream. */
    pending_wait(stream, op, recorder->options.patience);
}

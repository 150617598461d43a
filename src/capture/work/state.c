#include "capture/work/state.h"

#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/plan/values.h"
#include "capture/process/window.h"

#define MOST_VALUES 4096 /* of one operation */
#define MOST_DEVICES 16

/* Where this thread last launched on each device: what it has just computed is ready there. */
static __thread struct launcher {
    struct capture_stream *stream;
    uint32_t id; /* a destroyed stream's place is used again */
} launchers[MOST_DEVICES];

static uint64_t described_step; /* the latest in which a framework said what the state is */
FORGET_AT_FORK(described_step)

/* The operations that read one state. */
struct reading {
    struct capture_stream *stream;
    uint64_t step;
    bool overlapped, waits;
    struct capture_op *op; /* that takes the next value */
    uint64_t last_op;
};

static void issue(struct reading *reading)
{
    struct capture_op *op = reading->op;
    reading->op = NULL;
    if (!op)
        return;
    if (!op->values.count) {
        pending_discard(op);
        return;
    }
    op->tape.sweep = (struct tape_sweep){.reason = TAPE_SWEEP_STATE,
                                         .last_launch = objects_last_launch(),
                                         .step = reading->step,
                                         .overlapped = reading->overlapped};
    pending_issue(op, false);
    pending_queue_scan(op);
    reading->last_op = op->tape.id;
    pending_let_go(op);
}

static void add(struct reading *reading, struct span addresses, uint32_t flags, uint32_t tensor)
{
    struct capture_op *op = reading->op =
        reading->op ?: pending_create(reading->stream, TAPE_OP_SWEEP);
    if (!op)
        return;
    size_t count = op->values.count;
    values_add(op, addresses, flags);
    if (op->values.count == count)
        return;
    op->values.items[count].tensor = tensor;
    /* The host could change these bytes under the scan. */
    reading->waits |= allocation_is_host_visible(memory_find(addresses.begin));
    if (op->values.count == MOST_VALUES)
        issue(reading);
}

static void finish(struct reading *reading)
{
    issue(reading);
    if (reading->last_op && (reading->waits || recorder->finished))
        pending_wait(reading->stream, reading->last_op, recorder->options.patience);
    pending_collect(reading->stream);
}

bool capture_wants_state(void)
{
    return recorder->writer && !recorder->stopped && recorder->options.by_step;
}

void capture_state(const struct capture_state_tensor *tensors, size_t count)
{
    for (size_t i = 0; i < MOST_DEVICES && capture_wants_state(); i++) {
        struct capture_stream *stream = launchers[i].stream;
        if (!stream)
            continue;
        stream_enter(stream);
        struct reading reading = {stream, .step = window_current_step()};
        if (!stream->removed && stream->id == launchers[i].id &&
            !stream->device->state.is_capturing && device_is_read(stream->device))
            for (size_t n = 0; n < count; n++)
                add(&reading, tensors[n].addresses, TAPE_VALUE_IN_BUFFER, tensors[n].id);
        finish(&reading);
        if (reading.last_op)
            described_step = reading.step;
        stream_leave(stream);
    }
}

/* Pinned memory only stages copies. */
static bool holds_state(const struct allocation *allocation, const struct capture_device *device)
{
    return allocation->device == device && !allocation->lent &&
           allocation->tape.kind != TAPE_MEMORY_PINNED;
}

struct live {
    uint64_t number;
    struct span addresses;
    uint32_t flags;
};

static int by_number(const void *left, const void *right)
{
    uint64_t a = ((const struct live *)left)->number, b = ((const struct live *)right)->number;
    return (a > b) - (a < b);
}

/*
 * A framework's buffers, or with none the allocations, in the order in which they were made. Those
 * made since the step ended are the next one's.
 */
static void add_live_memory(struct reading *reading)
{
    ARRAY(struct live) buffers = {0}, allocations = {0};
    struct state_progress *progress = &reading->stream->device->state;
    bool listed = true;
    for (size_t i = 0; i < memory_count(); i++) {
        const struct allocation *allocation = memory_at(i);
        if (!holds_state(allocation, reading->stream->device) ||
            allocation->boundaries > progress->boundaries)
            continue;
        listed &= array_push(
            &allocations, (struct live){allocation->tape.id, allocation_addresses(allocation), 0});
        array_each (buffer, &allocation->buffers)
            if (buffer->addresses.begin >= allocation->tape.address &&
                buffer->boundaries <= progress->boundaries)
                listed &= array_push(&buffers, (struct live){buffer->number, buffer->addresses,
                                                             TAPE_VALUE_IN_BUFFER});
    }
    progress->is_pooled |= buffers.count > 0;
    struct live *list = progress->is_pooled ? buffers.items : allocations.items;
    size_t count = progress->is_pooled ? buffers.count : allocations.count;
    if ((listed || recorder_run_out_of_memory()) && count) {
        qsort(list, count, sizeof *list, by_number);
        for (size_t i = 0; i < count; i++)
            add(reading, list[i].addresses, list[i].flags, 0);
    }
    array_free(&buffers);
    array_free(&allocations);
}

/* Whether a stream other than this one may still be at work. */
static bool may_be_overlapped(const struct capture_stream *stream)
{
    const struct map *streams = &stream->device->streams;
    for (struct map_entry *entry = NULL; (entry = map_next(streams, entry));) {
        const struct capture_stream *other = entry->pointer;
        if (other != stream && order_may_be_busy(&other->order))
            return true;
    }
    return false;
}

static bool is_unread(const struct capture_device *device)
{
    return device->state.has_launched && device->state.step > described_step &&
           device_is_read(device);
}

static bool has_ended(const struct capture_device *device)
{
    return device->state.boundaries != window_step_boundaries();
}

static void read_live_memory(struct capture_stream *stream)
{
    struct capture_device *device = stream->device;
    device->state.has_launched = false;
    /* The next work may come on any other stream, and must find the scan done. */
    struct reading reading = {stream, device->state.step, may_be_overlapped(stream),
                              .waits = stream == device->own_stream || device->streams.count > 1};
    add_live_memory(&reading);
    finish(&reading);
}

void state_before_work(struct capture_stream *stream, bool launches)
{
    struct capture_device *device = stream->device;
    if (!recorder->options.by_step)
        return;
    if (has_ended(device) && is_unread(device))
        read_live_memory(stream);
    order_note_busy(&stream->order);
    if (!launches)
        return;
    launchers[device->id % MOST_DEVICES] = (struct launcher){stream, stream->id};
    device->state.has_launched = true;
    device->state.is_capturing = false;
    device->state.step = window_current_step();
    device->state.boundaries = window_step_boundaries();
}

/* The last step's end may show only at the exit, so what has outlived a step is read as it goes. */
void state_before_free(struct allocation *allocation, struct capture_stream *stream)
{
    struct capture_device *device = stream->device;
    if (!is_unread(device) || may_be_overlapped(stream))
        return;
    if (has_ended(device)) {
        read_live_memory(stream);
    } else if (holds_state(allocation, device) && !device->state.is_pooled &&
               allocation->boundaries < device->state.boundaries) {
        struct reading reading = {stream, device->state.step,
                                  .waits = stream == device->own_stream};
        add(&reading, allocation_addresses(allocation), 0, 0);
        finish(&reading);
    }
}

void state_before_leaving(struct capture_device *device)
{
    if (is_unread(device) && !may_be_overlapped(device->own_stream))
        read_live_memory(device->own_stream);
}

/* The recorder's waits. They watch results arrive, and never block inside the runtime. */
#include <sched.h>

#include "capture/flight/busy.h"
#include "capture/flight/overlap.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"

#define SPINNING (300 * MICROSECOND)
#define LONGEST_PAUSE MILLISECOND
#define LONGEST_LULL (100 * MICROSECOND)
/* Milliseconds of reading, so the device stays busy while the host waits. */
#define MOST_LEARNING_BYTES (16 * GIB)

static void *sole_stream;
FORGET_AT_FORK(sole_stream)

static bool has_reached(struct capture_stream *stream, uint64_t id)
{
    pending_collect(stream);
    const struct capture_op *op = stream->oldest;
    while (op && op->tape.id <= id && pending_has_arrived(op))
        op = op->next;
    if (op && op->tape.id <= id)
        return false;
    /* It may have arrived just now, and at the exit nothing else will collect it. */
    pending_collect(stream);
    return true;
}

/* A fault kills the whole context, so the recorder's own queue tells of it. */
static void pause_and_poll(struct capture_device *device, uint64_t waited)
{
    struct error fault;
    if (waited >= SPINNING && !device->gone &&
        device->device->api->poll(device->device, device->own_stream->queue, &fault) ==
            DEVICE_QUEUE_FAILED) {
        pending_give_up(device, fault.message);
        return;
    }
    recorder_unlock();
    if (waited < SPINNING)
        sched_yield();
    else
        clock_sleep(MIN(waited / 16, LONGEST_PAUSE));
    recorder_lock();
}

bool pending_wait(struct capture_stream *stream, uint64_t op, uint64_t limit)
{
    struct capture_device *device = stream->device;
    uint64_t start = clock_now(), moved = start, stuck = 0;
    while (!has_reached(stream, op)) {
        uint64_t now = clock_now();
        moved = stream->oldest->tape.id == stuck ? moved : now;
        stuck = stream->oldest->tape.id;
        /* What outlasted one wait may be waiting for this very thread. */
        if (stream->gated || !limit || (limit != PENDING_FOREVER && stream->stalled_at == stuck))
            return false;
        if (now - moved >= limit) {
            stream->stalled_at = stuck;
            return false;
        }
        pause_and_poll(device, now - start);
    }
    return !device->unreadable && !device->gone;
}

static bool has_work_in_flight(const struct capture_device *device)
{
    pending_collect_all();
    array_each (stream, &busy_streams)
        if ((*stream)->device == device)
            return true;
    return false;
}

/* If the probe cannot be queued, neither can what follows it, and that will say why. */
static bool queue_probe(struct capture_device *device)
{
    if (!scanner_reserve(device->scanner, &device->probe, 0, false))
        return false;
    struct error error;
    recorder_unlock();
    bool queued =
        scanner_enqueue(device->scanner, device->own_stream->queue, &device->probe, NULL, &error);
    recorder_lock();
    if (!queued)
        scanner_release(device->scanner, &device->probe);
    return queued;
}

bool pending_own_stream_moves(struct capture_device *device)
{
    if (!device_is_read(device))
        return true;
    bool busy = has_work_in_flight(device);
    /* A probe that has outlasted one wait gets no second while the cause may last. */
    uint64_t limit = device->probing && busy ? 0 : MAX(recorder->options.patience, SECOND);
    if (!device->probing && !(device->probing = busy && queue_probe(device)))
        return true;
    for (uint64_t start = clock_now(); !scanner_is_done(device->scanner, &device->probe);) {
        if (!device_is_read(device) || clock_now() - start >= limit)
            return !device_is_read(device);
        pause_and_poll(device, clock_now() - start);
    }
    scanner_release(device->scanner, &device->probe);
    device->probing = false;
    return true;
}

void capture_before_wait(struct capture_stream *stream)
{
    if (!stream || !recorder_enter())
        return;
    uint64_t last = stream->newest ? stream->newest->tape.id : 0;
    for (uint64_t latest = 0, oldest = 0; stream->oldest && stream->oldest->tape.id < last;) {
        uint64_t now = clock_now();
        if (stream->oldest->tape.id != oldest)
            latest = now;
        else if (now - latest > LONGEST_LULL)
            break;
        oldest = stream->oldest->tape.id;
        pause_and_poll(stream->device, 0);
        pending_collect(stream);
    }
    recorder_unlock();
}

void pending_wait_for_lessons(struct capture_stream *stream)
{
    while (stream->learning_bytes > MOST_LEARNING_BYTES && !stream->oldest->held &&
           pending_wait(stream, stream->oldest->tape.id, recorder->options.patience))
        pending_collect(stream);
}

/* The last operation on `stream` to wait for, or 0. */
static uint64_t last_to_await(const struct capture_stream *stream,
                              const struct capture_stream *after,
                              const struct allocation *allocation, uint64_t newest)
{
    uint64_t last = 0;
    for (const struct capture_op *op = after ? stream_first_unordered(after, stream)
                                             : stream->oldest;
         op && op->tape.id <= newest; op = op->next)
        if (!pending_has_arrived(op) && (!allocation || overlap_op_reaches(op, allocation)))
            last = op->tape.id;
    return last;
}

static bool wait_for_streams(struct capture_device *device, const struct capture_stream *after,
                             const struct allocation *allocation, uint64_t limit)
{
    uint64_t newest = objects_last_op();
    pending_collect_all();
    /* The list changes during each wait, so the search begins again. */
    for (size_t i = 0; i < busy_streams.count;) {
        struct capture_stream *stream = busy_streams.items[i++];
        uint64_t op =
            stream->device == device ? last_to_await(stream, after, allocation, newest) : 0;
        if (op && !pending_wait(stream, op, limit))
            return false;
        if (op)
            i = 0;
    }
    pending_collect_all();
    return true;
}

bool pending_wait_for_device(struct capture_device *device, uint64_t limit)
{
    return wait_for_streams(device, NULL, NULL, limit);
}

bool pending_wait_for_holders(const struct allocation *allocation, struct capture_stream *after,
                              uint64_t limit)
{
    stream_add_implied_order(after);
    bool in_order = after != allocation->device->own_stream;
    return wait_for_streams(allocation->device, in_order ? after : NULL, allocation, limit);
}

bool pending_wait_for_all(uint64_t limit)
{
    bool idle = true;
    for (size_t i = 0; idle && i < objects_devices().count; i++)
        idle = pending_wait_for_device(objects_devices().items[i], limit);
    return idle;
}

bool pending_take_device(struct capture_stream *stream)
{
    array_each (other, &busy_streams)
        if (*other != stream && !pending_has_arrived((*other)->newest))
            return false;
    sole_stream = stream;
    return true;
}

void pending_leave_device(void)
{
    sole_stream = NULL;
}

void pending_wait_for_turn(const struct capture_stream *stream)
{
    while (sole_stream && sole_stream != stream) {
        recorder_unlock();
        clock_sleep(LONGEST_LULL);
        recorder_lock();
    }
}

#include "capture/process/order.h"

#include "capture/process/recorder.h"

/*
 * Each new stream that waits for another inherits its clock. Where streams come and go while the
 * host waits for none, this limit on destroyed ones in a clock keeps the cost from growing.
 */
#define MOST_ENDED_STREAMS 64

struct known_stream {
    uint64_t finished; /* the last operation that the host has waited for */
    bool ended;
};

static struct {
    ARRAY(struct known_stream) streams; /* by id */
    struct order_clock unwritten;       /* the host's waits that the tape lacks */
    struct map events;
} order;
FORGET_AT_FORK(order)

static bool is_finished(struct tape_precedent precedent)
{
    return !precedent.op || (precedent.stream < order.streams.count &&
                             precedent.op <= order.streams.items[precedent.stream].finished);
}

static void drop_finished(struct order_clock *clock)
{
    size_t kept = 0;
    array_each (precedent, &clock->precedents)
        if (!is_finished(*precedent))
            clock->precedents.items[kept++] = *precedent;
    clock->precedents.count = kept;
}

/* False if the clock had it already. */
static bool put(struct order_clock *clock, struct tape_precedent added)
{
    size_t low = 0, high = clock->precedents.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (clock->precedents.items[middle].stream < added.stream)
            low = middle + 1;
        else
            high = middle;
    }
    if (low == clock->precedents.count || clock->precedents.items[low].stream != added.stream)
        return array_insert(&clock->precedents, low, added) || recorder_run_out_of_memory();
    bool later = added.op > clock->precedents.items[low].op;
    if (later)
        clock->precedents.items[low].op = added.op;
    return later;
}

static bool advance(struct order_clock *clock, struct tape_precedent added)
{
    if (is_finished(added))
        return false;
    if (clock->precedents.count == clock->precedents.capacity) {
        drop_finished(clock);
        (void)array_reserve(&clock->precedents, 2 * clock->precedents.count);
    }
    return put(clock, added);
}

static void finish(struct tape_precedent precedent)
{
    if (is_finished(precedent) || precedent.stream >= order.streams.count)
        return;
    order.streams.items[precedent.stream].finished = precedent.op;
    put(&order.unwritten, precedent);
}

static void finish_all(struct order_clock *clock)
{
    array_each (precedent, &clock->precedents)
        finish(*precedent);
    clock->precedents.count = 0;
}

static bool has_ended(uint32_t stream)
{
    return stream < order.streams.count && order.streams.items[stream].ended;
}

static void finish_oldest_ended(struct order_clock *clock)
{
    size_t ended = 0;
    for (size_t i = clock->precedents.count; i-- > 0;)
        if (has_ended(clock->precedents.items[i].stream) && ++ended > MOST_ENDED_STREAMS)
            finish(clock->precedents.items[i]);
    if (ended <= MOST_ENDED_STREAMS)
        return;
    drop_finished(clock);
    recorder_note("so many streams were destroyed without a wait that the oldest count as "
                  "finished, and a race with their work will not show");
}

/* Whatever waits for this kind of stream, or for its device, now waits for this too. */
static void pass_on(struct order_stream *stream, struct tape_precedent precedent)
{
    struct order_device *device = stream->device;
    advance(&device->all, precedent);
    if (stream->kind == CAPTURE_STREAM_BLOCKING)
        advance(&device->blocking, precedent);
    else if (stream->kind == CAPTURE_STREAM_LEGACY)
        device->legacy_changes += advance(&device->legacy, precedent);
}

static void follow(struct order_stream *stream, struct order_clock *clock)
{
    drop_finished(clock);
    array_each (precedent, &clock->precedents) {
        if (precedent->stream != stream->id && advance(&stream->after, *precedent)) {
            advance(&stream->unwritten, *precedent);
            pass_on(stream, *precedent);
        }
    }
    if (clock->precedents.count && stream->after.precedents.count > MOST_ENDED_STREAMS) {
        drop_finished(&stream->after);
        finish_oldest_ended(&stream->after);
    }
}

static void follow_legacy_rules(struct order_stream *stream)
{
    struct order_device *device = stream->device;
    if (stream->kind == CAPTURE_STREAM_LEGACY) {
        follow(stream, &device->blocking);
        device->blocking.precedents.count = 0;
    } else if (stream->kind == CAPTURE_STREAM_BLOCKING &&
               stream->legacy_changes != device->legacy_changes) {
        follow(stream, &device->legacy);
        stream->legacy_changes = device->legacy_changes;
    }
}

void order_stream_begin(struct order_stream *stream, struct order_device *device, uint32_t id,
                        enum capture_stream_kind kind)
{
    *stream = (struct order_stream){.device = device, .id = id, .kind = kind};
    while (order.streams.count <= id &&
           (array_push(&order.streams, (struct known_stream){0}) || recorder_run_out_of_memory()))
        continue;
    follow(stream, &device->awaited);
}

void order_stream_end(struct order_stream *stream)
{
    if (stream->id < order.streams.count)
        order.streams.items[stream->id].ended = true;
    array_free(&stream->after.precedents);
    array_free(&stream->unwritten.precedents);
    *stream = (struct order_stream){0};
}

/* Its work cannot outlast it. */
void order_device_end(struct order_device *device)
{
    finish_all(&device->all);
    array_free(&device->all.precedents);
    array_free(&device->blocking.precedents);
    array_free(&device->legacy.precedents);
    array_free(&device->awaited.precedents);
}

static void write_waits(uint32_t stream, struct order_clock *clock)
{
    if (clock->precedents.count)
        tape_write_order(recorder->writer, &(struct tape_order){stream, clock->precedents.items,
                                                                clock->precedents.count});
    clock->precedents.count = 0;
}

void order_note_op(struct order_stream *stream, uint64_t op)
{
    if (!stream->id)
        return;
    follow_legacy_rules(stream);
    /* That the host waited for this very stream says nothing new of this operation. */
    if (order.unwritten.precedents.count != 1 ||
        order.unwritten.precedents.items[0].stream != stream->id)
        write_waits(0, &order.unwritten);
    drop_finished(&stream->unwritten);
    write_waits(stream->id, &stream->unwritten);
    stream->last_op = op;
    pass_on(stream, (struct tape_precedent){stream->id, op});
}

void order_note_unrecorded_work(struct order_stream *stream)
{
    if (stream->id)
        follow_legacy_rules(stream);
}

uint64_t order_last_finished(const struct order_stream *stream)
{
    return stream->id && stream->id < order.streams.count ? order.streams.items[stream->id].finished
                                                          : UINT64_MAX;
}

uint64_t order_last_followed(struct order_stream *stream, const struct order_stream *other)
{
    if (stream == other)
        return stream->last_op;
    order_note_unrecorded_work(stream);
    array_each (precedent, &stream->after.precedents)
        if (precedent->stream == other->id)
            return precedent->op;
    return 0;
}

bool order_follows(struct order_stream *stream, const struct order_stream *other, uint64_t op)
{
    /* A destroyed stream no longer has its id. */
    return stream == other || !other->id || is_finished((struct tape_precedent){other->id, op}) ||
           op <= order_last_followed(stream, other);
}

static void merge(struct order_clock *clock, struct order_clock *other)
{
    drop_finished(other);
    array_each (precedent, &other->precedents)
        advance(clock, *precedent);
}

/* The event's clock, emptied. */
static struct order_clock *reset_event(const void *event)
{
    struct order_clock *clock = map_get_pointer(&order.events, (uintptr_t)event);
    if (!clock && (!(clock = calloc(1, sizeof *clock)) ||
                   !map_put_pointer(&order.events, (uintptr_t)event, clock))) {
        free(clock);
        recorder_run_out_of_memory();
        return NULL;
    }
    clock->precedents.count = 0;
    return clock;
}

void order_event_record(const void *event, struct order_stream *stream)
{
    struct order_clock *clock = reset_event(event);
    order_note_unrecorded_work(stream);
    if (clock) {
        merge(clock, &stream->after);
        advance(clock, (struct tape_precedent){stream->id, stream->last_op});
    }
}

void order_event_record_device(const void *event, struct order_device *device)
{
    struct order_clock *clock = reset_event(event);
    if (clock)
        merge(clock, &device->all);
}

void order_event_wait_device(const void *event, struct order_device *device)
{
    struct order_clock *clock = map_get_pointer(&order.events, (uintptr_t)event);
    if (clock) {
        merge(&device->awaited, clock);
        merge(&device->all, clock);
    }
}

void order_event_wait(const void *event, struct order_stream *stream)
{
    struct order_clock *clock = map_get_pointer(&order.events, (uintptr_t)event);
    order_note_unrecorded_work(stream);
    if (clock && stream->id)
        follow(stream, clock);
}

void order_event_remove(const void *event)
{
    struct order_clock *clock = map_remove_pointer(&order.events, (uintptr_t)event);
    if (clock)
        array_free(&clock->precedents);
    free(clock);
}

void order_stream_finished(struct order_stream *stream)
{
    if (stream->kind == CAPTURE_STREAM_LEGACY)
        follow_legacy_rules(stream);
    stream->busy_until = 0;
    finish_all(&stream->after);
    finish((struct tape_precedent){stream->id, stream->last_op});
}

void order_event_finished(const void *event)
{
    struct order_clock *clock = map_get_pointer(&order.events, (uintptr_t)event);
    if (clock)
        finish_all(clock);
}

void order_device_finished(struct order_device *device)
{
    device->waits++;
    finish_all(&device->all);
}

#include "capture/streams.h"

#include "capture/pending.h"

/* Other streams' clocks may still name a removed stream, so it is reused and never freed. */
static struct capture_stream *take_spare(void)
{
    array_each (spare, &recorder.spare_streams) {
        struct capture_stream *stream = *spare;
        if (!stream->oldest) {
            *spare = recorder.spare_streams.items[--recorder.spare_streams.count];
            return stream;
        }
    }
    return NULL;
}

struct capture_stream *stream_create(struct capture_device *device, void *queue)
{
    struct capture_stream *stream = take_spare();
    if (!stream && (stream = calloc(1, sizeof *stream)))
        stream->lock = (pthread_mutex_t)PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
    if (stream) {
        stream->device = device;
        stream->queue = queue;
        stream->id = 0;
        stream->kind = CAPTURE_STREAM_INDEPENDENT;
        stream->gated = stream->removed = false;
        stream->order.precedents.count = 0;
    }
    return stream;
}

void stream_enter(struct capture_stream *stream)
{
    pthread_mutex_lock(&stream->lock);
    recorder_lock();
}

void stream_leave(struct capture_stream *stream)
{
    recorder_unlock();
    pthread_mutex_unlock(&stream->lock);
}

static bool enter_live(const struct capture_device *device)
{
    return device && !device->gone && recorder_enter();
}

struct capture_stream *capture_stream_find(struct capture_device *device, uint64_t handle)
{
    if (!enter_live(device))
        return NULL;
    struct capture_stream *stream = map_get_pointer(&device->streams, handle);
    recorder_unlock();
    return stream;
}

struct capture_stream *capture_stream_add(struct capture_device *device, uint64_t handle,
                                          void *queue, enum capture_stream_kind kind)
{
    if (!enter_live(device))
        return NULL;
    struct capture_stream *stream = map_get_pointer(&device->streams, handle);
    if (!stream && (stream = stream_create(device, queue))) {
        stream->id = ++recorder.count.streams;
        stream->handle = handle;
        stream->kind = kind;
        order_stream_begin(&stream->asked, &device->asked, stream->id, kind);
        map_put_pointer(&device->streams, handle, stream);
    }
    recorder_unlock();
    return stream;
}

void capture_stream_remove(struct capture_stream *stream)
{
    if (!stream || !enter_live(stream->device))
        return;
    if (!stream->removed) {
        stream->removed = true;
        order_stream_end(&stream->asked);
        map_remove(&stream->device->streams, stream->handle);
        array_push(&recorder.spare_streams, stream);
    }
    recorder_unlock();
}

/* They are not reused: a back end may hold them, and finds out from their device. */
void stream_forget_device(struct capture_device *device)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&device->streams, entry));)
        order_stream_end(&((struct capture_stream *)entry->pointer)->asked);
    order_device_end(&device->asked);
    map_free(&device->streams);
}

void capture_stream_set_gated(struct capture_stream *stream, bool gated)
{
    if (stream && enter_live(stream->device)) {
        stream->gated = gated;
        recorder_unlock();
    }
}

bool stream_has_in_flight(struct precedent precedent)
{
    return precedent.stream && precedent.stream->oldest &&
           precedent.stream->oldest->tape.id <= precedent.op;
}

static void add_precedent(struct order *order, struct precedent added)
{
    if (!stream_has_in_flight(added))
        return;
    struct precedent *place = NULL;
    array_each (known, &order->precedents) {
        if (known->stream == added.stream) {
            known->op = MAX(known->op, added.op);
            return;
        }
        if (!stream_has_in_flight(*known))
            place = known;
    }
    if (place)
        *place = added;
    else
        array_push(&order->precedents, added);
}

static void merge(struct order *order, const struct order *other)
{
    array_each (precedent, &other->precedents)
        add_precedent(order, *precedent);
}

static void follow(struct order *order, struct capture_stream *stream)
{
    merge(order, &stream->order);
    if (stream->newest)
        add_precedent(order, (struct precedent){stream, stream->newest->tape.id});
}

void stream_add_implied_order(struct capture_stream *stream)
{
    if (stream->kind == CAPTURE_STREAM_INDEPENDENT)
        return;
    enum capture_stream_kind partner =
        stream->kind == CAPTURE_STREAM_LEGACY ? CAPTURE_STREAM_BLOCKING : CAPTURE_STREAM_LEGACY;
    array_each (other, &recorder.busy_streams)
        if ((*other)->device == stream->device && (*other)->kind == partner)
            follow(&stream->order, *other);
}

struct capture_op *stream_first_unordered(const struct capture_stream *stream,
                                          const struct capture_stream *other)
{
    uint64_t ordered = 0;
    array_each (precedent, &stream->order.precedents)
        if (precedent->stream == other)
            ordered = precedent->op;
    if (other == stream || !other->newest || other->newest->tape.id <= ordered)
        return NULL;
    struct capture_op *op = other->oldest;
    while (op->tape.id <= ordered)
        op = op->next;
    return op;
}

uint64_t stream_awaited_op(const struct capture_stream *stream)
{
    uint64_t newest = 0;
    array_each (precedent, &stream->order.precedents)
        if (precedent->stream != stream && stream_has_in_flight(*precedent))
            newest = MAX(newest, precedent->op);
    return newest;
}

/* What the event follows, emptied. Null if memory ran out. */
static struct order *reset_event(const void *event)
{
    struct order *order = map_get_pointer(&recorder.events, (uintptr_t)event);
    if (!order && (order = calloc(1, sizeof *order)) &&
        !map_put_pointer(&recorder.events, (uintptr_t)event, order)) {
        free(order);
        return NULL;
    }
    if (order)
        order->precedents.count = 0;
    return order;
}

void capture_event_record(const void *event, struct capture_stream *stream)
{
    if (!stream || !enter_live(stream->device))
        return;
    struct order *order = reset_event(event);
    if (order) {
        stream_add_implied_order(stream);
        follow(order, stream);
    }
    order_event_record(event, &stream->asked);
    recorder_unlock();
}

void capture_event_record_device(const void *event, struct capture_device *device)
{
    if (!enter_live(device))
        return;
    struct order *order = reset_event(event);
    array_each (stream, &recorder.busy_streams)
        if (order && (*stream)->device == device)
            follow(order, *stream);
    order_event_record_device(event, &device->asked);
    recorder_unlock();
}

static void wait_for_event(const void *event, struct capture_stream *stream)
{
    const struct order *order = map_get_pointer(&recorder.events, (uintptr_t)event);
    if (order)
        merge(&stream->order, order);
    order_event_wait(event, &stream->asked);
}

void capture_event_wait(const void *event, struct capture_stream *stream)
{
    if (stream && enter_live(stream->device)) {
        wait_for_event(event, stream);
        recorder_unlock();
    }
}

void capture_event_wait_device(const void *event, struct capture_device *device)
{
    if (!enter_live(device))
        return;
    for (struct map_entry *entry = NULL; (entry = map_next(&device->streams, entry));)
        wait_for_event(event, entry->pointer);
    order_event_wait_device(event, &device->asked);
    recorder_unlock();
}

void capture_event_remove(const void *event)
{
    if (!recorder_enter())
        return;
    struct order *order = map_remove_pointer(&recorder.events, (uintptr_t)event);
    if (order)
        array_free(&order->precedents);
    free(order);
    order_event_remove(event);
    recorder_unlock();
}

void capture_stream_finished(struct capture_stream *stream)
{
    if (stream && enter_live(stream->device)) {
        order_stream_finished(&stream->asked);
        recorder_unlock();
    }
}

void capture_event_finished(const void *event)
{
    if (recorder_enter()) {
        order_event_finished(event);
        recorder_unlock();
    }
}

void capture_device_finished(struct capture_device *device)
{
    if (enter_live(device)) {
        order_device_finished(&device->asked);
        recorder_unlock();
    }
}

void capture_event_wait_for_scans(const void *event)
{
    if (!recorder_enter())
        return;
    /* The event is looked up afresh, since another thread may remove it during a wait. */
    const struct order *order;
    for (size_t i = 0; (order = map_get_pointer(&recorder.events, (uintptr_t)event)) &&
                       i < order->precedents.count;
         i++) {
        struct precedent precedent = order->precedents.items[i];
        pending_wait(precedent.stream, precedent.op, recorder.options.patience);
    }
    recorder_unlock();
}

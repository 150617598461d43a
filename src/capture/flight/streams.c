#include "capture/flight/streams.h"

#include "capture/flight/busy.h"
#include "capture/flight/pending.h"
#include "capture/flight/uploads.h"

static struct {
    uint32_t last_id;
    ARRAY(struct capture_stream *) spare;
    struct map events;
} streams;
FORGET_AT_FORK(streams)

/* Other streams' clocks may still name a removed stream, so it is reused and never freed. */
static struct capture_stream *take_spare(void)
{
    array_each (spare, &streams.spare) {
        struct capture_stream *stream = *spare;
        if (!stream->oldest) {
            *spare = streams.spare.items[--streams.spare.count];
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
        stream->awaited.precedents.count = 0;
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
        stream->id = ++streams.last_id;
        stream->handle = handle;
        stream->kind = kind;
        order_stream_begin(&stream->order, &device->order, stream->id, kind);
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
        order_stream_end(&stream->order);
        map_remove(&stream->device->streams, stream->handle);
        array_push(&streams.spare, stream);
    }
    recorder_unlock();
}

/* They are not reused: a back end may hold them, and finds out from their device. */
void stream_forget_device(struct capture_device *device)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&device->streams, entry));)
        order_stream_end(&((struct capture_stream *)entry->pointer)->order);
    order_device_end(&device->order);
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

static void add_precedent(struct awaited *awaited, struct precedent added)
{
    if (!stream_has_in_flight(added))
        return;
    struct precedent *place = NULL;
    array_each (known, &awaited->precedents) {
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
        array_push(&awaited->precedents, added);
}

static void merge(struct awaited *awaited, const struct awaited *other)
{
    array_each (precedent, &other->precedents)
        add_precedent(awaited, *precedent);
}

static void follow(struct awaited *awaited, struct capture_stream *stream)
{
    merge(awaited, &stream->awaited);
    if (stream->newest)
        add_precedent(awaited, (struct precedent){stream, stream->newest->tape.id});
}

void stream_add_implied_order(struct capture_stream *stream)
{
    if (stream->kind == CAPTURE_STREAM_INDEPENDENT)
        return;
    enum capture_stream_kind partner =
        stream->kind == CAPTURE_STREAM_LEGACY ? CAPTURE_STREAM_BLOCKING : CAPTURE_STREAM_LEGACY;
    array_each (other, &busy_streams)
        if ((*other)->device == stream->device && (*other)->kind == partner)
            follow(&stream->awaited, *other);
}

struct capture_op *stream_first_unordered(const struct capture_stream *stream,
                                          const struct capture_stream *other)
{
    uint64_t ordered = 0;
    array_each (precedent, &stream->awaited.precedents)
        if (precedent->stream == other)
            ordered = precedent->op;
    if (other == stream || !other->newest || other->newest->tape.id <= ordered)
        return NULL;
    struct capture_op *op = other->oldest;
    while (op->tape.id <= ordered)
        op = op->next;
    return op;
}

bool stream_may_overtake(const struct capture_stream *stream, struct precedent precedent)
{
    const struct capture_op *unordered =
        precedent.stream ? stream_first_unordered(stream, precedent.stream) : NULL;
    return unordered && unordered->tape.id <= precedent.op;
}

uint64_t stream_awaited_op(const struct capture_stream *stream)
{
    uint64_t newest = 0;
    array_each (precedent, &stream->awaited.precedents)
        if (precedent->stream != stream && stream_has_in_flight(*precedent))
            newest = MAX(newest, precedent->op);
    return newest;
}

/* What the event follows, emptied. Null if memory ran out. */
static struct awaited *reset_event(const void *event)
{
    struct awaited *awaited = map_get_pointer(&streams.events, (uintptr_t)event);
    if (!awaited && (awaited = calloc(1, sizeof *awaited)) &&
        !map_put_pointer(&streams.events, (uintptr_t)event, awaited)) {
        free(awaited);
        return NULL;
    }
    if (awaited)
        awaited->precedents.count = 0;
    return awaited;
}

void capture_event_record(const void *event, struct capture_stream *stream)
{
    if (!stream || !enter_live(stream->device))
        return;
    struct awaited *awaited = reset_event(event);
    if (awaited) {
        stream_add_implied_order(stream);
        follow(awaited, stream);
    }
    order_event_record(event, &stream->order);
    recorder_unlock();
}

void capture_event_record_device(const void *event, struct capture_device *device)
{
    if (!enter_live(device))
        return;
    struct awaited *awaited = reset_event(event);
    array_each (stream, &busy_streams)
        if (awaited && (*stream)->device == device)
            follow(awaited, *stream);
    order_event_record_device(event, &device->order);
    recorder_unlock();
}

static void wait_for_event(const void *event, struct capture_stream *stream)
{
    const struct awaited *awaited = map_get_pointer(&streams.events, (uintptr_t)event);
    if (awaited)
        merge(&stream->awaited, awaited);
    order_event_wait(event, &stream->order);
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
    order_event_wait_device(event, &device->order);
    recorder_unlock();
}

void capture_event_remove(const void *event)
{
    if (!recorder_enter())
        return;
    struct awaited *awaited = map_remove_pointer(&streams.events, (uintptr_t)event);
    if (awaited)
        array_free(&awaited->precedents);
    free(awaited);
    order_event_remove(event);
    recorder_unlock();
}

void capture_stream_finished(struct capture_stream *stream)
{
    if (stream && enter_live(stream->device)) {
        order_stream_finished(&stream->order);
        uploads_check_finished();
        recorder_unlock();
    }
}

void capture_event_finished(const void *event)
{
    if (recorder_enter()) {
        order_event_finished(event);
        uploads_check_finished();
        recorder_unlock();
    }
}

void capture_device_finished(struct capture_device *device)
{
    if (enter_live(device)) {
        order_device_finished(&device->order);
        uploads_check_finished();
        recorder_unlock();
    }
}

void capture_event_wait_for_scans(const void *event)
{
    if (!recorder_enter())
        return;
    /* The event is looked up afresh, since another thread may remove it during a wait. */
    const struct awaited *awaited;
    for (size_t i = 0; (awaited = map_get_pointer(&streams.events, (uintptr_t)event)) &&
                       i < awaited->precedents.count;
         i++) {
        struct precedent precedent = awaited->precedents.items[i];
        pending_wait(precedent.stream, precedent.op, recorder->options.patience);
    }
    recorder_unlock();
}

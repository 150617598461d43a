#include "hook/common/waits.h"

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"

struct gate {
    struct wait_stream on;
    ARRAY(const void *) later_events;
};

/* Its address is also the name of an event, recorded where it was queued. */
struct host_function {
    void *function, *data;
    struct host_function *next;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static ARRAY(struct gate) gates;
static _Atomic size_t gate_count;

/* A host function takes no lock: the holder may be in a call that waits for that very function. */
static struct host_function *_Atomic begun;
static _Atomic size_t unreported;
static pthread_mutex_t turn = PTHREAD_MUTEX_INITIALIZER;

static void forget_parent(void)
{
    lock = turn = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gate_count = gates.count = 0;
    begun = NULL;
    unreported = 0;
}

__attribute__((constructor)) static void watch_for_forks(void)
{
    pthread_atfork(NULL, NULL, forget_parent);
}

typedef bool gate_test(const struct gate *gate, const void *subject);

static void open_gates(gate_test *has_opened, const void *subject)
{
    if (!gate_count)
        return;
    pthread_mutex_lock(&lock);
    for (size_t i = gates.count; i-- > 0;) {
        if (!has_opened(&gates.items[i], subject))
            continue;
        capture_stream_set_gated(gates.items[i].on.stream, false);
        array_free(&gates.items[i].later_events);
        array_remove(&gates, i);
    }
    gate_count = gates.count;
    pthread_mutex_unlock(&lock);
}

static struct gate *gate_on(const struct capture_stream *stream)
{
    array_each (gate, &gates)
        if (gate->on.stream == stream)
            return gate;
    return NULL;
}

void waits_gate(struct wait_stream stream)
{
    if (!stream.stream)
        return;
    pthread_mutex_lock(&lock);
    struct gate *earlier = gate_on(stream.stream);
    if (earlier)
        earlier->later_events.count = 0;
    else
        array_push(&gates, (struct gate){.on = stream});
    gate_count = gates.count;
    capture_stream_set_gated(stream.stream, true);
    pthread_mutex_unlock(&lock);
}

static bool is_on_stream(const struct gate *gate, const void *stream)
{
    return gate->on.stream == stream;
}

void waits_forget_stream(struct capture_stream *stream)
{
    open_gates(is_on_stream, stream);
}

static size_t index_of_event(const struct gate *gate, const void *event)
{
    size_t index = 0;
    while (index < gate->later_events.count && gate->later_events.items[index] != event)
        index++;
    return index;
}

static bool precedes_event(const struct gate *gate, const void *event)
{
    return index_of_event(gate, event) < gate->later_events.count;
}

void waits_record_event(const void *event, struct capture_stream *stream)
{
    if (stream)
        capture_event_record(event, stream);
    else
        capture_event_remove(event);
    if (!gate_count)
        return;
    pthread_mutex_lock(&lock);
    array_each (gate, &gates) {
        if (precedes_event(gate, event))
            array_remove(&gate->later_events, index_of_event(gate, event));
        if (gate->on.stream == stream)
            array_push(&gate->later_events, event);
    }
    pthread_mutex_unlock(&lock);
}

static bool precedes_stream(const struct gate *gate, const void *subject)
{
    const struct wait_stream *stream = subject;
    return gate->on.stream == stream->stream ||
           (gate->on.device == stream->device && stream->kind == CAPTURE_STREAM_LEGACY &&
            gate->on.kind == CAPTURE_STREAM_BLOCKING);
}

void waits_stream_passed(struct wait_stream stream)
{
    if (stream.stream)
        open_gates(precedes_stream, &stream);
}

void waits_stream_finished(struct wait_stream stream)
{
    waits_stream_passed(stream);
    capture_stream_finished(stream.stream);
}

void waits_event_finished(const void *event)
{
    open_gates(precedes_event, event);
    capture_event_finished(event);
}

static bool is_on_device(const struct gate *gate, const void *device)
{
    return gate->on.device == device;
}

void waits_device_finished(struct capture_device *device)
{
    open_gates(is_on_device, device);
    capture_device_finished(device);
}

static void discard(struct host_function *function)
{
    waits_record_event(function, NULL);
    free(function);
}

/* Gives a copy, since another thread may free the record at once. */
static struct host_function begin(struct host_function *function)
{
    struct host_function copy = *function;
    unreported++;
    function->next = begun;
    while (!atomic_compare_exchange_weak(&begun, &function->next, function))
        continue;
    return copy;
}

static void run_host_function(void *function)
{
    struct host_function program = begin(function);
    ((void (*)(void *))program.function)(program.data);
}

static void run_stream_callback(void *stream, int status, void *function)
{
    struct host_function program = begin(function);
    ((void (*)(void *, int, void *))program.function)(stream, status, program.data);
}

static void queue(struct hook_call *call, struct capture_stream *stream, void **function,
                  void **data, void *stand_in)
{
    struct host_function *queued = stream && *function ? malloc(sizeof *queued) : NULL;
    if (queued) {
        *queued = (struct host_function){*function, *data, NULL};
        waits_record_event(queued, stream);
        capture_stream_tells_host(stream);
        *function = stand_in;
        *data = queued;
    }
    if (hook_forward(call) && queued)
        discard(queued);
}

void waits_queue_host_function(struct hook_call *call, struct capture_stream *stream,
                               void **function, void **data)
{
    queue(call, stream, function, data, run_host_function);
}

void waits_queue_stream_callback(struct hook_call *call, struct capture_stream *stream,
                                 void **function, void **data)
{
    queue(call, stream, function, data, run_stream_callback);
}

/* A thread that finds another at it waits, so that its own work comes after what is reported. */
void waits_catch_up(void)
{
    if (!unreported)
        return;
    pthread_mutex_lock(&turn);
    for (struct host_function *function = atomic_exchange(&begun, NULL), *next; function;
         function = next) {
        next = function->next;
        waits_event_finished(function);
        discard(function);
        unreported--;
    }
    pthread_mutex_unlock(&turn);
}

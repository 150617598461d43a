/* What the engine's own files share. */
#pragma once

#include <pthread.h>

#include "doubles/engine.h"

/* A double has no use for life after running out of memory. */
#define MUST(condition) ((condition) ? (void)0 : abort())

static inline void unlock_at_exit(pthread_mutex_t **mutex)
{
    pthread_mutex_unlock(*mutex);
}

/* Holds the mutex to the end of the block. */
/* NOLINTBEGIN: a declaration */
#define HOLD(mutex)                                                                                \
    pthread_mutex_t *held __attribute__((cleanup(unlock_at_exit), unused)) =                       \
        (pthread_mutex_lock(mutex), mutex)
/* NOLINTEND */

/* The moment at which a stream has finished that many tasks. */
struct marker {
    struct double_stream *stream; /* null: already past */
    uint64_t serial, tasks;
};

struct task {
    struct task *next;
    struct double_work work;
    struct marker after;
    void *staging;
};

typedef ARRAY(struct double_node *) node_list;

struct capture {
    uint64_t serial;
    struct double_graph *graph;
    struct double_stream *origin;
    enum double_capture_mode mode;
    pthread_t thread;
    bool broken;
};

struct double_stream {
    struct double_context *context;
    uint64_t serial;
    bool blocking, destroyed, retired;
    uint64_t thread; /* of a per-thread stream */
    pthread_t server;
    pthread_cond_t has_tasks;
    struct task *first, *last;
    uint64_t queued, finished;
    struct capture *capture;
    node_list frontier; /* what the next captured node depends on */
};

struct double_event {
    struct double_context *context;
    struct marker marker;
    _Atomic uint64_t time;
    uint64_t capture; /* the serial of the capture that it was last recorded in */
    node_list frontier;
};

/* Guards streams, events and captures. The functions below that take a stream need it held. */
extern pthread_mutex_t engine_lock;
extern struct stream_list {
    struct double_stream **items;
    size_t count, capacity;
} streams;

void stream_queue(struct double_stream *stream, const struct double_work *work, void *staging);
void event_record(struct double_event *event, struct double_stream *stream);
void event_wait(struct double_event *event, struct double_stream *stream);
/* What a capture says to work on a stream that is not captured, or to a wait for any stream. */
int capture_check_work(struct double_stream *stream);
int capture_check_wait(struct double_stream *stream);
int capture_check_unsafe(void);
int capture_add(struct double_stream *stream, const struct double_work *work);
int capture_record(struct double_event *event, struct double_stream *stream);
int capture_wait(struct double_event *event, struct double_stream *stream);

/* On a stream's thread, without the lock. False after an illegal access. */
bool work_run(const struct double_work *work);
extern const struct double_kernel sketch_kernel;
const struct double_kernel *kernel_of_kerntape(const char *symbol);
bool kernel_is_kerntapes(const struct double_kernel *kernel);

/* Device memory opens at a stream's first touch, and closes when no stream is running. */
bool memory_open_at(uint64_t address);
void memory_close_all(void);
void memory_free_context(struct double_context *context);

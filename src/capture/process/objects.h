/* Devices, streams, modules and kernels, and the numbering of their operations. */
#pragma once

#include "capture/process/order.h"
#include "capture/process/recorder.h"
#include "code/tensor_lists.h"
#include "device/scanner.h"
#include "device/sketcher.h"

/* Every operation of `stream` up to this one comes first. */
struct precedent {
    struct capture_stream *stream;
    uint64_t op;
};

/* A vector clock, without the entries whose operations have finished. */
struct awaited {
    ARRAY(struct precedent) precedents;
};

struct capture_stream {
    pthread_mutex_t lock;
    struct capture_device *device;
    uint32_t id;
    uint64_t handle;
    void *queue;
    enum capture_stream_kind kind;
    bool gated, removed;
    struct awaited awaited;
    struct order_stream order;
    struct capture_op *oldest, *newest; /* issued, and not yet on the tape with a result */
    uint64_t stalled_at;                /* an operation that outlasted a wait */
    uint64_t told_host_after; /* an operation, whose end the host may know of without a wait */
    uint64_t learning_bytes;  /* that its operations in flight read for want of a lesson */
};

/* What has happened on a device since all its memory was last read. */
struct sweep_window {
    uint64_t since_op, since_launch;
    uint64_t attempt_op; /* the last sweep, which may have left some memory to other streams */
    uint64_t ops, bytes; /* since then */
    bool wanted;         /* a shortcut may have missed a write */
    bool after_gap;      /* the next operation must not be blamed for what the gap did */
    uint32_t misses;
};

/* What level `step` knows of a device's work. */
struct state_progress {
    uint64_t step, boundaries; /* as they stood at its latest launch */
    bool has_launched;         /* since all its live memory was last read */
    bool is_capturing;         /* its latest launch went into a graph, and did not run */
    bool is_pooled;            /* a framework hands out its memory */
};

/* Devices stay allocated, since other threads may still hold them. */
struct capture_device {
    uint32_t id;
    struct device *device;
    struct scanner *scanner;   /* null where no memory is read */
    struct sketcher *sketcher; /* null without --sketch */
    struct capture_stream *own_stream;
    struct scanner_job probe; /* an empty scan that shows whether own_stream moves */
    bool probing;
    atomic_bool gone;
    bool unreadable; /* it has faulted, or a scan could not be queued */
    bool paused;     /* it has seen the window close */
    struct map streams, kernels;
    struct order_device order;
    uint64_t memory_cost; /* of a sweep, in bytes */
    struct sweep_window sweep;
    struct state_progress state;
    struct transfer *transfer;
    struct queued_room *queued_room;
    struct aside_room *aside_rooms;
    struct graph_tables *graph_tables;
    struct trial_room *trial_room;
};

struct capture_module {
    uint32_t id;
    const void *handle;
    bool removed;
    ARRAY(struct capture_device *) used_on;
    ARRAY(struct allocation *) variables;
    ARRAY(struct allocation *) written_variables; /* those that have ever changed */
};

struct capture_kernel {
    struct tape_kernel layout;
    struct capture_module *module;
    uint32_t block_size;
    struct tensor_lists tensor_lists;
    uint64_t name_key;
    bool targeted;
    bool writes_addresses;
    uint32_t launches, results; /* only the first few are counted */
};

static inline bool device_is_read(const struct capture_device *device)
{
    return device->scanner && !device->unreadable && !device->gone;
}

struct device_list {
    struct capture_device *const *items;
    size_t count;
};

/* Also those that are gone. The list is valid until the lock is let go. */
struct device_list objects_devices(void);
/* Gives it its id. False if memory ran out. */
bool objects_add_device(struct capture_device *device);

/* Gives an operation its id, time, thread, stream, range and step. */
void objects_stamp(struct tape_op *op, struct capture_stream *stream);
uint64_t objects_last_op(void);
uint64_t objects_next_launch(void);
uint64_t objects_last_launch(void);
/* Of a refused launch. It does nothing if another thread has taken the next number. */
void objects_give_back_launch(uint64_t number);

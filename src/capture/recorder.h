/*
 * The recorder's state, for the files of this folder alone.
 *
 * One lock guards all of it, and the folder's inner functions expect it held. No call that can wait
 * for the device is made under it; a function that lets go of it meanwhile says that it "may wait".
 * A stream's own lock is taken first, and keeps other threads off that stream for one operation.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>

#include "base/array.h"
#include "base/buffer.h"
#include "base/clock.h"
#include "base/map.h"
#include "base/ranges.h"
#include "capture/capture.h"
#include "capture/options.h"
#include "capture/order.h"
#include "device/scanner.h"

/* Every operation of `stream` up to this one comes first. */
struct precedent {
    struct capture_stream *stream;
    uint64_t op;
};

/* A vector clock, without the entries whose operations have finished. */
struct order {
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
    struct order order;
    struct order_stream asked;
    struct capture_op *oldest, *newest; /* issued, and not yet on the tape with a result */
    uint64_t stalled_at;                /* an operation that outlasted a wait */
    uint64_t learning_bytes; /* that its operations in flight read for want of a lesson */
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

/* Devices stay allocated, since other threads may still hold them. */
struct capture_device {
    uint32_t id;
    struct device *device;
    struct scanner *scanner; /* null where no memory is read */
    struct capture_stream *own_stream;
    atomic_bool gone;
    bool blind;  /* it has faulted, or a scan could not be queued */
    bool paused; /* it has seen the window close */
    struct map streams, kernels;
    struct order_device asked;
    uint64_t memory_cost; /* of a sweep, in bytes */
    struct sweep_window sweep;
    struct transfer *transfer;
    struct graph_tables *graph_tables;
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
    uint64_t name_key;
    bool targeted;
    bool writes_addresses;
    uint32_t launches, results; /* only the first few are counted */
};

/* Addresses that are stored in a span of memory, one for each buffer that they point into. */
struct link {
    struct span span;
    uint64_t op;
    ARRAY(uint64_t) targets;
};

struct allocation {
    struct scanner_region region; /* first, so that a scanner_range leads back here */
    struct tape_allocation tape;
    struct capture_device *device;
    struct capture_module *module;
    uint64_t reservation;
    struct capture_stream *freed_on; /* by a free in stream order */
    bool followed;                   /* it has states */
    bool lent;
    bool written_variable;
    bool partly_read;              /* after a launch, since it was last read whole */
    bool arriving, freeing, freed; /* no new scan may read it */

    uint32_t holds;                     /* ranges of operations in flight */
    struct capture_stream *sole_holder; /* null if several streams have had some */
    struct span unsettled;              /* offsets whose states may be behind */
    uint64_t read_op, read_launch;      /* when it was last read whole */
    uint64_t frontier;                  /* the highest offset seen written */

    ARRAY(struct live_buffer) buffers; /* sorted */
    ARRAY(struct link) links;
};

/* A piece that a framework's allocator handed out. */
struct live_buffer {
    struct span addresses;
    uint64_t number;    /* in the order of handing out */
    uint64_t first_use; /* of a packed one: the kernel and position, as a key */
    enum capture_buffer_kind kind;
    bool used, launched, captured; /* it has been given to an operation, a launch, a capture */
    bool is_scratch;               /* it is packed, and holds many arrays */
};

/* A bounded buffer as one operation has it. */
struct op_buffer {
    struct span addresses;
    struct live_buffer *live; /* while it is planned; null if the framework has taken it back */
    bool is_sub_buffer;
    bool fresh;
    bool is_output; /* no earlier launch has had it, so this one is expected to write it */
    bool read_whole;
};

/* A span of addresses that an operation wants read, and what the result should teach. */
struct claim {
    struct span span;
    uint64_t pointer;
    struct lesson *lesson, *general_lesson;
    bool bounded;
    bool shortened;
    uint64_t cut;                    /* where its own ranges begin */
    uint64_t lowest;                 /* of all spans from this claim on */
    uint32_t first_range, end_range; /* the ranges that tell of it */
};

struct range_note {
    uint32_t flags;
    uint64_t shared_with;
};

struct capture_op {
    struct tape_op tape;
    struct capture_stream *stream;
    struct capture_op *next;
    struct capture_kernel *kernel;

    uint32_t scanned; /* how many of its ranges it reads */
    bool incomplete;  /* there was no room for all of its plan */
    bool holds_ranges;
    struct scanner_job job;
    bool has_job;
    uint64_t learning_bytes;
    uint64_t follows[2]; /* operations that must finish before it starts */
    atomic_bool held;    /* its thread is still at work on it */
    bool suspect;
    bool written; /* its result is on the tape */

    bool ends_with_wait; /* of the program's own */
    bool blocking, reads_everything, stores_before, stores_after;
    struct bytes upload; /* the host's bytes, to look for addresses in */
    uint64_t destination;

    /* From here on, memory is kept for the next operation. */
    struct buffer parameters;
    ARRAY(struct tape_pointer) pointers;
    ARRAY(uint64_t) addresses; /* of the pointers */
    ARRAY(struct claim) claims;
    ARRAY(struct scanner_range) ranges; /* those on its own device first */
    ARRAY(struct range_note) notes;
    ARRAY(struct op_buffer) buffers;
    ARRAY(struct tape_value) values;
    ARRAY(struct span) value_addresses;
    ARRAY(struct scanner_read) reads; /* the scanned ranges, then what only values need */
    ARRAY(uint32_t) read_values;      /* the value that each adds to, if it has one */
    ARRAY(struct allocation *) value_allocations; /* of the reads that only values need */
    ARRAY(struct tape_snapshot) snapshots;
    struct buffer stack;
};

#define OP_PUSH(op, array, ...) ((op)->incomplete |= !array_push(&(op)->array, __VA_ARGS__))

struct recorder {
    pthread_mutex_t lock, transfer_lock;
    struct tape_writer *_Atomic writer;
    atomic_bool stopped;
    atomic_bool abandoned; /* the log was ended for an exec, which may yet fail */
    bool configured, finished, snapshots_stopped;
    pid_t pid;
    struct capture_options options;
    struct selector *selector; /* null if none was given */
    struct ranges sweep_launches;

    struct {
        uint64_t ops, launches;
        uint32_t streams, sources, modules, kernels, allocations, graphs, ranges;
    } count;

    ARRAY(struct capture_device *) devices;
    struct map device_handles, module_handles, source_outputs, events;
    ARRAY(struct capture_stream *) busy_streams, spare_streams;
    struct capture_op *spare_ops;
    bool collector_runs;

    ARRAY(struct allocation *) allocations; /* sorted by address */
    ARRAY(uint64_t) allocation_ends;        /* theirs, close together for a quick search */
    uint64_t made_up_addresses;
    bool any_unsettled;
    ARRAY(struct capture_op *) suspects; /* launches in flight that may store addresses */
    struct map lessons;
    ARRAY(char *) notes;
    _Atomic uint64_t lowest_address, highest_address;
    uint32_t lesson_epoch;
};

extern struct recorder recorder;

static inline void recorder_lock(void)
{
    pthread_mutex_lock(&recorder.lock);
}

static inline void recorder_unlock(void)
{
    pthread_mutex_unlock(&recorder.lock);
}

/* Takes the lock if the process is recording. */
static inline bool recorder_enter(void)
{
    if (!recorder.writer || recorder.stopped)
        return false;
    recorder_lock();
    return true;
}

static inline bool device_is_read(const struct capture_device *device)
{
    return device->scanner && !device->blind && !device->gone;
}

static inline struct allocation *range_allocation(const struct scanner_range *range)
{
    return (struct allocation *)range->region;
}

/* Reads the options, once. False if they are wrong, which has then been said. */
bool recorder_configure(void);
/* One line on stderr. */
void recorder_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* Steps aside if the log can take no more. */
void recorder_check_log(void);
/* Ends the log for want of memory. Always false. */
bool recorder_run_out_of_memory(void);
/* capture_note, with the lock held. */
void recorder_note(const char *text);
void recorder_write_gap(struct capture_stream *stream, enum tape_gap_kind kind, const char *reason);
/* Gives an operation its id, time, thread, stream and range. */
void recorder_stamp(struct tape_op *op, struct capture_stream *stream);
uint32_t recorder_thread_id(void);
/* A detached thread that takes none of the program's signals. */
bool recorder_spawn(void *(*run)(void *), void *argument);

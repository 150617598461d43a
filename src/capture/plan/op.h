/* An operation, from its plan to its result. */
#pragma once

#include "capture/memory/memory.h"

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

/* What one of an operation's ranges held before it ran. */
struct aside_copy {
    struct scanner_range range;
    struct device_memory memory;
};

/* Of the patience, for a launch that other work could release, and that may give up by itself. */
#define PATIENCE_SHARE_OF_A_WAITER 5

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
    struct sketcher_job sketch_job; /* its count is 0 unless it is reserved */
    uint64_t patience;              /* the longest wait for its end */
    uint64_t learning_bytes;
    uint64_t follows[2]; /* operations that must finish before it starts */
    atomic_bool held;    /* its thread is still at work on it */
    bool may_store_addresses;
    bool written; /* its result is on the tape */
    struct audited_op *audited;

    bool ends_with_wait; /* of the program's own */
    bool blocking, reads_everything, stores_before, stores_after;
    bool is_queued_upload; /* the runtime may read its source after the call */
    uint64_t queued_at;    /* where its snapshot arrives, if the host does not wait for that */
    struct catch_site *catch_site; /* null unless a NaN that it makes is to be caught */
    bool copies_aside;
    uint32_t watched_pieces; /* the most that its scan may save, or 0 */
    /* Called with the lock, which it must keep, just before an observed result is written. */
    void (*before_result)(struct capture_op *, const struct tape_scan *);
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
    ARRAY(struct allocation *) value_allocations; /* that only values or a catch read */
    ARRAY(struct device_array) sketched;
    ARRAY(uint32_t) sketched_pointers;
    ARRAY(struct scanner_range) caught_ranges; /* all that it was given, in order */
    ARRAY(struct aside_copy) asides;           /* in the order of its ranges */
    ARRAY(struct tape_snapshot) snapshots;
    struct buffer stack;
};

static inline struct span range_addresses(const struct scanner_range *range, struct span offsets)
{
    uint64_t base = range_allocation(range)->tape.address;
    return (struct span){base + offsets.begin, base + offsets.end};
}

static inline struct span work_place(struct capture_place place, struct tape_extent extent)
{
    struct tape_place pitches = {.row_pitch = place.row_pitch, .slice_pitch = place.slice_pitch};
    return (struct span){place.address, place.address + tape_place_size(&pitches, extent)};
}

/* From the first byte to the last that work other than a launch reads, and writes. */
static inline struct span work_source(const struct capture_work *work)
{
    if (work->type == TAPE_OP_COLLECTIVE)
        return work->collective.input;
    return work->type == TAPE_OP_COPY ? work_place(work->copy.from, work->copy.extent)
                                      : (struct span){0, 0};
}

static inline struct span work_destination(const struct capture_work *work)
{
    if (work->type == TAPE_OP_COLLECTIVE)
        return work->collective.output;
    return work->type == TAPE_OP_COPY ? work_place(work->copy.to, work->copy.extent)
                                      : work_place(work->set.to, work->set.extent);
}

#define OP_PUSH(op, array, ...) ((op)->incomplete |= !array_push(&(op)->array, __VA_ARGS__))

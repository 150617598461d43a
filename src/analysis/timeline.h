/* A tape as slices of time on tracks: calls by thread, ranges, and operations by stream. */
#pragma once

#include "analysis/view.h"
#include "base/ranges.h"
#include "tape/calls.h"

enum timeline_track_kind {
    TIMELINE_THREAD,
    TIMELINE_RANGES,        /* a thread has more than one only where its ranges overlap */
    TIMELINE_STREAM_ISSUED, /* instants: when the host issued each operation */
    TIMELINE_STREAM_TIMED,  /* when the device ran it */
    TIMELINE_CONTEXT,       /* steps, with their phases, modules and operators inside */
    TIMELINE_OTHER,         /* instants of operations in no stream */
};

struct timeline_track {
    uint32_t id; /* no two are equal on a tape, and each is above its number of processes */
    enum timeline_track_kind kind;
    uint32_t owner; /* the thread or the stream */
    uint32_t device;
};

/* Operations in a row that have one step, phase, module or operator. */
struct timeline_scope {
    const char *kind; /* one of those four words */
    uint64_t step;
    const char *name;                   /* "" for a step */
    const struct tape_context *context; /* of the first */
};

/* Slices of one track nest or are apart. Each has one of `call`, `range`, `op` and `scope`. */
struct timeline_slice {
    uint32_t track;
    struct span time; /* nanoseconds from the origin */
    const struct tape_call *call;
    const struct tape_range *range;
    const struct tape_op *op;
    const struct timeline_scope *scope;
    uint32_t issuing_track; /* of the call that made the operation, or 0 */
    uint64_t issue_time;
};

/* Each is false to stop, with the error set. A track comes before its slices. */
struct timeline_visitor {
    bool (*track)(void *context, struct view *view, const struct timeline_track *track);
    bool (*slice)(void *context, struct view *view, const struct timeline_slice *slice);
    void *context;
};

struct timeline {
    uint64_t origin;    /* the date of the tape's earliest moment, by which its processes line up */
    struct span window; /* only what touches it is visited */
    uint32_t last_track;
};

bool timeline_start(struct timeline *timeline, const struct tape *tape, struct error *error);
/* Sets the window to the time in which one process issued, and ran, these launches. */
bool timeline_narrow(struct timeline *timeline, const struct tape *tape, size_t process,
                     struct range launches, struct error *error);
/* Reads all of the view's process, a piece at a time. */
bool timeline_walk(struct timeline *timeline, struct view *view,
                   const struct timeline_visitor *visitor, struct error *error);

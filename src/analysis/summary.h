/* What one process did, in a few numbers. */
#pragma once

#include "analysis/view.h"
#include "base/array.h"

struct summary {
    uint64_t operations[TAPE_OP_TYPES]; /* by type */
    uint64_t modules, snapshots, overlapped, unobserved;
    uint64_t snapshot_gaps; /* gaps that leave the write sets whole */
    uint64_t unexplained;   /* routine sweeps that found a write */
    struct launch_window first_unexplained;
    uint64_t peak_bytes, live_bytes; /* allocated */
    uint64_t last_time;
    uint64_t first_launch;                /* not 1, in a window */
    const char *first_gap;                /* its reason, which lasts as long as the reader */
    struct tape_op *faulted, *unfinished; /* the first of each, or null */
    uint64_t faulted_count;
    ARRAY(const char *) notes; /* the recorder's, which last as long as the reader */
};

/* Starts from zero. False when memory runs out. */
bool summary_add(struct summary *summary, const struct view *view, const struct tape_event *event);
void summary_free(struct summary *summary);

/* Why the log stops before the process's end, as a clause; null if it does not. */
const char *summary_interruption(const struct view *view);
/* Whether a sweep or a look at host memory found nothing, and so tells a reader nothing. */
bool op_is_silent(const struct tape_op *op);

/* Each writes why not all was observed, as a clause, and is false if all was. */
bool op_describe_unobserved(struct view *view, const struct tape_op *op, char *text, size_t size);
bool view_describe_unobserved(const struct view *view, char *text, size_t size);

/* What the files that make up a ring's reader share. */
#pragma once

#include "base/map.h"
#include "tape/reader_state.h"
#include "tape/ring/reader.h"

struct memory_state {
    bool is_live;
    uint64_t digest, portable;
};

/* An allocation as it is, and as the events that were handed out so far have left it. */
struct followed_memory {
    struct memory_state real, told;
};

struct ring_reader {
    size_t next_segment;
    bool is_in_checkpoint;
    uint64_t first_launch;                /* that is wanted, until it has come */
    struct map allocation_ids, range_ids; /* by those on the tape */
    ARRAY(struct followed_memory) memory; /* by id, from 1 */
    struct map last_ops;                  /* that were handed out, by stream */
    uint64_t told_op, told_launch;
    uint64_t dropped_launch; /* the latest */

    bool is_behind; /* something has been dropped since the last operation that was handed out */
    bool lacks_digests; /* of a segment that followed that */
    /* The events that make up for it, and then the operation that is waiting in the reader. */
    ARRAY(struct tape_precedent) precedents;
    struct tape_order order;
    bool is_order_told;
    ARRAY(struct tape_op) made_up;
    ARRAY(struct tape_scan) scans;
    size_t next_made_up;
    bool is_waiting;
    struct tape_event waiting;
};

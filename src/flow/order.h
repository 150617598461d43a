/* Which operations the program has ordered, and which unordered ones touch the same bytes. */
#pragma once

#include "base/map.h"
#include "flow/step.h"

/* A recent access, which the host has not yet waited for. */
struct use {
    struct stamp stamp;
    struct area area;
    uint64_t start; /* its pointer */
    struct span changed;
    uint32_t access; /* from 1 */
    bool is_place;   /* of a copy or set, which uses all of it */
    bool is_meant;   /* its pointer is not stale padding */
    bool writes, tight;
    bool merged; /* it stands for older ones too */
};

struct use_list {
    ARRAY(struct use) uses; /* oldest first */
};

/* Zero is empty. */
struct order {
    struct map awaited; /* by two streams: the last operation of one that the other waits for */
    ARRAY(struct use_list) regions;
    ARRAY(struct stamp) latest; /* of each stream that the host has not caught up with */
    bool is_crowded;
    /* While one stream runs with no rival, its uses are only queued. */
    struct use_list queued;
    struct stamp forgotten; /* the last of those that left the queue unfiled */
};

struct rivals {
    ARRAY(struct rival) list;
};

/* All are false when memory runs out. */
bool order_note_wait(struct order *order, const struct tape_order *wait);
/* Adds the rivals of the step's accesses to the list, then remembers those accesses. */
bool order_note_step(struct order *order, const struct flow_step *step, struct rivals *rivals);
/* The same for a free in stream order, which lets other work overwrite the area. */
bool order_note_free(struct order *order, struct stamp stamp, struct area area,
                     struct rivals *rivals);
void order_forget(struct order *order, uint32_t region);
void order_free(struct order *order);

/* Whether whatever this stream issues next comes after that operation. */
bool order_precedes(const struct order *order, struct stamp earlier, uint32_t stream);

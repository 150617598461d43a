/* The operations whose results fed a launch, as `why` lists them. */
#pragma once

#include "analysis/history.h"

struct why_query {
    size_t process;
    uint64_t launch;
    const char *argument; /* an index or a name; null for all */
    uint32_t depth;
};

struct feeder {
    struct view *view; /* of its process, which is that of `fed` too */
    struct tape_op *op;
    uint32_t depth;
    const struct tape_op *fed;
    int argument;    /* of that one, or NO_ARGUMENT */
    bool overlapped; /* an unordered operation may have been the writer instead */
};

struct why {
    struct view *view;
    struct tape_op *op;
    ARRAY(struct feeder) feeders; /* nearest first */
    char unobserved[320];         /* why the list may lack some, or "" */

    /* What those point into. */
    struct view *views; /* one for each process, opened when it is needed */
    size_t view_count;
    ARRAY(struct tape_op *) shares; /* other ranks' parts in collectives */
    ARRAY(struct tape_reader *) passes;
};

/* Free it after a failure too. */
bool why_find(const struct tape *tape, const struct why_query *query, struct why *why,
              struct error *error);
void why_free(struct why *why);

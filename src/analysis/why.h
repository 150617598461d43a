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
    struct tape_op *op;
    uint32_t depth;
    const struct tape_op *fed;
    int argument;    /* of that one, or NO_ARGUMENT */
    bool overlapped; /* an unordered operation may have been the writer instead */
};

struct why {
    struct view view;
    struct tape_op *op;
    ARRAY(struct feeder) feeders; /* nearest first */
    char unobserved[320];         /* the first thing before the launch that was not, or "" */
    struct tape_reader *second_pass;
};

/* Free it after a failure too. */
bool why_find(const struct tape *tape, const struct why_query *query, struct why *why,
              struct error *error);
void why_free(struct why *why);

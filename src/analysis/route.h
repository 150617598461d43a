/* A short chain of operations by which what one wrote can reach the host. */
#pragma once

#include "analysis/view.h"

#define ROUTE_KEPT 8

struct route {
    uint64_t length; /* after the origin, with the copy to the host; 0 if there is none */
    struct tape_op *ops[ROUTE_KEPT]; /* of a longer one, the two ends */
    struct view view;
    struct tape_reader *second_pass;
};

struct route_query {
    size_t process;
    uint64_t origin; /* an operation */
    /* Whether an operation can be on the route. Null allows all. */
    bool (*allows)(uint64_t op, const void *context);
    const void *context;
};

/* Free it after a failure too. */
bool route_find(const struct tape *tape, struct route_query query, struct route *route,
                struct error *error);
void route_free(struct route *route);

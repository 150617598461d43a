/* Which launches are checked: a few of each kernel, shape and call site. */
#pragma once

#include "capture/plan/op.h"

/* Bytes that another stream is expected to write, counted from one of a launch's pointers. */
struct foreseen_write {
    uint32_t position;
    struct span surely, perhaps;
};

struct site {
    uint64_t launches;
    uint32_t checks, variants;
    uint32_t asked;     /* checks that were made for the sake of a race */
    uint32_t obstacles; /* launches that could not be checked */
    bool is_wanted;     /* its next launch is checked */
    bool has_sample;
    uint64_t written_positions; /* as site_position_bit gives them */
    struct foreseen_write foreseen;
};

/* Counts the launch. Null when memory runs out. */
struct site *sites_take(const struct capture_op *op, bool *is_due);
/* Whether this launch of a site, or execution of a graph, is one of the few. They count from 1. */
bool sites_count_is_due(uint64_t count);
/* Has it checked again for the sake of a race, unless that has been done often enough. */
void site_want(struct site *site);

static inline uint64_t site_position_bit(uint32_t position)
{
    return (uint64_t)1 << position / sizeof(uint64_t) % 64;
}

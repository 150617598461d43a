/* A pass over one rank that yields what other ranks must agree with. */
#pragma once

#include "analysis/view.h"
#include "flow/exchange.h"

/* A collective, or one parameter after one step. */
struct reading {
    uint64_t id;        /* equal on all ranks: a sequence number, or a key of step and name */
    uint64_t signature; /* what was asked for; a parameter's key */
    uint64_t digest;    /* of the bytes that must be equal, if `measured` */
    uint64_t op, step;
    bool measured;
    bool is_new; /* of a parameter: it lies in another buffer than in the step before */
};

struct reading_visitor {
    /* Each is false when memory runs out. */
    bool (*collective)(void *context, struct exchange exchange, const struct reading *reading,
                       const struct tape_op *op);
    bool (*parameter)(void *context, const struct reading *reading, uint64_t size);
    /* For every operation, before those. It may be null. */
    void (*op)(void *context, const struct tape_op *op);
    void *context;
};

enum walk_ending {
    WALK_WHOLE,
    WALK_DAMAGED, /* all before the damage has been visited */
    WALK_FAILED,
};

enum walk_ending readings_walk(struct view *view, const struct reading_visitor *visitor,
                               struct error *error);

/* As tape_next_op, with the states of level `step` too. */
enum read_status readings_next_op(const struct view *view, const struct tape_op **op,
                                  struct error *error);

/* The key of the parameter that the pointer leads to, or 0. */
uint64_t parameter_key(const struct view *view, const struct tape_pointer *pointer);
/* The same for a value of a state, in which what an optimizer keeps counts as a parameter too. */
uint64_t state_part_key(const struct view *view, const struct tape_value *value);

static inline struct tape_part buffer_around(const struct tape_pointer *pointer)
{
    return (struct tape_part){pointer->allocation, pointer->offset - pointer->before,
                              .size = pointer->before + pointer->after};
}

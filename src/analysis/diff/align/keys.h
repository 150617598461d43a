/* Hashes of an operation that are equal in two runs, whatever its addresses and ids. */
#pragma once

#include "analysis/view.h"

struct op_keys {
    uint64_t name;                    /* the kernel, or the kind of copy or set */
    uint64_t call;                    /* that, its shape or extent, and the known scalars */
    uint64_t effect, portable_effect; /* how it changed memory; 0 if it did not */
    uint64_t outcome;                 /* what it left there */
    uint64_t place; /* its pointers' offsets, which decide between ones that are otherwise alike */
};

enum likeness {
    ALIKE_IN_NOTHING,
    ALIKE_IN_NAME,
    ALIKE_IN_CALL,
    ALIKE_IN_EFFECT,
};

static inline enum likeness keys_likeness(const struct op_keys *a, const struct op_keys *b)
{
    if (a->name != b->name)
        return ALIKE_IN_NOTHING;
    if (a->call != b->call)
        return ALIKE_IN_NAME;
    bool alike = a->effect == b->effect || a->portable_effect == b->portable_effect ||
                 a->outcome == b->outcome;
    return alike ? ALIKE_IN_EFFECT : ALIKE_IN_CALL;
}

/* The very same work, whatever its buffer held before. */
static inline uint64_t keys_by_outcome(const struct op_keys *keys)
{
    return map_mix(map_mix(keys->call, 0), keys->outcome);
}

/*
 * A recorder that sees a write one launch late gives that launch its neighbour's effect. So one or
 * two equal effects are worth less than pairing one more launch.
 */
enum {
    WORTH_OF_NAME = 4,
    WORTH_OF_CALL = 16,
    WORTH_OF_EFFECT = 23,
    WORTH_OF_PLACE = 2,
};

/* How strongly two operations suggest that they belong together. Many leave nothing changed. */
static inline uint32_t keys_worth(const struct op_keys *a, const struct op_keys *b)
{
    static const uint32_t worths[] = {0, WORTH_OF_NAME, WORTH_OF_CALL, WORTH_OF_EFFECT};
    enum likeness likeness = keys_likeness(a, b);
    if (likeness == ALIKE_IN_EFFECT && a->effect)
        return WORTH_OF_EFFECT;
    return (likeness == ALIKE_IN_EFFECT ? WORTH_OF_CALL + 2 : worths[likeness]) +
           WORTH_OF_PLACE * (likeness && a->place == b->place);
}

struct key_maker {
    struct view *view;
    bool by_value; /* both tapes have values, so where a bounded buffer lies does not count */
    bool across_runtimes; /* kernels then go by bare names, as each spells types its own way */
    struct map names;
};

struct op_keys keys_of(struct key_maker *maker, const struct tape_op *op);
void key_maker_free(struct key_maker *maker);

/* The threads of a launch along one axis, however its runtime counts them. */
uint64_t shape_threads(const struct tape_shape *shape, int axis);
/* Whether the word could be an address on the host or a device, which no two runs share. */
bool word_looks_like_address(uint64_t word);

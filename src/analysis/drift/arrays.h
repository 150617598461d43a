/* The arrays behind sketches, where a tape has stored their values. */
#pragma once

#include "analysis/values/buffers.h"

struct sketch_list {
    ARRAY(struct tape_sketch) list;
};

/* Replaces the list with the sketches that `record --sketch` would have taken of this operation. */
bool arrays_sketch_stored(struct view *view, const struct tape_op *op,
                          const struct type_overrides *types, struct sketch_list *sketches,
                          struct error *error);

#define WORST_ELEMENTS 5

struct element_error {
    uint64_t indexes[2]; /* in each whole array, in logical order */
    double values[2];
};

/* What two arrays' values say, where their sketches only estimate it. */
struct true_error {
    bool is_known;
    double error; /* relative, as the estimate is */
    uint64_t compared, differing;
    struct element_error worst[WORST_ELEMENTS]; /* the furthest apart first */
    uint32_t worst_count;
};

/* The array of one sketch, after the launch that has it. */
struct sketched_array {
    struct view *view;
    const struct tape_op *op;
    const struct tape_sketch *sketch;
};

/* The two have as many elements. `is_known` stays false unless both were stored. */
bool arrays_compare(const struct sketched_array arrays[2], struct true_error *found,
                    struct error *error);

/*
 * Differences summed into boxes of a tensor's own shape. Only boxes that hold one are kept. They
 * start as single elements, and double along one axis whenever there are too many.
 */
#pragma once

#include "analysis/values/stored.h"

#define TENSOR_MAP_MOST_AXES 8

struct tensor_box {
    uint64_t corner[TENSOR_MAP_MOST_AXES];
    uint64_t differing, beyond, special;
    double error;
    struct value_pair telling; /* the pair that says most about it */
};

struct tensor_map {
    const struct buffer_comparison *buffer;
    const struct tape_tensor *tensor;
    struct tolerance tolerance;
    size_t most_boxes;
    uint64_t box_shape[TENSOR_MAP_MOST_AXES];
    ARRAY(struct tensor_box) boxes;
    struct map places; /* of the boxes, from 1 */
    bool unfit;        /* a difference lies outside the tensor, or memory ran out */
};

/* False if the buffer is no tensor with two axes or more. */
bool tensor_map_start(struct tensor_map *map, const struct buffer_comparison *buffer,
                      struct tolerance tolerance, size_t most_boxes);
/* A stored_visitor, with the map as its context. */
void tensor_map_add(struct bytes a, struct bytes b, uint64_t index, void *context);
void tensor_map_free(struct tensor_map *map);

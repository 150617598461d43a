#include "cli/html/tensor_map.h"

/* So that each box can have a pixel. */
#define MOST_BOXES_ALONG_AXIS 512

static uint64_t boxes_along(const struct tensor_map *map, uint32_t axis)
{
    return divide_up(map->tensor->shape[axis], map->box_shape[axis]);
}

bool tensor_map_start(struct tensor_map *map, const struct buffer_comparison *buffer,
                      struct tolerance tolerance, size_t most_boxes)
{
    struct op_buffer typed = buffer_comparison_subject(buffer);
    const struct tape_tensor *tensor = op_buffer_shaped(&typed);
    *map = (struct tensor_map){buffer, tensor, tolerance, .most_boxes = most_boxes};
    if (!tensor || tensor->rank < 2 || tensor->rank > TENSOR_MAP_MOST_AXES)
        return false;
    uint64_t boxes = 1;
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        if (tensor->shape[axis] > UINT64_MAX / 4)
            return false;
        for (map->box_shape[axis] = 1; boxes_along(map, axis) > MOST_BOXES_ALONG_AXIS;)
            map->box_shape[axis] *= 2;
        if (__builtin_mul_overflow(boxes, boxes_along(map, axis), &boxes))
            return false;
    }
    return true;
}

static bool tells_more(const struct tensor_box *box, const struct tensor_box *than)
{
    if (!box->special != !than->special)
        return box->special;
    return !box->beyond != !than->beyond ? box->beyond != 0 : box->error > than->error;
}

static void add_box(struct tensor_map *map, struct tensor_box *box)
{
    uint64_t key = 0;
    for (uint32_t axis = 0; axis < map->tensor->rank; axis++) {
        box->corner[axis] = round_down(box->corner[axis], map->box_shape[axis]);
        key = key * boxes_along(map, axis) + box->corner[axis] / map->box_shape[axis];
    }
    uint64_t place = map_get(&map->places, key);
    if (!place) {
        map->unfit |=
            !array_push(&map->boxes, *box) || !map_put(&map->places, key, map->boxes.count);
        return;
    }
    struct tensor_box *sum = &map->boxes.items[place - 1];
    if (tells_more(box, sum))
        sum->telling = box->telling;
    sum->differing += box->differing;
    sum->beyond += box->beyond;
    sum->special += box->special;
    sum->error = MAX(sum->error, box->error);
}

static void coarsen(struct tensor_map *map)
{
    uint32_t longest = 0;
    for (uint32_t axis = 1; axis < map->tensor->rank; axis++)
        if (boxes_along(map, axis) > boxes_along(map, longest))
            longest = axis;
    map->box_shape[longest] *= 2;
    map_free(&map->places);
    size_t count = map->boxes.count;
    map->boxes.count = 0;
    for (size_t i = 0; i < count; i++) {
        struct tensor_box box = map->boxes.items[i];
        add_box(map, &box);
    }
}

void tensor_map_add(struct bytes a, struct bytes b, uint64_t index, void *context)
{
    struct tensor_map *map = context;
    enum code_scalar scalar = map->buffer->element.scalar;
    size_t size = code_scalar_size(scalar);
    for (size_t at = 0; at + size <= a.size && !map->unfit; at += size, index++) {
        struct value_pair pair = {index, value_load(scalar, a.data + at),
                                  value_load(scalar, b.data + at)};
        if (pair.a == pair.b)
            continue;
        uint32_t lane;
        uint64_t position[TENSOR_MAX_RANK];
        map->unfit = !tensor_index(map->tensor,
                                   buffer_comparison_element(map->buffer, index, &lane), position);
        if (map->unfit)
            return;
        struct value_differences one = {0};
        values_compare(scalar, bytes_of(a.data + at, size), bytes_of(b.data + at, size), index,
                       map->tolerance, &one);
        struct tensor_box box = {{0}, 1, one.beyond, one.special, one.max_absolute, pair};
        memcpy(box.corner, position, map->tensor->rank * sizeof *position);
        add_box(map, &box);
        while (map->boxes.count > map->most_boxes && !map->unfit)
            coarsen(map);
    }
}

void tensor_map_free(struct tensor_map *map)
{
    array_free(&map->boxes);
    map_free(&map->places);
}

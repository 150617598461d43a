#include "cli/html/heat_map.h"

#include <math.h>

#include "cli/common/op.h"
#include "cli/html/names.h"

enum {
    MAX_CELLS = 16384,
    MAX_MAPS = 6,
};

struct heat_map {
    const struct buffer_comparison *buffer;
    struct tolerance tolerance;
    uint64_t scalars, cell_count;
    uint64_t cell_size; /* a power of two, so that rows of a tensor tend to line up */
    struct value_differences *cells;
};

static void add_block(struct bytes a, struct bytes b, uint64_t index, void *context)
{
    const struct heat_map *map = context;
    enum code_scalar scalar = map->buffer->element.scalar;
    size_t size = code_scalar_size(scalar);
    for (size_t at = 0; at < a.size;) {
        size_t part = MIN(a.size - at, (map->cell_size - index % map->cell_size) * size);
        values_compare(scalar, bytes_of(a.data + at, part), bytes_of(b.data + at, part), index,
                       map->tolerance, &map->cells[index / map->cell_size]);
        at += part;
        index += part / size;
    }
}

/* Values are text, since a script's numbers hold neither 64-bit integers nor a NaN's bits. */
static json_t *pair_json(const struct buffer_comparison *buffer, struct value_pair pair)
{
    return json_pack("[sss]", element_text(buffer, pair.index).text,
                     value_text(buffer->element.scalar, pair.a).text,
                     value_text(buffer->element.scalar, pair.b).text);
}

static const struct value_pair *telling_pair(enum code_scalar scalar,
                                             const struct value_differences *cell)
{
    for (size_t i = 0; cell->special && i < MIN(cell->beyond, VALUE_SAMPLES); i++)
        if (!isfinite(value_number(scalar, cell->samples[i].a)) ||
            !isfinite(value_number(scalar, cell->samples[i].b)))
            return &cell->samples[i];
    return cell->max_absolute > 0 ? &cell->worst : cell->beyond ? &cell->samples[0] : NULL;
}

/* [cell, differing, beyond the tolerance, special, largest error, the values there if known] */
static json_t *cell_json(const struct heat_map *map, uint64_t number)
{
    const struct value_differences *cell = &map->cells[number];
    const struct value_pair *shown = telling_pair(map->buffer->element.scalar, cell);
    json_t *values = shown ? pair_json(map->buffer, *shown) : json_null();
    return json_pack("[oooooo]", json_count(number), json_count(cell->differing),
                     json_count(cell->beyond), json_count(cell->special),
                     json_number(cell->max_absolute), values);
}

static json_t *map_json(const struct heat_map *map)
{
    const struct buffer_comparison *buffer = map->buffer;
    const struct value_differences *differences = &buffer->differences;
    json_t *object = json_object(), *cells = json_array(), *unstored = json_array(),
           *first = json_array();
    struct op_buffer typed = buffer_comparison_subject(buffer);
    buffer_put_json(object, &typed);
    json_put(object, "name", json_safe_text(typed.name));
    differences_put_json(object, buffer, (const char *[]){"a", "b"});
    for (uint64_t i = 0; i < map->cell_count; i++) {
        if (!map->cells[i].compared)
            json_array_append_new(unstored, json_count(i));
        else if (map->cells[i].differing)
            json_array_append_new(cells, cell_json(map, i));
    }
    for (size_t i = 0; i < MIN(differences->beyond, VALUE_SAMPLES); i++)
        json_array_append_new(first, pair_json(buffer, differences->samples[i]));
    json_put(object, "elements", first);
    json_put(object, "lanes", json_count(MAX(buffer->element.lanes, 1)));
    json_put(object, "first_scalar",
             json_integer(buffer->begin / (int64_t)code_scalar_size(buffer->element.scalar)));
    json_put(object, "scalars", json_count(map->scalars));
    json_put(object, "cell_size", json_count(map->cell_size));
    json_put(object, "cell_count", json_count(map->cell_count));
    json_put(object, "cells", cells);
    json_put(object, "unstored", unstored);
    return object;
}

static bool map_start(struct heat_map *map, const struct buffer_comparison *buffer,
                      struct tolerance tolerance, struct error *error)
{
    uint64_t scalars = (buffer->end - buffer->begin) / code_scalar_size(buffer->element.scalar);
    *map = (struct heat_map){buffer, tolerance, scalars, .cell_size = 1};
    while ((map->cell_count = divide_up(scalars, map->cell_size)) > MAX_CELLS)
        map->cell_size *= 2;
    map->cells = calloc(MAX_CELLS, sizeof *map->cells);
    return map->cells || error_no_memory(error);
}

static bool map_finish(struct heat_map *map, bool walked, json_t *maps)
{
    if (walked)
        json_array_append_new(maps, map_json(map));
    free(map->cells);
    return walked;
}

bool html_map_differences(json_t *maps, struct diff_process *process, const struct finding *finding,
                          struct tolerance tolerance, struct error *error)
{
    struct op_pair pair = diff_pair(process, finding);
    /* Buffers that are beyond the tolerance come before those that only differ. */
    for (int beyond = true; beyond >= 0; beyond--) {
        array_each (buffer, &finding->values.list) {
            if (!buffer->differences.differing || (buffer->differences.beyond != 0) != beyond ||
                json_array_size(maps) == MAX_MAPS)
                continue;
            struct heat_map map;
            if (!map_start(&map, buffer, tolerance, error) ||
                !map_finish(&map, stored_walk(&pair, buffer, add_block, &map, error), maps))
                return false;
        }
    }
    return true;
}

bool html_map_changes(json_t *maps, struct view *view, const struct tape_op *op,
                      const struct op_buffer *buffer, struct error *error)
{
    struct buffer_comparison changes, again;
    if (!stored_changes(view, op, buffer, &changes, error))
        return false;
    if (!changes.differences.differing)
        return true;
    struct op_buffer typed = buffer_comparison_subject(&changes);
    struct heat_map map;
    bool stored;
    if (!map_start(&map, &changes, (struct tolerance){0}, error))
        return false;
    bool walked = stored_changes_walk(view, op, &typed, &again, add_block, &map, &stored, error);
    map_finish(&map, walked && stored, maps);
    return walked;
}

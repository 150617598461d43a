#include "cli/html/heat_map.h"

#include <math.h>

#include "cli/common/op.h"
#include "cli/html/names.h"
#include "cli/html/tensor_map.h"

enum {
    MAX_CELLS = 16384,
    MAX_CELLS_OF_PAGE = 32768,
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

static json_t *buffer_json(const struct buffer_comparison *buffer)
{
    const struct value_differences *differences = &buffer->differences;
    json_t *object = json_object(), *first = json_array();
    struct op_buffer typed = buffer_comparison_subject(buffer);
    buffer_put_json(object, &typed);
    differences_put_json(object, buffer, (const char *[]){"a", "b"});
    for (size_t i = 0; i < MIN(differences->beyond, VALUE_SAMPLES); i++)
        json_array_append_new(first, pair_json(buffer, differences->samples[i]));
    json_put(object, "elements", first);
    json_t *safe = json_safe_copy(object);
    json_decref(object);
    return safe;
}

static json_t *map_json(const struct heat_map *map)
{
    const struct buffer_comparison *buffer = map->buffer;
    json_t *object = buffer_json(buffer), *cells = json_array(), *unstored = json_array();
    for (uint64_t i = 0; i < map->cell_count; i++) {
        if (!map->cells[i].compared)
            json_array_append_new(unstored, json_count(i));
        else if (map->cells[i].differing)
            json_array_append_new(cells, cell_json(map, i));
    }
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

/* Its cells are as above, but for their numbers, which count boxes in row-major order. */
static json_t *tensor_map_json(const struct tensor_map *map)
{
    json_t *object = buffer_json(map->buffer), *cells = json_array(), *box_shape = json_array();
    for (uint32_t axis = 0; axis < map->tensor->rank; axis++)
        json_array_append_new(box_shape, json_count(map->box_shape[axis]));
    for (struct map_entry *entry = NULL; (entry = map_next(&map->places, entry));) {
        const struct tensor_box *box = &map->boxes.items[entry->value - 1];
        json_array_append_new(cells, json_pack("[oooooo]", json_count(entry->key),
                                               json_count(box->differing), json_count(box->beyond),
                                               json_count(box->special), json_number(box->error),
                                               pair_json(map->buffer, box->telling)));
    }
    json_put(object, "box_shape", box_shape);
    json_put(object, "cells", cells);
    return object;
}

/* Where the values come from: two runs, or one operation before and after. */
struct values {
    const struct buffer_comparison *buffer;
    const struct op_pair *pair; /* with one operation, side B is null */
    struct tolerance tolerance;
};

static bool walk(struct values values, stored_visitor *visit, void *context, struct error *error)
{
    if (values.pair->ops[1])
        return stored_walk(values.pair, values.buffer, visit, context, error);
    struct op_buffer typed = buffer_comparison_subject(values.buffer);
    struct buffer_comparison again;
    bool stored;
    return stored_changes_walk(values.pair->views[0], values.pair->ops[0], &typed, &again, visit,
                               context, &stored, error);
}

static bool add_flat_map(json_t *maps, struct values values, size_t most_cells, struct error *error)
{
    const struct buffer_comparison *buffer = values.buffer;
    uint64_t scalars = (buffer->end - buffer->begin) / code_scalar_size(buffer->element.scalar);
    struct heat_map map = {buffer, values.tolerance, scalars, .cell_size = 1};
    while ((map.cell_count = divide_up(scalars, map.cell_size)) > most_cells)
        map.cell_size *= 2;
    map.cells = calloc(MAX_CELLS, sizeof *map.cells);
    bool walked = map.cells ? walk(values, add_block, &map, error) : error_no_memory(error);
    if (walked)
        json_array_append_new(maps, map_json(&map));
    free(map.cells);
    return walked;
}

/* A tensor's shape has no place for a write beside it, so that gets the flat map. */
static bool add_map(json_t *maps, struct values values, size_t most_cells, struct error *error)
{
    struct tensor_map map;
    bool shaped = tensor_map_start(&map, values.buffer, values.tolerance, most_cells);
    bool added = !shaped || walk(values, tensor_map_add, &map, error);
    if (added && shaped && !map.unfit && map.boxes.count)
        json_array_append_new(maps, tensor_map_json(&map));
    else if (added)
        added = add_flat_map(maps, values, most_cells, error);
    tensor_map_free(&map);
    return added;
}

bool html_map_differences(json_t *maps, struct diff_process *process, const struct finding *finding,
                          struct tolerance tolerance, struct error *error)
{
    struct op_pair pair = diff_pair(process, finding);
    size_t count = 0;
    array_each (buffer, &finding->values.list)
        count += buffer->differences.differing && count < MAX_MAPS;
    size_t most_cells = MIN(MAX_CELLS, MAX_CELLS_OF_PAGE / MAX(count, 1));
    /* Buffers that are beyond the tolerance come before those that only differ. */
    for (int beyond = true; beyond >= 0; beyond--)
        array_each (buffer, &finding->values.list)
            if (buffer->differences.differing && (buffer->differences.beyond != 0) == beyond &&
                json_array_size(maps) < MAX_MAPS &&
                !add_map(maps, (struct values){buffer, &pair, tolerance}, most_cells, error))
                return false;
    return true;
}

bool html_map_changes(json_t *maps, struct view *view, const struct tape_op *op,
                      const struct op_buffer *buffer, struct error *error)
{
    struct buffer_comparison changes;
    struct op_pair pair = {{view}, {op}};
    return stored_changes(view, op, buffer, &changes, error) &&
           (!changes.differences.differing ||
            add_map(maps, (struct values){&changes, .pair = &pair}, MAX_CELLS, error));
}

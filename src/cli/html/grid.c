#include "cli/html/grid.h"

#include "cli/html/names.h"

enum {
    MOST_STEPS = 32,
    MOST_CELLS = 32768,
};

void html_grid_centre(struct html_grid *grid, uint64_t step)
{
    grid->first_step = step - MIN(step, MOST_STEPS / 2);
}

/* Work outside any module goes by its ranges. */
static uint64_t row_of(struct html_grid *grid, const struct view *view, const struct tape_op *op)
{
    const char *name = view_context(view, op)->module;
    if (!*name) {
        buffer_clear(&grid->name);
        view_range_path(view, op, &grid->name);
        name = grid->name.size ? (const char *)grid->name.data : "";
    }
    grid->rows = grid->rows ?: json_object();
    if (!json_object_get(grid->rows, name))
        json_put(grid->rows, name, json_count(json_object_size(grid->rows) + 1));
    return json_integer_value(json_object_get(grid->rows, name));
}

void html_grid_add(struct html_grid *grid, const struct view *view, const struct tape_op *op,
                   enum step_outcome outcome)
{
    grid->last_step = MAX(grid->last_step, op->step);
    if (op->step - grid->first_step >= MOST_STEPS || grid->cells.count > MOST_CELLS)
        return;
    struct grid_cell cell = {op->step, row_of(grid, view, op), view_context(view, op)->phase, {0}};
    uint64_t key = (cell.row * MOST_STEPS + cell.step % MOST_STEPS) << 8 | cell.phase;
    if (!map_get(&grid->places, key))
        grid->failed |=
            !array_push(&grid->cells, cell) || !map_put(&grid->places, key, grid->cells.count);
    if (!grid->failed)
        grid->cells.items[map_get(&grid->places, key) - 1].operations[outcome]++;
}

bool html_grid_put(json_t *data, const struct html_grid *grid, struct error *error)
{
    if (grid->failed)
        return error_no_memory(error);
    json_t *rows = json_array(), *cells = json_array(), *number;
    const char *name;
    json_object_foreach (grid->rows, name, number)
        json_array_append_new(rows, json_safe_text(name));
    array_each (cell, &grid->cells) {
        json_t *entry =
            json_pack("[ooi]", json_count(cell->step), json_count(cell->row - 1), (int)cell->phase);
        for (size_t i = 0; i < COUNT_OF(cell->operations); i++)
            json_array_append_new(entry, json_count(cell->operations[i]));
        json_array_append_new(cells, entry);
    }
    json_put(data, "grid",
             json_pack("{so so so sb}", "rows", rows, "cells", cells, "last_step",
                       json_count(grid->last_step), "cut", grid->cells.count > MOST_CELLS));
    return true;
}

void html_grid_free(struct html_grid *grid)
{
    json_decref(grid->rows);
    array_free(&grid->cells);
    map_free(&grid->places);
    buffer_free(&grid->name);
}

/* The work of a run by step, phase and module, for grid.js. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/common/json.h"

struct grid_cell {
    uint64_t step, row;
    enum tape_phase phase;
    uint64_t operations[STEP_UNOBSERVED + 1]; /* by outcome */
};

/* Zero is empty. */
struct html_grid {
    uint64_t first_step; /* that is kept */
    uint64_t last_step;  /* that was seen */
    json_t *rows;        /* by name, their numbers from 1 */
    ARRAY(struct grid_cell) cells;
    struct map places; /* of the cells, from 1 */
    struct buffer name;
    bool failed;
};

/* A long run keeps the steps around this one. */
void html_grid_centre(struct html_grid *grid, uint64_t step);
void html_grid_add(struct html_grid *grid, const struct view *view, const struct tape_op *op,
                   enum step_outcome outcome);
/* Adds "grid" to the page's data. */
bool html_grid_put(json_t *data, const struct html_grid *grid, struct error *error);
void html_grid_free(struct html_grid *grid);

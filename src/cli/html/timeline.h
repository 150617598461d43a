/*
 * The aligned operations of one process, packed for timeline.js. Each step is LEB128 numbers: its
 * outcome, and for each run the name's number (0 where the run lacks the step) and then, if it has
 * one, 0 for a copy or set, or else 1 plus the zigzag-coded advance of the launch number. The steps
 * are deflated, so a loop costs next to nothing, and written in hexadecimal.
 */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/html/names.h"

/* Of a longer run, the page has this many around the marked step. */
#define HTML_MAX_STEPS 4000000

/* Zero is empty. */
struct html_timeline {
    struct html_names names;
    struct map kernel_names[2]; /* by each run's kernel id */
    struct buffer packed;
    uint64_t seen, first_kept, kept;
    uint64_t launches[2]; /* of the last step kept */

    int marked_side;
    uint64_t marked_op;
    uint64_t marked_step, marked_step_op; /* from 1: the nearest at or after that operation */
};

/* `steps_before` need only be close. */
void html_timeline_mark(struct html_timeline *timeline, int side, const struct tape_op *op,
                        uint64_t steps_before);
void html_timeline_add(const struct diff_step *step, struct html_timeline *timeline);
/* Adds "timeline" and "names" to the page's data. */
bool html_timeline_put(json_t *data, struct html_timeline *timeline, struct error *error);
void html_timeline_free(struct html_timeline *timeline);

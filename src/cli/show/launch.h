/* One launch in full. report_launch is its text. */
#pragma once

#include "analysis/history.h"
#include "cli/common/json.h"

/* The lines for its arguments and buffers alone. */
bool show_launch_arguments(struct launch_history *history, struct error *error);
/* Null on failure. */
json_t *show_arguments_json(struct view *view, const struct tape_op *op);
json_t *show_launch_json(struct launch_history *history, struct error *error);

/* Where two states of a buffer differ, summed into cells for heat_map.js. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/common/json.h"

/* Each adds to the list `maps`, and adds nothing if the values were not stored. */
bool html_map_differences(json_t *maps, struct diff_process *process, const struct finding *finding,
                          struct tolerance tolerance, struct error *error);
/* One buffer before and after an operation. */
bool html_map_changes(json_t *maps, struct view *view, const struct tape_op *op,
                      const struct op_buffer *buffer, struct error *error);

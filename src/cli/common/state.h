/* What a tape of level `step` tells, as text and as JSON. */
#pragma once

#include "analysis/state/judge.h"
#include "cli/command.h"
#include "cli/common/json.h"

/* "blocks.0.up.weight  f32[10, 6]", with no newline. */
void state_print_part(const struct state_fault *fault);
json_t *state_part_json(const struct state_fault *fault);

/* A finding of two tapes is a difference, and one of a single tape a NaN. */
enum exit_status report_state_status(const struct state_finding *finding);
void report_state(const struct state_finding *finding, bool is_diff, bool suggest);
json_t *report_state_json(const struct state_finding *finding, bool is_diff);

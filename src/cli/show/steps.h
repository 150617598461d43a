/* A line for each step. */
#pragma once

#include "analysis/steps.h"
#include "cli/common/json.h"

void step_print_heading(void);
void step_print(const struct step *step);
json_t *step_json(const struct view *view, const struct step *step);

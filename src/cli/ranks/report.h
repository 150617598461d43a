#pragma once

#include "analysis/ranks/ranks.h"
#include "cli/common/json.h"

void report_ranks(struct ranks_result *result);
json_t *report_ranks_json(struct ranks_result *result);

/* What people do about the well-known causes of a difference. */
#pragma once

#include "analysis/diff/diff.h"

/* One line, or null where there is nothing particular to say. */
const char *diff_advice(struct diff_process *process, const struct finding *finding);

/* One finding of a diff, as text. */
#pragma once

#include "analysis/diff/diff.h"

/* "launch 798 of 12,149", "launches 7 to 12", with no newline. */
void finding_print_place(const struct diff_process *process, const struct finding *finding);
/* Indented lines: the cause, and why it is not certain. */
void finding_print_cause(struct diff_process *process, const struct finding *finding);
/* Indented lines: the operation, the cause, the memory and its values. */
void finding_print(struct diff_process *process, const struct finding *finding, bool tolerance);

/*
 * Blame across ranks. Each pair of processes is compared alone, so a collective that brought in
 * another rank's difference looks like an origin there. These set that right.
 */
#pragma once

#include "analysis/diff/label.h"

/* Notes whether what the pair of collectives gave to other ranks differs, or may. */
bool across_note_inputs(struct differ *differ, const struct step_pair *pair,
                        const struct labels *labels, const struct lineage *made);
/* After a process: of the origins that are one channel's collectives, the first stands for all. */
void across_keep_first(struct diff_process *process);
/* After all processes: goes through each collective among their origins to the rank that fed it. */
void across_explain(struct diff_result *result);

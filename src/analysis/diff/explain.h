/* The end of a diff: which candidates are origins, why, how surely, and what the runs come to. */
#pragma once

#include "analysis/diff/differ.h"

/* Why the runs cannot be called the same. The first reason stands. */
void explain_note_reason(struct diff_process *process, int side, const char *reason);
/* Fills in the process. `whole` says that both runs were observed to their ends. */
bool explain(struct differ *differ, bool whole);

/* cause.c */

/*
 * Sets the finding's detail and what goes with it. True if the operation was given something else.
 */
bool cause_find(const struct differ *differ, struct candidate *candidate);

/* Naming candidates as a diff goes on. Those that can fail do so when memory runs out. */
#pragma once

#include "analysis/diff/differ.h"

/* One at the present step, which the caller releases. One of the operations may be null. */
struct candidate *candidate_create(struct differ *differ, enum diff_detail detail,
                                   const struct tape_op *const ops[2], unsigned unknowns);
/* Its outputs are known to differ. */
bool candidate_confirm(struct differ *differ, struct candidate *candidate);
bool candidates_confirm_suspects(struct differ *differ, const struct lineage *lineage);
/* Where each run has its own writer of the same input, the two become one candidate. */
bool candidates_join_replacements(const struct lineage *lineage);
/* It keeps the runs from being the same. The first such one stands. */
void candidate_leave_unjudged(struct differ *differ, struct candidate *candidate);
/* Notes the races of this operation: for `own`, which may be null, and for earlier candidates. */
void candidates_note_rivals(struct differ *differ, int side, const struct flow_step *step,
                            struct candidate *own);
/* `swapped` is as the aligner gives it. A race says more, and takes its place. */
void candidates_note_swap(struct candidate *candidate, struct rival swapped);
/* A sweep found a write: it becomes an input of the candidates since then that could read it. */
void candidates_note_stray(struct differ *differ, int side, struct candidate *stray,
                           const struct tape_scan *scan);
/* The operation computed something else from these origins. */
void candidates_note_spread(struct differ *differ, const struct tape_op *op,
                            const struct origin_set *origins);
/* Of these origins, those that are bytes from the host may be no more than textures' handles. */
void candidates_note_handles(struct differ *differ, const struct origin_set *origins);
void blame_free(struct blame *blame);

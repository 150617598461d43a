/* Marks memory that operations with no order between them can both reach. */
#pragma once

#include "capture/plan/op.h"

/* Against everything in flight on other streams. */
void overlap_mark(struct capture_op *op);
void overlap_mark_pair(struct capture_op *a, struct capture_op *b);
/* Whether an operation that the stream may overtake reaches the allocation; with null, anything. */
bool overlap_is_possible(const struct capture_stream *stream, const struct allocation *allocation);
bool overlap_op_reaches(const struct capture_op *op, const struct allocation *allocation);
/* The states of these offsets may be behind, until a sweep reads them undisturbed. */
void overlap_unsettle(struct allocation *allocation, struct span offsets);
/* Whether any may be, since it was last recounted. */
bool overlap_has_unsettled(void);
void overlap_recount_unsettled(void);

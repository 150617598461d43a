/* Stores the memory that an issued operation reaches, if it was asked to. Both may wait. */
#pragma once

#include "capture/plan/op.h"

/* Before the real call. */
void snapshot_before(struct capture_op *op);
/* After its scan is queued. */
void snapshot_after(struct capture_op *op);
/* The tape takes no more memory. */
bool snapshot_has_stopped(void);

/* Lists the operation's snapshots, with no bytes yet, unless it has them. False if there are none.
 */
bool snapshot_list(struct capture_op *op);
const struct scanner_region *snapshot_region(const struct capture_op *op,
                                             const struct tape_snapshot *snapshot);
/* Puts them and its stack on the tape, in place of any that are there. */
void snapshot_write(struct capture_op *op);

/* Stores the memory that an issued operation reaches, if it was asked to. Both may wait. */
#pragma once

#include "capture/plan/op.h"

/* Before the real call. */
void snapshot_before(struct capture_op *op);
/* After its scan is queued. */
void snapshot_after(struct capture_op *op);
/* The tape takes no more memory. */
bool snapshot_has_stopped(void);

/* What `record --audit` does around each operation. All of it needs the lock, and may wait. */
#pragma once

#include "capture/plan/op.h"

/* Before a planned launch is issued: decides whether it gets a trial, and waits for the device. */
void audit_plan(struct capture_op *op, struct capture_rerun rerun);
/* Once any work is issued, and before the runtime has it. */
void audit_begin(struct capture_op *op, const struct capture_work *work);
/* After the runtime has it, and its scan is queued. */
void audit_end(struct capture_op *op, bool accepted);
/* In place of those three, for a node of a graph that runs as a whole. */
void audit_pass(struct capture_op *op, const struct capture_work *work);
/* Whether this execution of a graph, from 1, must run node by node. */
bool audit_wants_execution(uint64_t execution);

/*
 * --catch nan. The scan of a launch that made a NaN saves its memory to the host, in stream order,
 * and that is stored when the result arrives. Where a scan cannot, the host waits for the result
 * and fetches the memory itself.
 */
#pragma once

#include "capture/plan/op.h"

/* Without the lock. */
void catch_open(const struct device *device, struct scanner *scanner);
/* Ends the plan of a launch. */
void catch_plan(struct capture_op *op);
/* Of any issued operation, before the real call. A twin allows no copies aside. May wait. */
void catch_before(struct capture_op *op, bool may_copy);
/* If it waits: after its scan is queued, with the stream's lock. `ran` is false if it was refused.
 */
void catch_after(struct capture_op *op, bool ran);

static inline bool catch_waits(const struct capture_op *op)
{
    return op->catch_site && !op->before_result;
}

/* Whether a graph with this planned node must run node by node. */
bool catch_needs_host(const struct capture_op *op);

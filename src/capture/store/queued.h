/*
 * Snapshots that the host does not wait for. Waiting for a queued upload would keep the program
 * from changing its source too early, and so hide that race. The device copies what arrived back
 * to pinned memory instead, in stream order, and that is stored when the result arrives.
 */
#pragma once

#include "capture/plan/op.h"

/* Without the lock. Null if there is no pinned memory, or the level stores no uploads. */
struct queued_room *queued_open(struct device *device);
/* Between the upload and its scan, with the stream's lock alone. False if the host must wait. */
bool queued_take_snapshot(struct capture_op *op);
/* `device` is null if it is gone. */
void queued_close(struct queued_room *room, struct device *device);

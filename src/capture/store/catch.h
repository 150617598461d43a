/*
 * --catch nan. The host waits for each launch's scan, and stores the launch's memory if it made a
 * NaN. Inputs are then still as they were, but for those that it updated in place: the device
 * copies these aside first, in stream order. Both need the stream's lock, and may wait.
 */
#pragma once

#include "capture/plan/op.h"

/* Of an issued launch, before the real call. */
void catch_before(struct capture_op *op);
/* After its scan is queued. `ran` is false if the runtime refused it. */
void catch_after(struct capture_op *op, bool ran);
void catch_close(struct capture_device *device, bool device_lives);

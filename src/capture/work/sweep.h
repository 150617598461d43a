/*
 * Reads outside any operation, so that no change is blamed on the wrong one or missed for good.
 * All that take a stream need its lock, and may wait.
 */
#pragma once

#include "capture/plan/op.h"

/* Before new work: follows the user's window, and sweeps if that is overdue. False if paused. */
bool sweep_before_work(struct capture_stream *stream);
/*
 * Before planned operations: reads what the host may have written, what overlap has left unsettled,
 * and for a snapshot, all that they reach.
 */
void sweep_before_ops(struct capture_op *const *ops, size_t count);
/* The sweep's operation, or 0 if none was needed. */
uint64_t sweep_before_free(struct allocation *allocation, struct capture_stream *stream);

bool sweep_is_due_at_rest(struct capture_device *device);
/* On the device's own stream, while nothing else runs. The `last` one is always due. */
void sweep_at_rest(struct capture_device *device, bool last);

/*
 * Level `step`: reading the program's state once in each step. A framework says what the state is,
 * through capture_state. Where none does, it is all live memory, read where the step ends.
 * All need the stream's lock, and may wait.
 */
#pragma once

#include "capture/plan/op.h"

/* Before new work is numbered: reads the state of a step that has ended since the last work. */
void state_before_work(struct capture_stream *stream, bool launches);
void state_before_free(struct allocation *allocation, struct capture_stream *stream);
/* On the device's own stream, as the program is done with it. */
void state_before_leaving(struct capture_device *device);

/* Says on the tape that something is missing from it. */
#pragma once

#include "capture/process/objects.h"

void gap_write(struct capture_stream *stream, enum tape_gap_kind kind, const char *reason);

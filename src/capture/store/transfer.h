/* Brings the chunks that the tape lacks off the device. Neither function takes the lock. */
#pragma once

#include "capture/plan/op.h"

/* The ranges' states must be current, and nothing may write them meanwhile. */
bool transfer_store(struct capture_device *device, const struct scanner_range *ranges, size_t count,
                    struct tape_blob *lists, struct error *error);
void transfer_close(struct capture_device *device, bool device_lives);

/* Copies of the inputs that a launch may update in place, made on the device just before it. */
#pragma once

#include "capture/plan/op.h"

#define ASIDE_ROOM (128 * MIB)
#define ASIDE_ROOMS 4

/* Whether these offsets of a range hold anything but outputs that were just handed out. */
bool aside_is_needed(const struct capture_op *op, const struct scanner_range *range,
                     struct span offsets);
/* The most that aside_copy can add to the operation. */
uint64_t aside_size(const struct capture_op *op);
/* Queues as many as fit, unless other streams have all the rooms. They last until its scan has run.
 */
void aside_copy(struct capture_op *op);
/* Whether the launch changed an input of which there is no copy. */
bool aside_is_missing(const struct capture_op *op, const struct tape_scan *scans);
void aside_close(struct capture_device *device, bool device_lives);

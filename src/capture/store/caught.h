/* The memory of a launch that may be caught, and storing it after the launch has run. */
#pragma once

#include "capture/plan/op.h"

/* Lists its `caught_ranges`, before its ranges are held. Gives the bytes that saving them takes. */
uint64_t caught_plan(struct capture_op *op);
/* Those ranges, and then its copies aside. */
void caught_fill_watch(const struct capture_op *op, struct scan_watch *watch);
/*
 * Makes its snapshots from what its scan saved; or with null, from the device, which may wait.
 * Before it ran, memory was as its copy aside has it, or else the same, with zeros for new outputs.
 */
bool caught_store(struct capture_op *op, const uint8_t *saved, struct error *error);

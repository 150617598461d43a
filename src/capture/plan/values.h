/* An operation's values: which bytes they are, which reads give their digests, and the sums. */
#pragma once

#include "capture/plan/op.h"

/* Does nothing unless all the addresses can be read on the operation's device. */
void values_add(struct capture_op *op, struct span addresses, uint32_t flags);
/* Once its ranges and values are all there: lists what its scan reads. */
void values_plan_reads(struct capture_op *op);
/* Once its scan is done. A second call does nothing. */
void values_collect(struct capture_op *op);
/* The first scanned range that ends after the address, for a launch or an operation with values. */
uint32_t values_range_from(const struct capture_op *op, uint64_t address);

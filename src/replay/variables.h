/*
 * What a variable held when its module was loaded. ROCm keeps variables across a reset of their
 * device, so one may come to the tape again, at the same address, with what the program left in it.
 */
#pragma once

#include "base/map.h"
#include "tape/events.h"

/* Given the operation that allocates a variable. False when memory runs out. */
bool variable_note_arrival(struct map *first_digests, const struct tape_allocation *variable,
                           const struct tape_op *op);
bool variable_is_as_loaded(const struct map *first_digests, const struct tape_allocation *variable,
                           uint64_t digest);

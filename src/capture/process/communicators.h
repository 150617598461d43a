/* Communicators, and the numbers by which all their ranks know one collective. */
#pragma once

#include "capture/collectives.h"

uint32_t communicator_id(const struct capture_communicator *communicator);
/* The collective's sequence number, or 0 if that is not known. */
uint64_t communicator_take_turn(const struct capture_collective *collective);
/* For one that was refused. */
void communicator_give_back_turn(const struct capture_collective *collective);

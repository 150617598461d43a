/* A launch's arguments as one block of bytes. Needs no lock. */
#pragma once

#include "capture/process/objects.h"

/* The bytes of one parameter, as far as the launch has them. */
struct bytes parameters_value(const struct capture_launch *launch, uint32_t index);
/* Replaces the block's contents. */
void parameters_pack(struct buffer *block, const struct capture_launch *launch);

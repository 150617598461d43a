/* A launch's arguments as one block of bytes. Needs no lock. */
#pragma once

#include "capture/process/objects.h"

/* The bytes of one parameter, as far as the launch has them. */
struct bytes parameters_value(const struct capture_launch *launch, uint32_t index);
/* Replaces the block's contents. Bytes that the kernel is known not to read become zeros. */
void parameters_pack(struct buffer *block, const struct capture_launch *launch);

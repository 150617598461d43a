/*
 * ROCm's kernel packs. A program or library that was split keeps only a reference in its wrapper,
 * and its code lies in a ".kpack" file for each architecture.
 */
#pragma once

#include "code/container.h"

bool kernel_pack_is_wrapper(const void *wrapper);
/*
 * Finds the object that ROCm would load on this device. `holder` is the real path of the file that
 * has the wrapper.
 */
bool kernel_pack_load(const void *wrapper, const char *holder, const char *device,
                      struct buffer *object, struct error *error);

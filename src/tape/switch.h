/* The switch of a running process: a file in its folder, which opens a window while it is there. */
#pragma once

#include "base/error.h"

bool tape_switch_is_on(const char *folder);
bool tape_switch_set(const char *folder, bool on, struct error *error);

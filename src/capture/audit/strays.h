/* Writes outside the buffers that a launch was given. */
#pragma once

#include "capture/audit/trial.h"

/* After the program's own launch. False if it changed memory that cannot be put back. */
bool strays_find(struct trial *trial);
/* These bytes of a part were written. */
void strays_add(struct trial *trial, const struct part *part, struct span addresses);

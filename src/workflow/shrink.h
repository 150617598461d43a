/*
 * Writes a reproducer with as much of its input zeroed as can be while it still shows its symptom.
 */
#pragma once

#include "replay/extract.h"

/*
 * Builds and runs many reproducers, so it needs make, a C compiler and the device. `progress`,
 * which may be null, is told of each. Free the extraction after a failure too.
 */
bool shrink_launch(const struct tape *tape, const struct extract_options *options,
                   void (*progress)(unsigned trial, uint64_t size), struct extraction *extraction,
                   struct error *error);

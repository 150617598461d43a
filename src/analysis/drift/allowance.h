/* How much error a sound operation may have. docs/drift.md lists the rules. */
#pragma once

#include "analysis/drift/pairs.h"

/* An f32 sum of many terms is off by a few times this, in whatever order it is taken. */
#define SUMMING_ERROR 4e-6

/* The typical relative error of rounding to its type, where that is narrower than f32; or 0. */
double reading_rounding(const struct reading *reading);
/* Sets `allowed` and `is_sensitive`, from the error of the pair's inputs and types. */
void allowance_set(const struct pairs *pairs, struct output_pair *pair, double inherited);

/*
 * NaNs across ranks. Each process is searched alone, so a collective that brought in another
 * rank's NaNs looks like an origin there.
 */
#pragma once

#include "analysis/nan/nan.h"

/* Ties each such origin to the one that was sent, and gives the two one fate. */
void nan_across_link(struct nan_result *result);

/* `hunt --level step`. */
#pragma once

#include "cli/command.h"
#include "workflow/step_search.h"

/*
 * Runs the search, and the hunt in its step. Unless that tells more, it reports the search, and
 * sets `status`.
 */
bool hunt_from_steps(const struct arguments *arguments, const struct hunt_options *options,
                     struct hunt *hunt, int *status, struct error *error);

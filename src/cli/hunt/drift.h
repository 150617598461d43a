/* hunt --drift. */
#pragma once

#include "cli/command.h"
#include "workflow/runner.h"

/* Runs the hunt and reports it. Gives the exit status. */
int hunt_for_drift(const struct arguments *arguments, struct runner *runner,
                   char *const *const programs[2]);

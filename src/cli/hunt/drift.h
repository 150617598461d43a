/* hunt --drift. */
#pragma once

#include "cli/command.h"
#include "workflow/runner.h"

extern const struct command_option hunt_drift_options[];

/* Appends those that go on to `record`. */
bool hunt_pass_drift_options(const struct arguments *arguments, struct buffer *passed,
                             struct error *error);
/* Runs the hunt and reports it. Gives the exit status. */
int hunt_for_drift(const struct arguments *arguments, struct runner *runner,
                   char *const *const programs[2]);

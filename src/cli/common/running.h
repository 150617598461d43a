/* What the commands share that record a program on the user's behalf. */
#pragma once

#include "cli/command.h"
#include "workflow/runner.h"

/* The options of `record` that go on to it as they are. */
extern struct command_option running_passed_options[];

/* Appends those that were given, for a runner. */
bool running_pass_options(const struct arguments *arguments, struct buffer *passed,
                          struct error *error);
bool running_has_window(const struct arguments *arguments);
void running_show_progress(const struct run *run, unsigned seconds);

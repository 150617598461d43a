/* What `att scan` and `att cut` share. */
#pragma once

#include "cli/command.h"
#include "watch/att/stream.h"

/* --code-object, --symbol, --json and --full-names. */
extern const struct command_option att_options[];

/* Reads the trace that the arguments name, printing its dispatches, or with a selector its cuts. */
bool att_run(const struct arguments *arguments, struct selector *selector, const char *cut_prefix,
             struct error *error);
/* The code objects and symbols that were given. `kernels` stays null if there are none. */
bool att_kernels_from_arguments(const struct arguments *arguments, struct kernel_map **kernels,
                                struct error *error);

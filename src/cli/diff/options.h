/* The options that say what counts as a difference, for `diff` and `hunt`. */
#pragma once

#include "analysis/diff/diff.h"
#include "cli/command.h"

/* --ignore and --within-windows. */
extern const struct command_option diff_choice_options[];

/* Sets the tolerance as well. Free the options after a failure too. */
bool diff_options_from_arguments(const struct arguments *arguments, struct diff_options *options,
                                 struct error *error);
void diff_options_free(struct diff_options *options);

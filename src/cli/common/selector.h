/* The options that choose launches, which several commands share. */
#pragma once

#include "base/selector.h"
#include "cli/command.h"

extern const struct command_option selector_options[];

/* An option given several times adds to its earlier values. */
struct selector *selector_from_arguments(const struct arguments *arguments,
                                         enum selector_default unranged, struct error *error);
/* Puts the options in the environment for selector_from_environment, and checks the result. */
bool selector_export(const struct arguments *arguments, struct error *error);

/* show --calls: the call log of one process, or its summary. */
#pragma once

#include "cli/command.h"
#include "tape/reader.h"

extern const struct command_option show_calls_options[];

/* Also heeds show's own --json and --summary. */
int show_calls(const struct tape *tape, size_t process, const struct arguments *arguments);

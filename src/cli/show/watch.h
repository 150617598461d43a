/* `show` for a process whose level is TAPE_LEVEL_WATCH. */
#pragma once

#include "cli/command.h"
#include "tape/reader.h"

/*
 * Prints the top kernels and their hot spots, or with --json the launches, kernels and samples.
 * It reads --json, --launch, --summary and --all from the arguments, and gives the exit status.
 */
int show_watch(const struct tape *tape, size_t process, const struct arguments *arguments);

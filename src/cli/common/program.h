/* Running a program under one of kerntape's libraries, for record and watch. */
#pragma once

#include <limits.h>

#include "cli/command.h"

/* -o and --force. */
extern const struct command_option program_output_options[];

/* The path of a file in kerntape's library folder. */
bool program_find_library(const char *name, char path[PATH_MAX], struct error *error);
/* Adds `value` to the end of a colon-separated variable, unless it is there already. */
bool program_append_variable(const char *variable, const char *value, struct error *error);

/*
 * Creates the tape that the options name, runs the words as a program in this process's
 * environment, and says on stderr where the tape is. Gives the program's status, or EXIT_BAD_INPUT
 * if it could not start; then the folder is as it was. `if_empty` explains a tape with no process,
 * and `review`, unless null, sees one that has some.
 */
int program_run_command(const struct arguments *arguments, const char *if_empty,
                        void (*review)(const char *tape));

/* The host's stack of an operation, as the tape has it: one frame a line. */
#pragma once

#include "analysis/view.h"

bool frame_is_python(struct bytes line);
/* The innermost Python frame that is not in an installed package; empty if there is none. */
struct bytes frames_users_line(const char *stack);
/* The stack from the caller of a runtime that is linked into the program. */
const char *frames_past_runtime(const char *stack);

/*
 * The stack of an operation of `view`; or if it has none, that of the same operation in `later`,
 * another run of the program, which may be null. Gives a string to free, or null if neither has
 * one.
 */
char *frames_find(const struct view *view, const struct tape_op *op, const struct tape *later);

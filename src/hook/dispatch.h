/* One call of the program's: its probe, the real function and the log. */
#pragma once

#include "hook/binding.h"

/* The wrapper, if this is a call of the program's own; else the real function. */
void *dispatch_enter(const struct hook_binding *binding, uintptr_t caller);
/* What that wrapper calls. */
void dispatch_call(void *arguments, uint64_t *result);

/* The runtime that this thread is inside of, or null. */
struct hook_runtime *dispatch_current_runtime(void);
/* False inside a call. */
bool dispatch_is_program(void);

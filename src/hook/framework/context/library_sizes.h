/* The sizes and types that a library call states. The call itself goes on untouched. */
#pragma once

#include "hook/entry.h"

/* On the way into a function of libraries.api. */
void library_sizes_note(const struct hook_binding *binding, struct entry_call call);
/* "m=8 n=16 k=4 A=bf16" if this thread is inside that call, or null. It lasts until the next. */
const char *library_sizes_of(const char *call);

/* What a kernel's name or its runtime says that its parameters point to. */
#pragma once

#include "code/element.h"
#include "tape/events.h"

/* With the lock. */
enum code_scalar pointee_of(const struct tape_kernel *kernel, const struct tape_pointer *pointer);

/* The Python files that torch.compile writes. Their comments say what each kernel stands for. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

bool inductor_wrote(const char *path);
/* With the lock. "aten::sin + aten::div" for the call on this line, or null. */
const char *inductor_operators_at(const char *path, uint32_t line);

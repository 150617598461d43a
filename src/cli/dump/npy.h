/* NumPy's file format, version 1.0, as numpy.lib.format specifies it. */
#pragma once

#include <stdio.h>

#include "code/element.h"

/* A vector's lanes become one more axis. */
void npy_write_header(FILE *file, struct code_element element, const uint64_t *shape,
                      uint32_t rank);
void npy_write_values(FILE *file, enum code_scalar scalar, struct bytes values);

/* The kernels that CuPy and Numba generate have their arrays' types in their names. */
#pragma once

#include "code/pool.h"
#include "tape/events.h"

/*
 * Gives each parameter that is an array's pointer, or begins with one, the name of the elements'
 * type. False for any other kernel, or if the name does not fit the parameters.
 */
bool generated_array_types(const struct tape_kernel *kernel, struct pool *pool, const char **types);

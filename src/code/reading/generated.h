/* The kernels that CuPy and Numba generate have their arrays' types in their names. */
#pragma once

#include "code/reading/declared.h"

/* Each is false for any other kernel, or if the name does not fit the parameters. */
bool cupy_declare(struct declared *declared);
bool numba_declare(struct declared *declared);

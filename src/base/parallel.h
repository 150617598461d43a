/* Independent pieces of work, on as many threads as this process may use cores. */
#pragma once

#include <stddef.h>

#include "base/error.h"

typedef bool parallel_work(size_t index, void *context, struct error *error);

/* Stops handing out indexes after a failure. The error is that of the lowest index that failed. */
bool parallel_each(size_t count, parallel_work *work, void *context, struct error *error);

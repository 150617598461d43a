/* Copies and sets, as calls and graph nodes both describe them. */
#pragma once

#include "hook/hip/context.h"

struct capture_work hip_linear_copy(const void *to, const void *from, uint64_t size,
                                    hipMemcpyKind kind);
/* One that involves no array. */
struct capture_work hip_describe_copy(const hipMemcpy3DParms *copy);
/* The pattern stays in `set`. */
struct capture_work hip_describe_set(const hipMemsetParams *set);

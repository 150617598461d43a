/* Copies and sets, in the recorder's terms. */
#pragma once

#include "hook/cuda/contexts.h"

/* Gives null, or names what cannot be followed. If that is unknown memory, it sets the work too. */
const char *cuda_describe_copy(const struct cuda_driver *driver, const CUDA_MEMCPY3D *copy,
                               struct capture_work *work);
/* The pattern of this and the next points into what they are given. */
void cuda_describe_set(const CUDA_MEMSET_NODE_PARAMS *set, struct capture_work *work);
/* The work is of type GAP if the operation writes nothing. */
void cuda_describe_memory_operation(const CUstreamBatchMemOpParams *operation,
                                    struct capture_work *work);

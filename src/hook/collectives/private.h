/*
 * NCCL's buffers, counters and kernels depend on timing, and are no part of what the program
 * computes. So what NCCL asks of the GPU's runtime, inside its calls or on its own threads, is kept
 * from the recorder.
 */
#pragma once

#include <stdatomic.h>

#include "hook/binding.h"

/* Makes the real call of an NCCL function. With `captured`, its launches are seen. */
int private_forward(struct hook_call *call, bool captured);
/* A kernel of NCCL's that runs without any call that was seen is a gap. */
void private_note_kernel(const char *symbol);

extern _Atomic uint32_t private_library_count;
bool private_hides_now(const struct hook_binding *binding, uintptr_t caller);

/* Whether the call is NCCL's own. `caller` is any address in the library that makes it. */
static inline bool private_hides(const struct hook_binding *binding, uintptr_t caller)
{
    return atomic_load_explicit(&private_library_count, memory_order_acquire) &&
           private_hides_now(binding, caller);
}

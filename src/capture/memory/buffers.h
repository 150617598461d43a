/* The pieces of allocations that a framework's allocator has handed out. */
#pragma once

#include "capture/memory/memory.h"

/* Null where there is none. It is valid until the lock is let go. */
struct live_buffer *buffers_find(uint64_t address);
/* The same for a pointer into this allocation, which may also mark a buffer's end. */
struct live_buffer *buffers_find_pointer(const struct allocation *allocation, uint64_t address);
/* No allocator starts a buffer at such an address. */
static inline bool buffers_can_only_end_at(uint64_t address)
{
    return address % 256 != 0;
}

/* The index among the allocation's buffers of the first that ends after the address. */
size_t buffers_index_from(const struct allocation *allocation, uint64_t address);

/* No operation has had it, as far as can be known. */
bool buffers_is_fresh(const struct live_buffer *buffer);
/* Work that is not on the tape may have had any buffer that exists now. */
void buffers_note_unseen_work(void);
/* A kernel has this pointer at this position. Finds out whether the buffer is a scratch block. */
void buffers_note_pointer(struct live_buffer *buffer, uint64_t address, uint32_t kernel,
                          uint32_t position);

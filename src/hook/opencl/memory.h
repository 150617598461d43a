/* Buffers, and the memory objects that are not followed: images, pipes and shared textures. */
#pragma once

#include "hook/opencl/context.h"

struct opencl_memory {
    struct opencl_object object;
    bool followed;
    bool owns_allocation; /* unlike a sub-buffer, or a buffer laid over shared virtual memory */
    bool in_host_memory;  /* the program's own, which it may write or free at any time */
    uint64_t address;     /* as the recorder knows it */
    uint64_t size;
};

/* Whether it is a sub-buffer, or a buffer laid over shared virtual memory. Accepts null. */
static inline bool opencl_memory_is_part(const struct opencl_memory *memory)
{
    return memory && memory->followed && !memory->owns_allocation;
}

struct opencl_memory *opencl_memory_find(cl_mem handle);
/*
 * Before a transfer to the host: programs use a mapping for reading as pinned memory to read into.
 */
void opencl_mappings_note_write(const void *pointer);
/* Before memory is freed. It may still be mapped. */
void opencl_mappings_forget(uint64_t allocation_address);

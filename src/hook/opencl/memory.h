/* Buffers, images, and the memory objects that are not followed: pipes and other APIs'. */
#pragma once

#include "hook/opencl/context.h"

struct opencl_image {
    struct tape_image tape;
    const char *type; /* of its channels */
    uint32_t channels;
    _Atomic uint32_t ids[2]; /* from capture_image: as one that is read, and that is written */
};

struct opencl_memory {
    struct opencl_object object;
    bool followed;
    bool owns_allocation; /* unlike a sub-buffer, or whatever is laid over other memory */
    bool in_host_memory;  /* the program's own, which it may write or free at any time */
    uint64_t address;     /* as the recorder knows it */
    uint64_t size;
    bool is_part;              /* of an allocation that may hold more */
    struct opencl_image image; /* with no type for a buffer */
};

/* Accepts null. */
static inline bool opencl_memory_is_part(const struct opencl_memory *memory)
{
    return memory && memory->followed && memory->is_part;
}

extern const struct opencl_class opencl_memory_class;

struct opencl_memory *opencl_memory_find(cl_mem handle);
/* Follows an object of a known size that has memory of its own. */
void opencl_memory_allocate_for(struct opencl_memory *memory, cl_mem_flags flags, bool imported);
/*
 * Before a transfer to the host: programs use a mapping for reading as pinned memory to read into.
 */
void opencl_mappings_note_write(const void *pointer);
/* Before memory is freed. It may still be mapped. */
void opencl_mappings_forget(uint64_t allocation_address);

/* The map of the program's memory: allocations by address. */
#pragma once

#include "capture/recorder.h"

static inline struct span allocation_addresses(const struct allocation *allocation)
{
    return (struct span){allocation->tape.address,
                         allocation->tape.address + allocation->tape.size};
}

static inline bool allocation_is_host_visible(const struct allocation *allocation)
{
    return allocation->tape.kind == TAPE_MEMORY_MANAGED ||
           allocation->tape.kind == TAPE_MEMORY_PINNED;
}

static inline bool allocation_can_be_read(const struct allocation *allocation)
{
    return allocation->followed && !allocation->arriving && !allocation->freeing &&
           !allocation->freed;
}

/* The index of the first allocation that ends after the address. */
size_t memory_index_from(uint64_t address);
struct allocation *memory_find(uint64_t address);
/* The same, but an address just past the end of an allocation counts too. */
struct allocation *memory_find_pointer(uint64_t address);
/* No pointer lies outside these addresses. Needs no lock. */
struct span memory_bounds(void);
/* The allocation's addresses; for a mapping, those of all mappings in its reserved range. */
struct span memory_extent(const struct allocation *allocation);

/* Something wrote it, up to this offset. */
void memory_note_write(struct allocation *allocation, uint64_t end);

/* Gives it an id, an address if it has none, and its place on the tape. False if memory ran out. */
bool memory_add(struct allocation *allocation);
/* Writes its FREE. It lives on while operations in flight hold it. */
void memory_remove(struct allocation *allocation);
void memory_drop_hold(struct allocation *allocation);
void memory_forget_device(struct capture_device *device);
/* Tells a new device's scanner the addresses that exist. */
void memory_introduce_to(struct capture_device *device);

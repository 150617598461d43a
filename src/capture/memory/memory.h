/* The map of the program's memory: allocations by address. */
#pragma once

#include "capture/process/objects.h"

/* Addresses that are stored in a span of memory, one for each buffer, and handles of textures. */
struct link {
    struct span span;
    uint64_t op;
    ARRAY(uint64_t) targets;
    bool has_handles;
};

struct allocation {
    struct scanner_region region; /* first, so that a scanner_range leads back here */
    struct tape_allocation tape;
    struct capture_device *device;
    struct capture_module *module;
    uint64_t reservation;
    uint32_t image;                  /* of storage that has a mirror */
    uint64_t boundaries;             /* of steps, before it was made */
    struct capture_stream *freed_on; /* by a free in stream order */
    bool followed;                   /* it has states */
    bool lent;
    bool shared;        /* with another process */
    bool holds_tensors; /* an allocator tells of every block in it */
    bool used_by_graph; /* whose buffers are in use while the allocator counts them as free */
    bool written_variable;
    bool holds_nans;               /* as far as its latest writer showed, where that is watched */
    bool partly_read;              /* after a launch, since it was last read whole */
    bool arriving, freeing, freed; /* no new scan may read it */

    uint32_t holds;                     /* ranges of operations in flight */
    struct capture_stream *sole_holder; /* null if several streams have had some */
    struct span unsettled;              /* offsets whose states may be behind */
    uint64_t read_op, read_launch;      /* when it was last read whole */
    uint64_t highest_write;             /* the highest offset seen written */

    ARRAY(struct live_buffer) buffers; /* sorted */
    ARRAY(struct link) links;
};

/* A piece that a framework's allocator handed out. */
struct live_buffer {
    struct span addresses;
    uint64_t number;     /* in the order of handing out */
    uint64_t boundaries; /* as for an allocation */
    uint64_t first_use;  /* of a packed one: the kernel and position, as a key */
    enum capture_buffer_kind kind;
    bool used, launched, captured; /* it has been given to an operation, a launch, a capture */
    bool is_scratch;               /* it is packed, and holds many arrays */
};

static inline struct allocation *range_allocation(const struct scanner_range *range)
{
    return (struct allocation *)range->region;
}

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

/* Allocations are sorted by address. */
size_t memory_count(void);
struct allocation *memory_at(size_t index);
/* The index of the first allocation that ends after the address. */
size_t memory_index_from(uint64_t address);
struct allocation *memory_find(uint64_t address);
/* The same, but an address just past the end of an allocation counts too. */
struct allocation *memory_find_pointer(uint64_t address);
/* No pointer lies outside these addresses. Needs no lock. */
struct span memory_bounds(void);
/* The allocation's addresses; for a mapping, those of all mappings in its reserved range. */
struct span memory_extent(const struct allocation *allocation);

/* Whether capture_note_unseen_memory has been called. */
bool memory_has_unseen(void);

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

/* The memory that a trial looks at: what a launch was given, what lies around it, and the rest. */
#pragma once

#include "capture/plan/op.h"

enum part_role {
    /* These are saved, and can be put back. */
    PART_OWN,
    PART_FREED,     /* a pointer leads here, though the allocator has taken it back */
    PART_VACANT,    /* beside a buffer; no launch that lacks a pointer to it has any use for it */
    PART_NEIGHBOUR, /* beside a buffer, and perhaps in use */
    /* These are only watched. */
    PART_SLACK,    /* after an allocation's end */
    PART_SHARED,   /* the host or another process can see it */
    PART_VARIABLE, /* of the kernel's module, and never written so far */
    PART_FAR,
};

/* It lies in one allocation, which it holds. */
struct part {
    struct span addresses;
    struct allocation *allocation;
    enum part_role role;
    uint32_t pointer;   /* the launch's that it belongs to or lies beside, from 1; or 0 */
    struct span buffer; /* that pointer's */
    enum tape_victim victim;
    bool is_workspace; /* an operator's own, and none of its tensors */
    bool is_unused;    /* nothing has written any of it */
    bool is_written;   /* the program's own launch changed it */
    bool is_disturbed; /* a run has changed it */
    bool is_patched;   /* in the latest run */
    uint64_t saved_at;
};

struct parts {
    ARRAY(struct part) list; /* sorted, and apart */
    bool failed;
};

static inline bool part_is_saved(const struct part *part)
{
    return part->role <= PART_NEIGHBOUR;
}

static inline bool part_is_given(const struct part *part)
{
    return part->role <= PART_FREED;
}

/* The addresses that a launch may use through one of its pointers. */
static inline struct span parts_buffer_of(const struct capture_op *op, size_t pointer)
{
    return (struct span){op->addresses.items[pointer] - op->pointers.items[pointer].before,
                         op->addresses.items[pointer] + op->pointers.items[pointer].after};
}

/* With `far`, all other memory of the device is watched too. False when memory runs out. */
bool parts_list(struct parts *parts, const struct capture_op *op, bool far);
void parts_free(struct parts *parts);
/* The part around the address, or null. */
struct part *parts_find(const struct parts *parts, uint64_t address);

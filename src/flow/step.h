/*
 * One operation in terms of values: the buffers that it can read, and the versions that it makes.
 */
#pragma once

#include "flow/areas.h"

/* Two digests of the same bytes; the portable one does not depend on the addresses among them. */
struct digests {
    uint64_t plain, portable;
};

static inline bool digests_agree(struct digests a, struct digests b)
{
    return a.plain == b.plain || a.portable == b.portable;
}

static inline struct digests digests_plus(struct digests a, struct digests b)
{
    return (struct digests){a.plain + b.plain, a.portable + b.portable};
}

static inline struct digests digests_less(struct digests a, struct digests b)
{
    return (struct digests){a.plain - b.plain, a.portable - b.portable};
}

/* What a buffer holds. Equal digests always mean equal bytes, wherever they lie. */
struct contents {
    struct digests digests;
    bool exact; /* other digests mean other bytes, and not only another history */
};

/* Enough to know an operation by, after it has passed. Zero is none. */
struct stamp {
    uint64_t op;
    uint32_t stream;
    enum tape_op_type type;
};

static inline struct stamp stamp_of(const struct tape_op *op)
{
    return (struct stamp){op->id, op->stream, op->type};
}

enum access_role {
    ACCESS_ARGUMENT,    /* a pointer that is a whole argument */
    ACCESS_MEMBER,      /* one inside a struct, which may also be stale padding */
    ACCESS_INDIRECT,    /* one in a table that the pointer at `position` leads to */
    ACCESS_DESTINATION, /* of a copy or set */
    ACCESS_SOURCE,
    ACCESS_VARIABLE,  /* of the kernel's module */
    ACCESS_NEIGHBOUR, /* a buffer that it was not given, and wrote into */
};

struct access {
    enum access_role role;
    uint32_t position; /* in the parameter block */
    uint32_t allocation;
    uint64_t offset;  /* of the pointer, in its allocation */
    struct area area; /* its buffer; without bounds, all that the pointer can reach */
    uint64_t start;   /* the pointer, counted as the area is */

    bool tight;    /* the area holds no other buffer */
    bool bounded;  /* it lies in a tensor or a sub-buffer, and is compared by value */
    bool fresh;    /* its buffer was just handed out, and holds what earlier ones left there */
    bool measured; /* `after` is known */
    bool writes;   /* for all that can be told; a buffer rewritten with its own bytes is not */
    bool in_parts; /* its latest writer wrote only part of it */
    bool shared;   /* the recorder saw an unordered operation reach the same chunks */
    struct contents before; /* where it is bounded or measured */
    struct digests after;
    struct span changed; /* the part of the area that lies in changed chunks */
    /* The first launch that can have made a change that only shows now; 0 if there is none. */
    uint64_t unread_since;
    struct version *version; /* the flow's own: the one that is exactly this buffer, or null */
};

/* A scan that found a change. */
struct change {
    const struct tape_scan *scan;
    bool in_buffers;       /* it lies in bounded buffers, whose accesses tell of it better */
    uint64_t unread_since; /* as for an access */
};

/* An earlier operation that nothing orders with this one, where one of the two writes. */
struct rival {
    struct stamp stamp;
    bool writes;     /* what this one can reach */
    bool is_written; /* this one writes what that could reach */
    bool aimed;      /* both were given those very bytes, not merely the same allocation */
    /* These go by the chunks that changed, where `aimed` goes by whole buffers. */
    bool touches;     /* the one's changes lie in what the other can reach */
    bool is_direct;   /* the other's very pointer leads into them */
    uint32_t access;  /* this one's, from 1 */
    struct area area; /* that both can reach */
};

struct flow_step {
    const struct tape_op *op;
    const struct access *accesses; /* a launch's begin with its pointers, in their order */
    const struct change *changes;
    const struct rival *rivals;
    uint32_t access_count, change_count, rival_count;
};

/* Copies it, and its operation, into memory of that size. */
size_t flow_step_size(const struct flow_step *step);
struct flow_step *flow_step_copy_to(const struct flow_step *step, void *room);

/* Whether the scans take in all these offsets; with `alone`, only those that nothing overlapped. */
bool op_has_read(const struct tape_op *op, uint32_t allocation, struct span offsets, bool alone);

/* Whether these bytes are its buffer's, or without bounds, take in the one at its pointer. */
static inline bool access_is_aimed_at(const struct access *access, struct span span)
{
    return access->tight ? span_overlaps(access->area.span, span)
                         : span.begin <= access->start && access->start < span.end;
}

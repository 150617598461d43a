/* The operations whose results fed a launch, and those that fed them. */
#pragma once

#include "base/array.h"
#include "tape/reader.h"

struct producer {
    uint64_t op;
    uint32_t depth;    /* 1: the launch itself can read what it wrote */
    uint64_t consumer; /* the operation that it fed */
    uint32_t position; /* of that one's pointer; PRODUCER_NO_POINTER for a copy or a variable */
    bool overlapped;   /* an unordered operation may have been the writer instead */
};

#define PRODUCER_NO_POINTER UINT32_MAX

/* Zero is empty. */
struct producers {
    ARRAY(struct producer) list; /* by depth, and the latest first; each operation once */
};

struct producers_query {
    uint64_t op;
    struct span positions; /* only through pointers at these; empty for all that it can read */
    uint32_t depth;
};

bool producers_find(const struct tape *tape, size_t process, struct producers_query query,
                    struct producers *producers, struct error *error);

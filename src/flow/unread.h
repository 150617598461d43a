/*
 * Memory without bounds that launches could reach and the recorder did not read after them. A
 * change that shows there later may be the work of any of those launches. Zero is empty.
 */
#pragma once

#include "flow/areas.h"

struct skips {
    uint64_t first, latest; /* launches, since the allocation was last read whole */
};

struct unread {
    ARRAY(struct skips) allocations;
    struct area_map read_at; /* the latest launch when it was read; kept only after a skip */
};

/* Both are false when memory runs out. `launch` is the latest one so far. */
bool unread_note_skip(struct unread *unread, uint32_t allocation, uint64_t launch);
bool unread_note_scan(struct unread *unread, const struct tape_scan *scan, uint64_t size,
                      uint64_t launch);
/* The first launch that may have written these offsets unseen, or 0. */
uint64_t unread_since(const struct unread *unread, uint32_t allocation, struct span offsets);
void unread_free(struct unread *unread);

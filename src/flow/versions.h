/* What each stretch of memory holds, and who wrote it. Zero is not ready: use versions_init. */
#pragma once

#include "flow/step.h"

/* A buffer's contents after a write. Later writes may leave only parts of it. */
struct version {
    size_t references;
    struct span span; /* as it was written */
    struct contents contents;
    bool uniform; /* every byte is alike, so that any part of it is too */
    struct stamp writer;
    bool overlapped;        /* an unordered operation may have been the writer instead */
    uint64_t read_launch;   /* the latest launch when it was last seen as it is */
    uint64_t skipped_since; /* the first launch since then that had it, with no read afterwards */
};

void versions_init(struct area_map *versions);
/* False when memory runs out. */
bool versions_add(struct area_map *versions, struct area area, struct version version);
/* From the parts of whatever versions lie there. */
struct contents versions_contents(const struct area_map *versions, struct area area);
/* The version that was written to just this area and is still whole, or null. */
struct version *versions_exactly(const struct area_map *versions, struct area area);
/* The newest of those in the area, or null. */
struct version *versions_latest(const struct area_map *versions, struct area area);

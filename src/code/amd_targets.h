/* The targets whose code an AMD device runs. It names itself as in "gfx942:sramecc+:xnack-". */
#pragma once

#include <stddef.h>

/* Of its processor and its family, with each choice of two features. */
#define AMD_MOST_TARGETS 8

struct amd_targets {
    char names[AMD_MOST_TARGETS][64];
    size_t count;
};

/* Such as "gfx11-generic". Null for a processor that is in no family. */
const char *amd_generic_target(const char *device);
/* The closest first. */
struct amd_targets amd_targets_of(const char *device);

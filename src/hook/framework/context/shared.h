/* What the sources of context share: one lock for their tables, and texts that last. */
#pragma once

#include "base/cursor.h"
#include "base/map.h"
#include "hook/journal.h"

/* Nothing of the program's, and nothing of the recorder's, is called under it. */
void context_lock(void);
void context_unlock(void);

/* It changes in a forked child, whose tape has other ids. */
uint64_t context_forks(void);

/* With the lock. A copy that is never freed, and the same for equal texts; "" without memory. */
const char *context_keep(struct bytes text);

/* The block that a map has for this key. It is zero if it is new, and null without memory. */
void *context_entry(struct map *map, uint64_t key, size_t size);

/* Where in the user's program something happens. The texts last, and null is unknown. */
struct site {
    const char *module, *file;
    uint32_t line;
};

/* Whether a file is part of an installed package or of Python itself. */
bool context_is_installed(struct bytes path);

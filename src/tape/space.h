/*
 * The cap on a tape's size. Its processes count what they use in one file, under a lock on it:
 * NFS keeps a locked file the same on every host, and a mapped one not.
 */
#pragma once

#include <limits.h>
#include <stdatomic.h>
#include <stdint.h>

#include "base/error.h"

struct tape_space {
    uint64_t limit;             /* 0: none */
    _Atomic uint64_t last_seen; /* stands in for the count where its file cannot be opened */
    char path[PATH_MAX];
};

bool tape_space_open(struct tape_space *space, const char *folder, uint64_t limit,
                     struct error *error);
/* Removes the shared count when recording is over. */
void tape_space_remove(const char *folder);

enum tape_space_use {
    SPACE_FOR_LOG,
    SPACE_FOR_BLOBS, /* these leave an eighth of the cap, so that the log outlasts them */
};

/*
 * Whether a file of `file_size` may grow by `more`. If not, errno is EDQUOT for the cap, or EFBIG
 * where the write would have raised SIGXFSZ in the program. The space may be null.
 */
bool tape_space_take(struct tape_space *space, enum tape_space_use use, uint64_t file_size,
                     uint64_t more);
/* Says why a write failed, from errno. */
const char *tape_space_explain(int cause);

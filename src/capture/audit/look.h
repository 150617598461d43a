/* Takes the digests of a trial's pieces, by a scan on its stream. Without the recorder's lock. */
#pragma once

#include "capture/audit/trial.h"

enum sight {
    SIGHT_ALL,
    SIGHT_SAVED,
    SIGHT_PATCHED,
};

struct look {
    enum sight sight;
    struct scanner_job job;
};

bool look_begin(struct trial *trial, struct look *look);
/* Waits up to `limit` nanoseconds, and sets the reading of each piece in sight. */
bool look_end(struct trial *trial, const struct look *look, struct reading *readings,
              uint64_t limit);
bool look_at(struct trial *trial, enum sight sight, struct reading *readings, uint64_t limit);

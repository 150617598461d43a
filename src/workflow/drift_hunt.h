/*
 * Records two programs with sketches, then again with the values of the launches at which their
 * error jumps, and writes each of those launches as a reproducer.
 */
#pragma once

#include "analysis/drift/drift.h"
#include "replay/extract.h"
#include "workflow/runner.h"

struct drift_reproducer {
    char folder[PATH_MAX]; /* "" if there is none */
    struct error why_not;
    struct extract_options options;
    struct extraction extraction;
};

struct drift_hunt {
    struct tape *tapes[2];
    struct drift *drift; /* of those tapes */
    bool vanished;       /* later runs had no jump */
    struct drift_reproducer reproducers[2];
};

/*
 * Where one program's batch is a multiple of the other's, its first rows are compared. Free the
 * hunt after a failure too.
 */
bool drift_hunt_run(struct runner *runner, char *const *const programs[2], struct drift_hunt *hunt,
                    struct error *error);
void drift_hunt_free(struct drift_hunt *hunt);

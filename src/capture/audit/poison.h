/*
 * Runs a launch with the bytes that it has no right to read set two ways: those that nothing has
 * written, and those beside its buffers. That shows which of them its result depends on, and which
 * it writes.
 */
#pragma once

#include "capture/audit/trial.h"

/* Poisoned bytes of one part. */
struct suspect {
    const struct part *part;
    struct span addresses;
};

enum {
    WITH_CALM,
    WITH_LOUD,
    WITH_MARKS,
    PATTERNS
};

/* Zero is empty. */
struct poison {
    ARRAY(struct suspect) suspects; /* sorted */
    struct spans still_unset;       /* after the launch */
    struct setting settings[PATTERNS];
    struct outcome outcomes[PATTERNS];
};

/* With the lock. */
void poison_plan(struct poison *poison, const struct trial *trial);
/* Makes its runs early. If all give the program's own result they are repeats too, and it counts
 * them. */
uint32_t poison_try_as_repeats(struct poison *poison, struct trial *trial);
/* After the trial's repeats. */
void poison_try(struct poison *poison, struct trial *trial);
void poison_free(struct poison *poison);

/* Where two lanes stop agreeing: which of their next operations pair, and which are extra. */
#pragma once

#include "analysis/diff/align/window.h"

struct matcher {
    struct window *windows; /* of both runs */
    struct survey *survey;
    bool diverged;  /* different results are expected, and no reason to look further */
    uint64_t spent; /* comparisons; wide searches stop when these outrun the operations read */
};

/* Decides the fate of at least the first entry of one of the lanes. Neither may be empty. */
bool matcher_plan(struct matcher *matcher, struct lane *const lanes[2], struct error *error);

/* Findings that the user accepts: a file with lines of the form CHECK:PATTERN. */
#pragma once

#include "analysis/view.h"
#include "base/array.h"

/* Beside the bits of tape_check_kind. */
#define SUPPRESS_UNCHECKED (1u << TAPE_CHECK_KINDS)

struct suppression {
    uint32_t checks;
    char *pattern;
};

/* Zero is empty. */
struct suppressions {
    ARRAY(struct suppression) list;
};

/* Adds those of the file. An error names the line. */
bool suppressions_read(const char *path, struct suppressions *suppressions, struct error *error);
/* Whether a line for one of these checks matches the operation's kernel or its context. */
bool suppressions_match(const struct suppressions *suppressions, uint32_t checks, struct view *view,
                        const struct tape_op *op);
void suppressions_free(struct suppressions *suppressions);

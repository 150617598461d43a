/* Sets of numbers that count from 1, as people type them. Zero is empty. */
#pragma once

#include <stdint.h>

#include "base/array.h"
#include "base/error.h"

#define RANGES_NO_END UINT64_MAX

struct range {
    uint64_t first, last;
};

struct ranges {
    ARRAY(struct range) sorted; /* no two touch */
};

/*
 * Takes "7", "1,5-8", "1 5-8", "[1, [5-8]]", "5..8", "3-" and "-3", and adds them to the set.
 * Refuses text with no number in it.
 */
bool ranges_parse(const char *text, struct ranges *ranges, struct error *error);
/* Whether a comma in the text could be taken for a thousands separator, as in "1,500". */
bool ranges_are_ambiguous(const char *text);
void ranges_free(struct ranges *ranges);

bool ranges_contain(const struct ranges *ranges, uint64_t number);

static inline bool ranges_are_empty(const struct ranges *ranges)
{
    return ranges->sorted.count == 0;
}

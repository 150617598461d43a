/* A set of numbers, as spans. Zero is empty. */
#pragma once

#include "base/array.h"
#include "base/numbers.h"

struct spans {
    ARRAY(struct span) sorted; /* no two touch */
};

/* False when memory runs out. The set then lacks the span. */
bool spans_add(struct spans *spans, struct span span);
/* When memory runs out, the set loses more than the span. */
void spans_remove(struct spans *spans, struct span span);
/* The first part of `within` that is in the set; empty if there is none. */
struct span spans_first(const struct spans *spans, struct span within);
void spans_free(struct spans *spans);

/* `part` is declared as each part of `within` that is in the set. */
#define spans_each(part, spans, within)                                                            \
    for (struct span part = spans_first(spans, within); !span_is_empty(part);                      \
         (part) = spans_first(spans, (struct span){(part).end, (within).end}))

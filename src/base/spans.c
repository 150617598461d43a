#include "base/spans.h"

/* The index of the first span that ends after the number. */
static size_t index_from(const struct spans *spans, uint64_t number)
{
    size_t low = 0, high = spans->sorted.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (spans->sorted.items[middle].end <= number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool spans_add(struct spans *spans, struct span span)
{
    if (span_is_empty(span))
        return true;
    size_t first = index_from(spans, span.begin ? span.begin - 1 : 0);
    while (first < spans->sorted.count && spans->sorted.items[first].begin <= span.end) {
        span = span_hull(span, spans->sorted.items[first]);
        array_remove(&spans->sorted, first);
    }
    return array_insert(&spans->sorted, first, span);
}

void spans_remove(struct spans *spans, struct span span)
{
    size_t i = index_from(spans, span.begin);
    while (i < spans->sorted.count && span_overlaps(spans->sorted.items[i], span)) {
        struct span below = {spans->sorted.items[i].begin, span.begin};
        struct span above = {span.end, spans->sorted.items[i].end};
        if (span_is_empty(below) && span_is_empty(above)) {
            array_remove(&spans->sorted, i);
            continue;
        }
        spans->sorted.items[i++] = span_is_empty(below) ? above : below;
        if (!span_is_empty(below) && !span_is_empty(above))
            array_insert(&spans->sorted, i, above);
    }
}

struct span spans_first(const struct spans *spans, struct span within)
{
    size_t first = index_from(spans, within.begin);
    return first < spans->sorted.count ? span_intersect(spans->sorted.items[first], within)
                                       : (struct span){0, 0};
}

void spans_free(struct spans *spans)
{
    array_free(&spans->sorted);
}

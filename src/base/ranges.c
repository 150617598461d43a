#include "base/ranges.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/numbers.h"

/* With a no-break space, an en dash and a minus sign, which come with text pasted from a page. */
static const char *const spaces[] = {" ", "\t", "\u00a0", NULL};
static const char *const dashes[] = {"-", "...", "..", "\u2013", "\u2212", NULL};
static const char *const separators[] = {" ", "\t", "\u00a0", "\r", "\n", ",",
                                         ";", "[",  "]",      "\"", "'",  NULL};

static bool skip_one(const char **text, const char *const *choices)
{
    for (; *choices; choices++) {
        if (strncmp(*text, *choices, strlen(*choices)) == 0) {
            *text += strlen(*choices);
            return true;
        }
    }
    return false;
}

static const char *skip_all(const char *text, const char *const *choices)
{
    while (skip_one(&text, choices))
        continue;
    return text;
}

static bool at_digit(const char *text)
{
    return isdigit((unsigned char)*text);
}

static bool parse_number(const char **text, uint64_t *number, struct error *error)
{
    /* Also catches "1,000", which would otherwise read as a list. */
    if (**text == '0')
        return error_set(error, at_digit(*text + 1)
                                    ? "write numbers without thousands separators or leading zeros"
                                    : "numbers count from 1");
    for (*number = 0; at_digit(*text); *text += 1 + ((*text)[1] == '_' && at_digit(*text + 2)))
        if (__builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, **text - '0', number))
            return error_set(error, "a number is too large");
    return true;
}

static bool parse_range(const char **text, struct range *range, struct error *error)
{
    *range = (struct range){1, RANGES_NO_END};
    bool has_first = at_digit(*text), has_last = false;
    if (has_first && !parse_number(text, &range->first, error))
        return false;
    const char *rest = skip_all(*text, spaces);
    if (skip_one(&rest, dashes)) {
        *text = skip_all(rest, spaces);
        has_last = at_digit(*text);
        if (has_last && !parse_number(text, &range->last, error))
            return false;
    } else {
        range->last = range->first;
    }
    rest = *text;
    if (!(has_first || has_last) || (*rest && !skip_one(&rest, separators)))
        return error_set(error, "expected numbers and ranges such as 1,5-8");
    return range->first <= range->last ||
           error_set(error, "%" PRIu64 "-%" PRIu64 " runs backwards", range->first, range->last);
}

static int compare_ranges(const void *a, const void *b)
{
    const struct range *x = a, *y = b;
    return (x->first > y->first) - (x->first < y->first);
}

static void merge(struct ranges *ranges)
{
    array_sort(&ranges->sorted, compare_ranges);
    size_t kept = 0;
    struct range *items = ranges->sorted.items;
    array_each (range, &ranges->sorted) {
        if (kept && range->first - 1 <= items[kept - 1].last)
            items[kept - 1].last = MAX(items[kept - 1].last, range->last);
        else
            items[kept++] = *range;
    }
    ranges->sorted.count = kept;
}

bool ranges_parse(const char *text, struct ranges *ranges, struct error *error)
{
    const char *rest = skip_all(text, separators);
    bool parsed;
    do {
        struct range range;
        parsed = parse_range(&rest, &range, error) &&
                 (array_push(&ranges->sorted, range) || error_no_memory(error));
        rest = skip_all(rest, separators);
    } while (parsed && *rest);
    merge(ranges);
    return parsed || error_prefix(error, "'%.200s'", text);
}

bool ranges_are_ambiguous(const char *text)
{
    for (const char *comma = text; (comma = strchr(comma, ',')); comma++) {
        const char *start = comma;
        while (start > text && at_digit(start - 1))
            start--;
        if (comma - start >= 1 && comma - start <= 3 && strspn(comma + 1, "0123456789") == 3 &&
            comma[1] != '0')
            return true;
    }
    return false;
}

void ranges_free(struct ranges *ranges)
{
    array_free(&ranges->sorted);
}

bool ranges_contain(const struct ranges *ranges, uint64_t number)
{
    size_t low = 0, high = ranges->sorted.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (number < ranges->sorted.items[middle].first)
            high = middle;
        else if (number > ranges->sorted.items[middle].last)
            low = middle + 1;
        else
            return true;
    }
    return false;
}

#include "replay/addresses.h"

static int compare_spans(const void *a, const void *b)
{
    const struct span *left = a, *right = b;
    return (left->begin > right->begin) - (left->begin < right->begin);
}

void address_set_settle(struct address_set *set)
{
    array_sort(&set->spans, compare_spans);
    size_t kept = 0;
    array_each (span, &set->spans) {
        if (kept && span->begin <= set->spans.items[kept - 1].end)
            set->spans.items[kept - 1] = span_hull(set->spans.items[kept - 1], *span);
        else
            set->spans.items[kept++] = *span;
    }
    set->spans.count = set->settled = kept;
}

bool address_set_add(struct address_set *set, const struct tape_allocation *allocation,
                     struct span part, struct error *error)
{
    if (allocation->by_handle || tape_is_variable(allocation) || span_is_empty(part))
        return true;
    if (allocation->address > INT64_MAX || allocation->size > INT64_MAX - allocation->address)
        return error_set(error, "allocation %u lies outside any address space", allocation->id);
    struct span span = {allocation->address + part.begin, allocation->address + part.end};
    if (!array_push(&set->spans, span))
        return error_no_memory(error);
    if (set->spans.count > 2 * set->settled + 1024)
        address_set_settle(set);
    return true;
}

static int compare_with_span(const void *key, const void *item)
{
    uint64_t address = *(const uint64_t *)key;
    const struct span *span = item;
    return address < span->begin ? -1 : address >= span->end;
}

size_t address_set_find(const struct address_set *set, uint64_t address)
{
    const struct span *found = set->spans.count
                                   ? bsearch(&address, set->spans.items, set->spans.count,
                                             sizeof *found, compare_with_span)
                                   : NULL;
    return found ? (size_t)(found - set->spans.items) : set->spans.count;
}

enum pointer_use pointer_use_of(const struct code_signature *signature,
                                const struct tape_pointer *pointer)
{
    const struct code_argument *argument = code_signature_at(signature, pointer->position);
    if (argument && argument->kind == TAPE_PARAMETER_POINTER)
        return POINTER_CERTAIN;
    return argument && argument->kind == TAPE_PARAMETER_SCALAR ? POINTER_INTEGER : POINTER_PROBABLE;
}

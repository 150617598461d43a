#include "capture/memory/unset.h"

#include "capture/process/recorder.h"

#define MOST_CARRIED 32 /* spans, by one copy */

static struct spans unset;
FORGET_AT_FORK(unset)

void unset_add(struct span addresses)
{
    if (recorder->options.checks)
        spans_add(&unset, addresses);
}

void unset_remove(struct span addresses)
{
    spans_remove(&unset, addresses);
}

bool unset_copy(struct span to, uint64_t from)
{
    struct span carried[MOST_CARRIED];
    size_t count = 0;
    spans_each (part, &unset, ((struct span){from, from + span_size(to)})) {
        if (count == MOST_CARRIED)
            break;
        carried[count++] = (struct span){part.begin - from + to.begin, part.end - from + to.begin};
    }
    unset_remove(to);
    for (size_t i = 0; i < count; i++)
        unset_add(carried[i]);
    return count;
}

void unset_clear(void)
{
    unset.sorted.count = 0;
}

const struct spans *unset_addresses(void)
{
    return &unset;
}

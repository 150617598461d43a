#include "capture/memory/unset.h"

#include "capture/process/recorder.h"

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

void unset_clear(void)
{
    unset.sorted.count = 0;
}

const struct spans *unset_addresses(void)
{
    return &unset;
}

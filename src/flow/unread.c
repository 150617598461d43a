#include "flow/unread.h"

static struct skips skips_of(const struct unread *unread, uint32_t allocation)
{
    return allocation < unread->allocations.count ? unread->allocations.items[allocation]
                                                  : (struct skips){0};
}

bool unread_note_skip(struct unread *unread, uint32_t allocation, uint64_t launch)
{
    while (unread->allocations.count <= allocation)
        if (!array_push(&unread->allocations, (struct skips){0}))
            return false;
    struct skips *skips = &unread->allocations.items[allocation];
    *skips = (struct skips){skips->first ?: launch, launch};
    return true;
}

bool unread_note_scan(struct unread *unread, const struct tape_scan *scan, uint64_t size,
                      uint64_t launch)
{
    if (!skips_of(unread, scan->allocation).first)
        return true;
    struct area area = {scan->allocation, scan->read};
    if (span_size(scan->read) < size)
        return area_map_replace(&unread->read_at, area, &(struct area_entry){.number = launch});
    unread->allocations.items[scan->allocation] = (struct skips){0};
    return area_map_clear(&unread->read_at, area);
}

uint64_t unread_since(const struct unread *unread, uint32_t allocation, struct span offsets)
{
    struct skips skips = skips_of(unread, allocation);
    if (!skips.first)
        return 0;
    struct area_entries reads = area_map_find(&unread->read_at, (struct area){allocation, offsets});
    uint64_t oldest = UINT64_MAX, covered = 0;
    array_each (read, &reads) {
        oldest = MIN(oldest, read->number);
        covered += span_size(span_intersect(read->span, offsets));
    }
    uint64_t since = covered < span_size(offsets) ? skips.first : MAX(oldest + 1, skips.first);
    return since <= skips.latest ? since : 0;
}

void unread_free(struct unread *unread)
{
    array_free(&unread->allocations);
    area_map_free(&unread->read_at);
}

#include "flow/versions.h"

#include "base/map.h"

void versions_init(struct area_map *versions)
{
    *versions = (struct area_map){.free_item = free};
}

bool versions_add(struct area_map *versions, struct area area, struct version version)
{
    if (span_is_empty(area.span))
        return true;
    version.span = area.span;
    version.references = 0;
    struct area_entries old = area_map_find(versions, area);
    struct version *same = old.count == 1 ? old.items[0].item : NULL;
    if (same && same->references == 1 &&
        area_equals(area, (struct area){area.region, old.items[0].span})) {
        *same = version;
        same->references = 1;
        return true;
    }
    struct version *added = malloc(sizeof *added);
    if (added)
        *added = version;
    if (added && area_map_put(versions, area, added))
        return true;
    free(added);
    return false;
}

struct contents versions_contents(const struct area_map *versions, struct area area)
{
    struct area_entries found = area_map_find(versions, area);
    struct digests key = {0};
    array_each (entry, &found) {
        const struct version *version = entry->item;
        struct span part = span_intersect(entry->span, area.span);
        if (found.count == 1 && !version->uniform && span_size(part) == span_size(area.span) &&
            span_size(part) == span_size(version->span))
            return version->contents;
        uint64_t place = map_mix(map_mix(part.begin - area.span.begin, span_size(part)),
                                 version->uniform ? 0 : part.begin - version->span.begin);
        key.plain = map_mix(key.plain + place, version->contents.digests.plain);
        key.portable = map_mix(key.portable + place, version->contents.digests.portable);
    }
    return (struct contents){key, false};
}

struct version *versions_latest(const struct area_map *versions, struct area area)
{
    struct area_entries found = area_map_find(versions, area);
    struct version *latest = NULL;
    array_each (entry, &found) {
        struct version *version = entry->item;
        if (!latest || version->writer.op > latest->writer.op)
            latest = version;
    }
    return latest;
}

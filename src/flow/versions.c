#include "flow/versions.h"

#include "base/map.h"

void versions_init(struct area_map *versions)
{
    *versions = (struct area_map){.free_item = free};
}

struct version *versions_exactly(const struct area_map *versions, struct area area)
{
    struct area_entries found = area_map_find(versions, area);
    struct version *version = found.count == 1 ? found.items[0].item : NULL;
    return version && !version->uniform && span_contains(found.items[0].span, area.span) &&
                   area_equals(area, (struct area){area.region, version->span})
               ? version
               : NULL;
}

bool versions_add(struct area_map *versions, struct area area, struct version version)
{
    if (span_is_empty(area.span))
        return true;
    version.span = area.span;
    version.references = 0;
    struct version *added = malloc(sizeof *added);
    if (added)
        *added = version;
    if (added && area_map_put(versions, area, added))
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the map holds it */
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

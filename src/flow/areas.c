#include "flow/areas.h"

struct area_entries area_map_find(const struct area_map *map, struct area area)
{
    if (area.region >= map->regions.count || !map->regions.items[area.region].entries.count ||
        span_is_empty(area.span))
        return (struct area_entries){0};
    struct area_entry *entries = map->regions.items[area.region].entries.items;
    size_t count = map->regions.items[area.region].entries.count, first = 0, end = count;
    for (size_t high = count; first < high;) {
        size_t middle = (first + high) / 2;
        if (entries[middle].span.end <= area.span.begin)
            first = middle + 1;
        else
            high = middle;
    }
    /* Most areas hold one entry at most. */
    if (first + 1 < count && entries[first + 1].span.begin >= area.span.end)
        end = first + 1;
    for (size_t low = first; low < end;) {
        size_t middle = (low + end) / 2;
        if (entries[middle].span.begin < area.span.end)
            low = middle + 1;
        else
            end = middle;
    }
    return (struct area_entries){entries + first, end - first};
}

static void hold(const struct area_map *map, const struct area_entry *entry)
{
    if (map->free_item)
        ++*(size_t *)entry->item;
}

static void let_go(const struct area_map *map, const struct area_entry *entry)
{
    if (map->free_item && --*(size_t *)entry->item == 0)
        map->free_item(entry->item);
}

bool area_map_replace(struct area_map *map, struct area area, const struct area_entry *entry)
{
    if (span_is_empty(area.span) || (!entry && !area_map_find(map, area).count))
        return true;
    while (map->regions.count <= area.region)
        if (!array_push(&map->regions, (struct area_list){0}))
            return false;
    struct area_list *list = &map->regions.items[area.region];
    if (!array_reserve(&list->entries, list->entries.count + 2))
        return false;
    struct area_entries old = area_map_find(map, area);
    old.items = old.items ?: list->entries.items;

    struct area_entry added[3];
    size_t count = 0;
    if (old.count && old.items[0].span.begin < area.span.begin) {
        added[count] = old.items[0];
        added[count++].span.end = area.span.begin;
    }
    if (entry) {
        added[count] = *entry;
        added[count++].span = area.span;
    }
    if (old.count && old.items[old.count - 1].span.end > area.span.end) {
        added[count] = old.items[old.count - 1];
        added[count++].span.begin = area.span.end;
    }
    for (size_t i = 0; i < count; i++)
        hold(map, &added[i]);
    for (size_t i = 0; i < old.count; i++)
        let_go(map, &old.items[i]);

    size_t after = list->entries.count - (size_t)(old.items - list->entries.items) - old.count;
    if (count != old.count)
        memmove(old.items + count, old.items + old.count, after * sizeof *added);
    memcpy(old.items, added, count * sizeof *added);
    list->entries.count += count - old.count;
    if (!list->entries.count)
        array_free(&list->entries);
    return true;
}

void area_map_free(struct area_map *map)
{
    array_each (list, &map->regions) {
        array_each (entry, &list->entries)
            let_go(map, entry);
        array_free(&list->entries);
    }
    array_free(&map->regions);
}

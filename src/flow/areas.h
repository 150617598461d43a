/* Maps from stretches of a process's memory to items. Zero is an empty map of plain numbers. */
#pragma once

#include "base/array.h"
#include "base/numbers.h"
#include "tape/reader.h"

/*
 * Bytes of memory. A region is one allocation, counted from its start. Mappings share region 0,
 * counted by address, because a buffer may run on from one into the next.
 */
struct area {
    uint32_t region;
    struct span span;
};

/* `offsets` count from the allocation's start. */
static inline struct area area_in(const struct tape_allocation *allocation, struct span offsets)
{
    uint64_t base = allocation->kind == TAPE_MEMORY_MAPPED ? allocation->address : 0;
    return (struct area){base ? 0 : allocation->id, {base + offsets.begin, base + offsets.end}};
}

static inline struct area area_of_allocation(const struct tape_allocation *allocation)
{
    return area_in(allocation, (struct span){0, allocation->size});
}

static inline bool area_overlaps(struct area a, struct area b)
{
    return a.region == b.region && span_overlaps(a.span, b.span);
}

static inline bool area_equals(struct area a, struct area b)
{
    return a.region == b.region && a.span.begin == b.span.begin && a.span.end == b.span.end;
}

struct area_entry {
    struct span span;
    union {
        uint64_t number;
        void *item; /* begins with a size_t, which counts the entries that hold it */
    };
};

struct area_list {
    ARRAY(struct area_entry) entries; /* sorted, and apart */
};

struct area_map {
    ARRAY(struct area_list) regions;
    /* Frees an item that no entry holds any more. Null in a map of numbers. */
    void (*free_item)(void *item);
};

/* Consecutive entries. They last until the map changes. */
struct area_entries {
    struct area_entry *items;
    size_t count;
};

/* The entries that overlap the area. The first and the last may reach beyond it. */
struct area_entries area_map_find(const struct area_map *map, struct area area);
/* Replaces what the area held, with nothing if `entry` is null. False when memory runs out. */
bool area_map_replace(struct area_map *map, struct area area, const struct area_entry *entry);
void area_map_free(struct area_map *map);

static inline bool area_map_put(struct area_map *map, struct area area, void *item)
{
    return area_map_replace(map, area, &(struct area_entry){.item = item});
}

static inline bool area_map_clear(struct area_map *map, struct area area)
{
    return area_map_replace(map, area, NULL);
}

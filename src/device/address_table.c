#include "device/address_table.h"

void address_table_add(struct address_table *table, struct span addresses)
{
    struct scan_address entry = {addresses.begin, span_size(addresses)};
    size_t low = 0, high = table->entries.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (table->entries.items[middle].base + table->entries.items[middle].size <= entry.base)
            low = middle + 1;
        else
            high = middle;
    }
    if (low < table->entries.count && !memcmp(&table->entries.items[low], &entry, sizeof entry))
        return;
    while (low < table->entries.count && table->entries.items[low].base < addresses.end)
        array_remove(&table->entries, low);
    if (table->entries.count < ADDRESS_TABLE_ENTRIES)
        table->changed |= array_insert(&table->entries, low, entry);
}

/* A pointer may lead to the very end of its allocation. */
static struct scan_hole find_hole(const struct address_table *table)
{
    struct scan_hole widest = {0};
    for (size_t i = 1; i < table->entries.count; i++) {
        const struct scan_address *below = &table->entries.items[i - 1], *above = below + 1;
        uint64_t first = ((below->base + below->size) >> 32) + 1, end = above->base >> 32;
        if (end > first + widest.count)
            widest = (struct scan_hole){(uint32_t)first, (uint32_t)(end - first)};
    }
    return widest;
}

uint32_t address_table_hold(struct address_table *table)
{
    for (uint32_t copy = 0; table->changed && copy < ADDRESS_TABLE_COPIES; copy++) {
        if (table->copies[copy].holders)
            continue;
        memcpy((uint8_t *)table->memory.host + copy * ADDRESS_TABLE_COPY_SIZE, table->entries.items,
               table->entries.count * sizeof *table->entries.items);
        table->copies[copy].count = table->entries.count;
        table->copies[copy].hole = find_hole(table);
        table->newest = copy;
        table->changed = false;
    }
    table->copies[table->newest].holders++;
    return table->newest;
}

void address_table_release(struct address_table *table, uint32_t copy)
{
    table->copies[copy].holders--;
}

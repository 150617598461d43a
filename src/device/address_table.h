/*
 * The allocations that the portable digest knows. Scans in flight read published copies, which stay
 * unchanged while they are held. Freed allocations stay listed until their addresses are reused:
 * stale pointers to them remain in memory.
 */
#pragma once

#include "base/array.h"
#include "device/device.h"

#define ADDRESS_TABLE_ENTRIES 4096
#define ADDRESS_TABLE_COPIES 32
#define ADDRESS_TABLE_COPY_SIZE (ADDRESS_TABLE_ENTRIES * sizeof(struct scan_address))

struct address_table {
    ARRAY(struct scan_address) entries;
    bool changed;
    struct device_host_memory memory; /* for all copies */
    uint32_t newest;
    struct {
        uint32_t count, holders;
        struct scan_hole hole;
    } copies[ADDRESS_TABLE_COPIES];
};

void address_table_add(struct address_table *table, struct span addresses);
/* The copy's number. It is an older one while all are held. */
uint32_t address_table_hold(struct address_table *table);
void address_table_release(struct address_table *table, uint32_t copy);

#include "device/scan_launch.h"

const char *const scan_entry_names[SCAN_ENTRIES] = {"kerntape_scan_few", "kerntape_scan_many",
                                                    "kerntape_scan_stored", "kerntape_gather"};

uint32_t scan_pack_ranges(struct scan_range *packed, const struct device_scan *scan)
{
    uint32_t chunks = 0;
    for (uint32_t i = 0; i < scan->range_count; i++) {
        const struct device_scan_range *range = &scan->ranges[i];
        chunks += divide_up(range->size, DIGEST_CHUNK_SIZE);
        packed[i] = (struct scan_range){range->data.address,
                                        range->value_only ? 0 : range->states.address,
                                        range->size,
                                        range->value_offset,
                                        range->value_size,
                                        range->first_chunk,
                                        chunks,
                                        .nans = range->nans};
    }
    return chunks;
}

struct scan_header scan_pack_header(const struct device_scan *scan)
{
    struct scan_header header = {.sums = scan->sums.address,
                                 .results = scan->results.memory.address,
                                 .watch = scan->watch,
                                 .addresses = scan->addresses.memory.address,
                                 .hole = scan->hole,
                                 .address_count = scan->address_count,
                                 .range_count = scan->range_count};
    if (scan->address_count) {
        const struct scan_address *first = scan->addresses.host;
        const struct scan_address *last = first + scan->address_count - 1;
        header.lowest_address = first->base;
        header.address_spread = last->base + last->size + 1 - first->base;
    }
    return header;
}

void scan_launch_prepare(struct scan_launch *launch, const struct device *device,
                         const struct device_scan *scan)
{
    bool few = scan->range_count <= SCAN_FEW_RANGES;
    launch->entry = few ? SCAN_ENTRY_FEW : SCAN_ENTRY_MANY;
    launch->parameter_size = few ? sizeof(struct scan_few) : sizeof(struct scan_many);
    launch->parameter.header = scan_pack_header(scan);
    launch->blocks = scan_blocks_for(device, scan_pack_ranges(launch->parameter.ranges, scan));
}

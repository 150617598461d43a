/* Turns a scan into a launch, for the runtimes whose kernels take addresses. */
#pragma once

#include "device/device.h"

/* For hiprtc: the dialect, the digest, the layouts, the kernel and its entries, as one text. */
extern const char scan_address_source[];

enum scan_entry {
    SCAN_ENTRY_FEW,
    SCAN_ENTRY_MANY,
    SCAN_ENTRY_STORED,
    SCAN_ENTRY_GATHER,
    SCAN_ENTRIES
};

extern const char *const scan_entry_names[SCAN_ENTRIES];

/* The block size that the entries are compiled for, unless SCAN_THREADS is defined otherwise. */
#define SCAN_DEFAULT_THREADS 128

struct scan_launch {
    enum scan_entry entry;
    uint32_t blocks;
    size_t parameter_size;
    struct scan_many parameter; /* a scan_few is its beginning */
};

void scan_launch_prepare(struct scan_launch *launch, const struct device *device,
                         const struct device_scan *scan);

/* The two halves of the above, for scans that are stored. The first gives the count of chunks. */
uint32_t scan_pack_ranges(struct scan_range *packed, const struct device_scan *scan);
struct scan_header scan_pack_header(const struct device_scan *scan);

static inline uint32_t scan_blocks_for(const struct device *device, uint64_t chunks)
{
    return (uint32_t)MAX(MIN(chunks, device->scan_blocks), 1);
}

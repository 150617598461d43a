/* The scan kernel's values against the host's, for any device. */
#pragma once

#include "device/scanner.h"

/* One value, read with the region's chunks where their words line up, and otherwise alone. */
static inline bool check_value(struct scanner *scanner, void *queue,
                               const struct scanner_region *region, const uint8_t *contents,
                               struct span offsets, bool alone, struct error *error)
{
    struct scanner_read read = {{region, offsets}, true, .value_size = span_size(offsets)};
    if (!alone)
        read = (struct scanner_read){
            {region, {0, region->size}}, false, -offsets.begin, .value_size = span_size(offsets)};
    struct scanner_job job;
    if (!scanner_run(scanner, queue, &job, &read, 1, error))
        return false;
    struct tape_value value = {0};
    scanner_add_to_value(scanner, &job, 0, &value);
    scanner_release(scanner, &job);

    struct bytes held = bytes_of(contents + offsets.begin, span_size(offsets));
    uint32_t specials[DIGEST_SPECIALS] = {0};
    digest_count_specials(held, specials);
    return (value.digest == digest_value(held) && value.portable == value.digest &&
            memcmp(value.specials, specials, sizeof specials) == 0) ||
           error_set(error, "the value of %zu bytes at %zu differs from the host's", held.size,
                     (size_t)offsets.begin);
}

/* The region holds `contents`, which are no addresses. Its states are reset along the way. */
static inline bool check_values(struct scanner *scanner, void *queue,
                                const struct scanner_region *region, const uint8_t *contents,
                                struct error *error)
{
    const uint64_t begins[] = {0, 3, 520, DIGEST_CHUNK_SIZE + 8};
    const uint64_t sizes[] = {1, 4100, 2 * DIGEST_CHUNK_SIZE, UINT32_MAX};
    for (size_t i = 0; i < COUNT_OF(begins) * COUNT_OF(sizes); i++) {
        uint64_t begin = begins[i / COUNT_OF(sizes)];
        struct span offsets = {begin, MIN(begin + sizes[i % COUNT_OF(sizes)], region->size - 1)};
        if (!scanner_reset(scanner, queue, region, error))
            return false;
        /* Alone, then with every chunk changed, then with none. */
        for (int pass = 0; pass < (begin % 8 ? 1 : 3); pass++)
            if (!check_value(scanner, queue, region, contents, offsets, pass == 0, error))
                return false;
    }
    return true;
}

/* The scan kernel on one runtime's first device: its digests against the host's, and its rate. */
#include <stdlib.h>

#include "base/clock.h"
#include "base/map.h"
#include "base/text.h"
#include "device/scanner.h"
#include "support/check_values.h"

#define PATTERN_SIZE (16 * MIB + 12345)
#define REPEATS 10

static struct device *device;
static struct scanner *scanner;
static void *queue;
static struct error error;

static void require(bool succeeded)
{
    if (succeeded)
        return;
    fprintf(stderr, "bench_scan: %s\n", error.message);
    exit(1);
}

static struct scanner_region allocate(uint64_t size)
{
    struct scanner_region region = {.size = size};
    require(device->api->allocate(device, size, &region.memory, &error) &&
            scanner_add(scanner, &region, &error) &&
            scanner_reset(scanner, queue, &region, &error));
    return region;
}

static struct tape_scan scan_whole(const struct scanner_region *region)
{
    struct tape_scan scan;
    require(scanner_scan(scanner, queue, &(struct scanner_range){region, {0, region->size}}, 1,
                         &scan, &error));
    return scan;
}

static void upload(const struct scanner_region *region, const uint8_t *pattern)
{
    for (uint64_t at = 0; at < region->size; at += PATTERN_SIZE)
        require(device->api->write(device, queue, device_memory_at(region->memory, at), pattern,
                                   MIN(PATTERN_SIZE, region->size - at), &error));
    require(device->api->wait(device, queue, &error));
}

static void compare_with_host(const uint8_t *pattern)
{
    struct scanner_region region = allocate(PATTERN_SIZE);
    upload(&region, pattern);
    struct tape_scan scan = scan_whole(&region);
    uint32_t specials[DIGEST_SPECIALS] = {0};
    digest_count_specials(bytes_of(pattern, PATTERN_SIZE), specials);
    require((scan.delta == digest_memory(bytes_of(pattern, PATTERN_SIZE), 0) &&
             memcmp(scan.gained, specials, sizeof specials) == 0 &&
             !scan_whole(&region).changed_chunks) ||
            error_set(&error, "the device's digest or counts differ from the host's"));
    require(check_values(scanner, queue, &region, pattern, &error));
    puts("digest and counts equal the host's");
}

static void measure(const struct scanner_region *region, bool changed, bool with_value)
{
    uint64_t best = UINT64_MAX;
    for (int i = 0; i < REPEATS; i++) {
        require((!changed || scanner_reset(scanner, queue, region, &error)) &&
                device->api->wait(device, queue, &error));
        uint64_t start = clock_now();
        struct scanner_job job;
        struct scanner_read read = {{region, {0, region->size}},
                                    .value_size = with_value ? region->size : 0};
        require(scanner_run(scanner, queue, &job, &read, 1, &error));
        scanner_release(scanner, &job);
        best = MIN(best, clock_now() - start);
    }
    printf("%s, %s%s: %.0f GB/s\n", text_size(region->size).text,
           changed ? "every chunk changed" : "unchanged", with_value ? ", with its value" : "",
           (double)region->size / (double)best);
}

int main(int argc, char **argv)
{
    uint64_t size;
    require((argc == 3 || error_set(&error, "usage: bench_scan cuda|hip|opencl SIZE")) &&
            text_parse_size(argv[2], &size, &error));
    const struct device_api *api = device_api_find(argv[1]);
    require((api || error_set(&error, "unknown runtime")) &&
            (device = api->open(&(struct tape_device){.name = "", .architecture = ""}, &error)) &&
            api->create_queue(device, &queue, &error) &&
            (scanner = scanner_open(device, queue, &error)));

    /* Random bits are the slowest case: they hold NaNs under every reading. */
    static uint8_t pattern[PATTERN_SIZE];
    for (size_t i = 0; i < PATTERN_SIZE; i++)
        pattern[i] = (uint8_t)(map_mix(i, 1) >> 40);
    compare_with_host(pattern);
    /* With so few, a thread's first test for any special decides. */
    static uint8_t sparse[PATTERN_SIZE];
    const uint16_t specials[] = {0x7c00, 0xfc01, 0x7f80, 0xffff, 0x7bff};
    for (size_t i = 0; i < 1000; i++)
        memcpy(sparse + i * 16002, &specials[i % COUNT_OF(specials)], sizeof *specials);
    compare_with_host(sparse);
    struct scanner_region region = allocate(size);
    upload(&region, pattern);
    for (int with_value = 0; with_value < 2; with_value++) {
        measure(&region, true, with_value);
        measure(&region, false, with_value);
    }
    scanner_close(scanner, true);
    api->close(device);
    return 0;
}

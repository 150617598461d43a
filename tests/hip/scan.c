/*
 * `scan LIBRARY ARCHITECTURE` compiles the scan kernel with that library's hiprtc, into "scan.co".
 * With `sketch` after that, it also compiles the sketch kernel, into "sketch.co".
 * `scan LIBRARY THREADS` runs it in blocks of that size, and compares it with the host's digest.
 */
#include <dlfcn.h>
#include <stdio.h>

#include "base/file.h"
#include "device/hip/compile.h"
#include "device/hip/device.h"
#include "device/scanner.h"
#include "device/sketcher.h"
#include "support/check_values.h"
#include "support/unit.h"

#define RANGES 20 /* more than the small entry takes */
#define RANGE_SIZE (3 * DIGEST_CHUNK_SIZE)

static struct error error;

static void require(bool succeeded)
{
    if (!succeeded) {
        fprintf(stderr, "%s\n", error.message);
        exit(1);
    }
}

static bool check_scans(const struct scanner_range *ranges, const struct tape_scan *scans,
                        uint32_t count, const uint8_t *before, const uint8_t *after)
{
    for (uint32_t i = 0; i < count; i++) {
        uint64_t begin = ranges[i].span.begin, size = span_size(ranges[i].span);
        uint64_t first = begin / DIGEST_CHUNK_SIZE;
        uint64_t old = before ? digest_memory(bytes_of(before + begin, size), first) : 0;
        uint32_t specials[DIGEST_SPECIALS] = {0};
        digest_count_specials(bytes_of(after + begin, size), specials);
        if (scans[i].delta != digest_memory(bytes_of(after + begin, size), first) - old ||
            (!before && memcmp(specials, scans[i].gained, sizeof specials) != 0))
            return error_set(&error, "range %u of %u differs from the host's digest", i, count);
    }
    return true;
}

/* The region starts `skew` bytes into its allocation, and ends inside a word. */
static void run_round(struct device *device, struct scanner *scanner, void *queue, uint64_t *seed,
                      uint32_t count, uint64_t skew)
{
    static uint8_t before[RANGES * RANGE_SIZE], after[sizeof before];
    const struct device_api *api = device->api;
    struct device_memory memory;
    require(api->allocate(device, sizeof before + skew, &memory, &error));
    struct scanner_region region = {.memory = device_memory_at(memory, skew),
                                    .size = count * RANGE_SIZE - 1003};
    struct scanner_range ranges[RANGES];
    struct tape_scan scans[RANGES];
    for (uint64_t i = 0; i < count; i++)
        ranges[i] = (struct scanner_range){
            &region, {i * RANGE_SIZE, MIN((i + 1) * RANGE_SIZE, region.size)}};
    random_fill(seed, before, region.size);
    memcpy(after, before, region.size);
    after[random_next(seed) % region.size] ^= 1;
    require(scanner_add(scanner, &region, &error) &&
            scanner_reset(scanner, queue, &region, &error) &&
            api->write(device, queue, region.memory, before, region.size, &error) &&
            scanner_scan(scanner, queue, ranges, count, scans, &error) &&
            check_scans(ranges, scans, count, NULL, before) &&
            api->write(device, queue, region.memory, after, region.size, &error) &&
            scanner_scan(scanner, queue, ranges, count, scans, &error) &&
            check_scans(ranges, scans, count, before, after) &&
            (count != 3 || check_values(scanner, queue, &region, after, &error)));
    scanner_remove(scanner, &region);
    api->release(device, memory);
}

static void run(const struct hip_runtime *runtime, uint32_t threads)
{
    struct tape_device description;
    struct hip_device *device = hip_device_create(runtime, 0, &description, &error);
    void *queue;
    require(device && hip_device_api.create_queue(&device->base, &queue, &error));
    device->scan_threads = threads;
    struct scanner *scanner = scanner_open(&device->base, queue, &error);
    require(scanner);
    uint64_t seed = 1;
    for (uint32_t round = 0; round < 9; round++)
        run_round(&device->base, scanner, queue, &seed, round % 2 ? RANGES : round / 2 + 1,
                  round % 3 * 4);
    scanner_close(scanner, true);
    hip_device_api.close(&device->base);
}

int main(int argc, char **argv)
{
    void *library = argc >= 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    struct hip_runtime runtime;
    require(library || error_set(&error, "%s", dlerror() ?: "wrong usage"));
    require(hip_runtime_init(&runtime, dlsym, library, &error));
    uint32_t threads = (uint32_t)strtoul(argv[2], NULL, 10);
    struct buffer code = {0};
    if (threads)
        run(&runtime, threads);
    else
        require(hip_compile_cached(&runtime, argv[2], scan_address_source, "", &code, &error) &&
                file_write("scan.co", buffer_bytes(&code), &error));
    if (argc > 3 && strcmp(argv[3], "sketch") == 0)
        require(hip_compile(&runtime, argv[2], sketch_address_source, "-DSCAN_THREADS=256", &code,
                            &error) &&
                file_write("sketch.co", buffer_bytes(&code), &error));
    buffer_free(&code);
    return 0;
}

/* The OpenCL device on a real runtime, against the host's digest. */
#include "device/opencl/device.h"
#include "device/scanner.h"
#include "support/check_values.h"
#include "support/unit.h"

#define CHUNK DIGEST_CHUNK_SIZE

struct rig {
    struct opencl_device *opencl;
    struct device *device;
    const struct device_api *api;
    void *queue;
    struct scanner *scanner;
};

static struct error error;

static int open_with(void **state, size_t threads)
{
    static struct rig rig;
    rig.api = &opencl_device_api;
    rig.device = rig.api->open(&(struct tape_device){.name = ""}, &error);
    assert_ok(rig.device, &error);
    rig.opencl = opencl_device_of(rig.device);
    rig.opencl->scan.threads = threads;
    assert_ok(rig.api->create_queue(rig.device, &rig.queue, &error), &error);
    rig.scanner = scanner_open(rig.device, rig.queue, &error);
    assert_ok(rig.scanner, &error);
    assert_int_equal(rig.opencl->scan.threads, threads);
    *state = &rig;
    return 0;
}

static int open_as_cpu(void **state)
{
    return open_with(state, 1);
}

static int open_as_gpu(void **state)
{
    return open_with(state, 128);
}

static int close_rig(void **state)
{
    struct rig *rig = *state;
    scanner_close(rig->scanner, true);
    rig->api->close(rig->device);
    return 0;
}

static void put(struct rig *rig, struct device_memory to, const void *from, size_t size)
{
    assert_ok(rig->api->write(rig->device, rig->queue, to, from, size, &error), &error);
    assert_ok(rig->api->wait(rig->device, rig->queue, &error), &error);
}

static void get(struct rig *rig, struct device_memory from, void *to, size_t size)
{
    assert_ok(rig->api->read(rig->device, rig->queue, from, to, size, &error), &error);
    assert_ok(rig->api->wait(rig->device, rig->queue, &error), &error);
}

static struct device_memory allocate(struct rig *rig, size_t size)
{
    struct device_memory memory;
    assert_ok(rig->api->allocate(rig->device, size, &memory, &error), &error);
    return memory;
}

static struct scanner_region follow(struct rig *rig, struct device_memory memory, size_t size)
{
    struct scanner_region region = {.memory = memory, .size = size};
    assert_ok(scanner_add(rig->scanner, &region, &error), &error);
    assert_ok(scanner_reset(rig->scanner, rig->queue, &region, &error), &error);
    return region;
}

static struct tape_scan scan_from(struct rig *rig, const struct scanner_region *region,
                                  uint64_t begin)
{
    struct scanner_range range = {region, {begin, region->size}};
    struct tape_scan scan = {0};
    assert_ok(scanner_scan(rig->scanner, rig->queue, &range, 1, &scan, &error), &error);
    return scan;
}

/* Random bytes hold NaNs of most kinds, but hardly an infinity or a NaN of 64 bits. */
static uint8_t *make_data(uint64_t *seed, size_t size)
{
    const uint64_t specials[] = {0x7ff0000000000000, 0xfff8000000000001, 0x7f800000ff800000,
                                 0x7c00fc007f807fc0};
    uint8_t *data = malloc(size);
    assert_non_null(data);
    random_fill(seed, data, size);
    for (size_t i = 0; i < size / 512; i++)
        memcpy(data + random_next(seed) % (size / 8) * 8, &specials[i % COUNT_OF(specials)], 8);
    return data;
}

static void assert_first_scan(struct rig *rig, struct device_memory memory, struct bytes data)
{
    struct scanner_region region = follow(rig, memory, data.size);
    struct tape_scan scan = scan_from(rig, &region, 0);
    uint32_t specials[DIGEST_SPECIALS] = {0};
    digest_count_specials(data, specials);
    assert_int_equal(scan.delta, digest_memory(data, 0));
    assert_int_equal(scan.after, scan.delta);
    assert_int_equal(scan.changed_chunks, divide_up(data.size, CHUNK));
    assert_memory_equal(scan.gained, specials, sizeof specials);
    assert_int_equal(scan_from(rig, &region, 0).changed_chunks, 0);
    scanner_remove(rig->scanner, &region);
}

TEST(digests_and_counts_equal_the_hosts)
{
    const size_t sizes[] = {1, 2, 7, 8, 9, 4099, CHUNK - 1, CHUNK, CHUNK + 1, 100 * CHUNK + 6};
    const size_t starts[] = {0, 1, 4, 8, 16};
    struct rig *rig = *state;
    uint64_t seed = 1;
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        for (size_t j = 0; j < COUNT_OF(starts); j++) {
            uint8_t *data = make_data(&seed, sizes[i]);
            struct device_memory memory = allocate(rig, starts[j] + sizes[i]);
            put(rig, device_memory_at(memory, starts[j]), data, sizes[i]);
            assert_first_scan(rig, device_memory_at(memory, starts[j]), bytes_of(data, sizes[i]));
            rig->api->release(rig->device, memory);
            free(data);
        }
    }
}

TEST(values_equal_the_hosts)
{
    const size_t size = DIGEST_LARGEST_PORTABLE + 3 * CHUNK + 6;
    struct rig *rig = *state;
    uint64_t seed = 4;
    uint8_t *data = make_data(&seed, size);
    struct scanner_region region = follow(rig, allocate(rig, size), size);
    put(rig, region.memory, data, size);
    assert_ok(check_values(rig->scanner, rig->queue, &region, data, &error), &error);
    free(data);
}

TEST(one_flipped_bit_is_found_in_its_chunk)
{
    const size_t size = 40 * CHUNK + 100;
    struct rig *rig = *state;
    uint64_t seed = 2;
    uint8_t *data = make_data(&seed, size);
    struct scanner_region region = follow(rig, allocate(rig, size), size);
    put(rig, region.memory, data, size);
    uint64_t digest = scan_from(rig, &region, 0).delta;
    for (int i = 0; i < 50; i++) {
        size_t at = i ? random_next(&seed) % size : size - 1;
        data[at] ^= 1 << i % 8;
        put(rig, device_memory_at(region.memory, at), data + at, 1);
        struct tape_scan scan = scan_from(rig, &region, round_down(at / 2, CHUNK));
        digest += scan.delta;
        assert_int_equal(scan.changed_chunks, 1);
        assert_int_equal(scan.changed.begin, round_down(at, CHUNK));
        assert_int_equal(digest, digest_memory(bytes_of(data, size), 0));
    }
    free(data);
}

TEST(every_kind_of_buffer_is_written_read_and_scanned)
{
    const cl_mem_flags kinds[] = {CL_MEM_HOST_NO_ACCESS,  CL_MEM_HOST_READ_ONLY, CL_MEM_READ_ONLY,
                                  CL_MEM_HOST_WRITE_ONLY, CL_MEM_USE_HOST_PTR,   CL_MEM_WRITE_ONLY,
                                  CL_MEM_ALLOC_HOST_PTR};
    static uint8_t storage[2 * CHUNK + 3], back[sizeof storage - 1];
    struct rig *rig = *state;
    uint64_t seed = 3;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        void *host = kinds[i] == CL_MEM_USE_HOST_PTR ? storage + 1 : NULL;
        struct device_memory memory = {
            rig->opencl->cl.clCreateBuffer(rig->opencl->context, kinds[i], sizeof back, host, NULL),
            0};
        uint8_t *data = make_data(&seed, sizeof back);
        put(rig, memory, data, sizeof back);
        memset(data + 3, 0xab, 1000);
        assert_ok(rig->api->fill(rig->device, rig->queue, device_memory_at(memory, 3), 0xab, 1000,
                                 &error),
                  &error);
        get(rig, memory, back, sizeof back);
        assert_memory_equal(back, data, sizeof back);
        assert_first_scan(rig, memory, bytes_of(data, sizeof back));
        rig->opencl->cl.clReleaseMemObject(memory.handle);
        free(data);
    }
}

TEST(stored_addresses_read_as_offsets)
{
    const uint64_t bases[] = {0x7e1200000000, 0x7e3400001000}, size = 4096;
    struct rig *rig = *state;
    struct span spans[] = {{bases[0], bases[0] + size}, {bases[1], bases[1] + size}};
    struct tape_scan scans[2];
    assert_ok(rig->api->reserve(rig->device, spans, 2, &error), &error);
    for (int i = 0; i < 2; i++) {
        uint64_t table[] = {7, bases[i] + 40, 9};
        scanner_note_addresses(rig->scanner, spans[i]);
        struct scanner_region region = follow(rig, (struct device_memory){NULL, bases[i]}, size);
        put(rig, region.memory, table, sizeof table);
        scans[i] = scan_from(rig, &region, 0);
        struct scanner_read read = {{&region, {0, size}}, i == 0, .value_size = sizeof table};
        struct scanner_job job;
        struct tape_value value = {0};
        assert_ok(scanner_run(rig->scanner, rig->queue, &job, &read, 1, &error), &error);
        scanner_add_to_value(rig->scanner, &job, 0, &value);
        scanner_release(rig->scanner, &job);
        table[1] = DIGEST_ANY_ADDRESS;
        assert_int_equal(value.portable, digest_value(bytes_of(table, sizeof table)));
    }
    assert_int_not_equal(scans[0].after, scans[1].after);
    assert_int_equal(scans[0].portable_after, scans[1].portable_after);

    struct span taken = {(uintptr_t)&error, (uintptr_t)(&error + 1)};
    assert_false(rig->api->reserve(rig->device, &taken, 1, &error));
    assert_contains(error.message, "is taken");
}

static void *load(struct rig *rig, const char *source)
{
    void *module = NULL;
    rig->api->load(rig->device, bytes_of(source, strlen(source)), "-DSTEP=3", &module, &error);
    return module;
}

TEST(a_launch_gets_its_buffer_scalar_and_local_memory)
{
    struct rig *rig = *state;
    void *kernel, *module = load(rig, "kernel void k(global int *x, int n, local int *l) {\n"
                                      "l[0] = n; x[get_global_id(0)] = l[0] * STEP; }\n");
    assert_ok(module && rig->api->find_kernel(rig->device, module, "k", &kernel, &error), &error);
    const struct tape_parameter parameters[] = {{0, 8, .kind = TAPE_PARAMETER_POINTER, .type = ""},
                                                {8, 4, .kind = TAPE_PARAMETER_SCALAR, .type = ""},
                                                {16, 8, .kind = TAPE_PARAMETER_LOCAL, .type = ""}};
    const uint64_t block[] = {0x1234, 5, 64};
    int32_t values[512] = {0};
    struct device_memory memory = allocate(rig, sizeof values);
    put(rig, memory, values, sizeof values);
    struct tape_launch recorded = {
        .shape = {.grid = {2}, .origin = {1}, .dimensions = 1, .grid_in_threads = true},
        .parameters = bytes_of(block, sizeof block)};
    struct device_launch launch = {
        kernel, &(struct tape_kernel){.parameters = parameters, .parameter_count = 3}, &recorded,
        &(struct device_binding){0, device_memory_at(memory, 1024)}, 1};
    uint64_t nanoseconds = 0;
    assert_ok(rig->api->launch(rig->device, rig->queue, &launch, &nanoseconds, &error), &error);
    get(rig, memory, values, sizeof values);
    assert_memory_equal(values + 256, ((int32_t[]){0, 15, 15, 0}), 16);
    assert_true(nanoseconds > 0);

    assert_false(rig->api->find_kernel(rig->device, module, "absent", &kernel, &error));
    assert_contains(error.message, "no kernel named absent");
    assert_null(load(rig, "kernel void k(global int *x) { *x = undeclared; }\n"));
    assert_contains(error.message, "undeclared");
}

/* PoCL keeps its compiler to the end. */
__attribute__((visibility("default"))) const char *__lsan_default_suppressions(void)
{
    return "leak:libpocl\nleak:libLLVM\nleak:libclang\n";
}

#define SCAN_TESTS                                                                                 \
    cmocka_unit_test(digests_and_counts_equal_the_hosts),                                          \
        cmocka_unit_test(values_equal_the_hosts),                                                  \
        cmocka_unit_test(one_flipped_bit_is_found_in_its_chunk),                                   \
        cmocka_unit_test(every_kind_of_buffer_is_written_read_and_scanned),                        \
        cmocka_unit_test(stored_addresses_read_as_offsets)

int main(void)
{
    const struct CMUnitTest as_cpu[] = {
        SCAN_TESTS, cmocka_unit_test(a_launch_gets_its_buffer_scalar_and_local_memory)};
    const struct CMUnitTest as_gpu[] = {SCAN_TESTS};
    return cmocka_run_group_tests(as_cpu, open_as_cpu, close_rig) +
           cmocka_run_group_tests(as_gpu, open_as_gpu, close_rig);
}

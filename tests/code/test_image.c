#include <errno.h>
#include <sys/mman.h>
#include <zlib.h>
#include <zstd.h>

#include "code/container.h"
#include "code/image.h"
#include "samples.h"

/* A copy that ends where readable memory does. */
static const uint8_t *against_a_wall(struct bytes bytes)
{
    size_t page = (size_t)getpagesize(), size = round_up(bytes.size, page);
    uint8_t *memory =
        mmap(NULL, size + page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert_true(memory != MAP_FAILED && mprotect(memory + size, page, PROT_NONE) == 0);
    return memcpy(memory + size - bytes.size, bytes.data, bytes.size);
}

static void assert_measured(struct bytes image)
{
    struct buffer followed = {0};
    buffer_append(&followed, image.data, image.size);
    for (int i = 0; i < 2000; i++)
        buffer_u64(&followed, i ? 0x0102030405060708 : 0);
    assert_int_equal(code_image_at(followed.data).bytes.size, image.size);
    assert_int_equal(code_image_at(against_a_wall(image)).bytes.size, image.size);
    for (size_t cut = 1; cut < image.size; cut += 1 + cut / 2)
        assert_true(code_image_at(against_a_wall(bytes_of(image.data, cut))).bytes.size <= cut);
    buffer_free(&followed);
}

TEST(each_format_is_measured_from_its_address)
{
    const char *names[] = {"kernels.fatbin",   "kernels.cubin", "debug.cubin",
                           "kernels.ptx",      "plain.hipfb",   "debug.hsaco",
                           "compressed.hipfb", "opencl.spv",    "chipstar.hipfb"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        assert_measured(sample(names[i]));
}

TEST(bad_addresses_and_lengths_read_nothing_they_should_not)
{
    const uint8_t *last = against_a_wall(bytes_of("abc", 3));
    errno = EDOM;
    assert_int_equal(code_image_at(NULL).bytes.size, 0);
    assert_int_equal(code_image_at(last + 3).bytes.size, 0);
    assert_int_equal(code_image_at(last).bytes.size, 3);
    assert_int_equal(code_image_readable(last, 1000).size, 3);
    assert_int_equal(code_image_readable(last, SIZE_MAX).size, 3);
    assert_int_equal(code_image_readable(last, 2).size, 2);
    assert_int_equal(errno, EDOM);
}

struct wrapper {
    uint32_t magic, version;
    const void *data, *extra;
};

static bool count_entry(const struct code_entry *entry, void *count, struct error *failure)
{
    (void)failure;
    *(size_t *)count += entry->format != CODE_UNKNOWN;
    return true;
}

static size_t count_entries(struct bytes image)
{
    size_t count = 0;
    assert_ok(code_walk(image, count_entry, &count, &error), &error);
    return count;
}

TEST(wrappers_give_what_they_wrap)
{
    struct bytes fat = sample("kernels.fatbin"), bundle = sample("plain.hipfb");
    struct code_image image = code_image_at(&(struct wrapper){0x466243b1, 1, fat.data, "name"});
    assert_true(image.bytes.data == fat.data && image.bytes.size == fat.size);
    image = code_image_at(&(struct wrapper){0x48495046, 1, bundle.data, NULL});
    assert_true(image.bytes.data == bundle.data && image.bytes.size == bundle.size);
    assert_int_equal(code_image_at(&(struct wrapper){0x466243b1, 1, NULL, NULL}).bytes.size, 0);

    const void *list[] = {fat.data, fat.data, NULL};
    image = code_image_at(&(struct wrapper){0x466243b1, 2, fat.data, (const void *)list});
    assert_int_equal(image.bytes.size, 3 * fat.size);
    assert_int_equal(count_entries(image.bytes), 9);
    code_image_free(&image);
}

/* Clang 19 writes only version 2 with zstd. */
static void append_compressed(struct buffer *out, struct bytes bundle, uint16_t version,
                              uint16_t method)
{
    static uint8_t packed[1 << 17];
    uLongf size = sizeof packed;
    if (method == 0)
        assert_int_equal(compress(packed, &size, bundle.data, bundle.size), Z_OK);
    else
        size = ZSTD_compress(packed, sizeof packed, bundle.data, bundle.size, 1);
    size_t width = version == 3 ? 8 : 4, total = 16 + 2 * width + size;
    buffer_append(out, "CCOB", 4);
    buffer_append(out, (uint16_t[]){version, method}, 4);
    buffer_append(out, &total, version == 1 ? 0 : width);
    buffer_append(out, &bundle.size, width);
    buffer_u64(out, 0);
    buffer_append(out, packed, size);
}

TEST(bundles_of_every_version_lie_back_to_back)
{
    struct bytes bundle = sample("plain.hipfb");
    struct buffer all = {0};
    for (uint16_t version = 1; version <= 3; version++) {
        for (uint16_t method = 0; method <= 1; method++) {
            size_t start = all.size;
            append_compressed(&all, bundle, version, method);
            assert_measured(bytes_of(all.data + start, all.size - start));
            buffer_append(&all, "\0\0", version);
            buffer_append(&all, bundle.data, bundle.size);
        }
    }
    assert_int_equal(count_entries(buffer_bytes(&all)), 12 * 3);
    buffer_free(&all);
}

static bool note_if_same(const struct code_entry *entry, void *context, struct error *failure)
{
    struct code_entry *wanted = context;
    struct buffer storage = {0};
    struct bytes object;
    bool unpacked = code_unpack(entry, &storage, &object, failure);
    if (object.size == wanted->packed.size &&
        !memcmp(object.data, wanted->packed.data, object.size))
        snprintf(wanted->architecture, sizeof wanted->architecture, "%.9s %.50s",
                 code_format_name(entry->format), entry->architecture);
    buffer_free(&storage);
    return unpacked;
}

TEST(the_object_that_the_device_would_run_is_chosen)
{
    const char *cases[][3] = {
        {"kernels.fatbin", "sm_90", "cubin sm_90a"},
        {"kernels.fatbin", "sm_86", "cubin sm_80"},
        {"kernels.fatbin", "sm_120", "ptx sm_80"},
        {"kernels.fatbin", "", "cubin sm_90a"},
        {"plain.hipfb", "gfx90a:sramecc+:xnack-", "amd-elf gfx90a:xnack-"},
        {"compressed.hipfb", "gfx90a:sramecc+:xnack+", "amd-elf gfx90a:xnack+"},
        {"compressed.hipfb", "gfx1100", "amd-elf gfx1100"},
        {"generic.hipfb", "gfx1100", "amd-elf gfx1100"},
        {"generic.hipfb", "gfx1151", "amd-elf gfx11-generic"},
        {"generic.hipfb", "gfx906:sramecc+:xnack-", "amd-elf gfx9-generic:xnack-"},
        {"chipstar.hipfb", "unavailable", "spirv spirv64"},
        {"debug.cubin", "sm_90", "cubin sm_80"},
        {"debug.hsaco", "", "amd-elf gfx90a"},
        {"kernels.ptx", "", "ptx sm_90"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct bytes image = sample(cases[i][0]);
        struct buffer storage = {0};
        struct code_entry chosen = {0};
        assert_ok(code_unpack_for(image, cases[i][1], &storage, &chosen.packed, &error), &error);
        assert_ok(code_walk(image, note_if_same, &chosen, &error), &error);
        assert_string_equal(chosen.architecture, cases[i][2]);
        buffer_free(&storage);
    }
}

TEST(false_sizes_are_refused_before_any_allocation)
{
    struct code_entry entry = {
        .compression = CODE_LZ4, .packed = bytes_of("\x10x", 2), .size = GIB};
    struct buffer storage = {0};
    struct bytes object;
    assert_false(code_unpack(&entry, &storage, &object, &error));
    assert_string_equal(error.message, "its LZ4 data is damaged");
    entry.size = 3 * GIB;
    assert_false(code_unpack(&entry, &storage, &object, &error));
    assert_contains(error.message, "over the limit of 2 GiB");
    assert_null(storage.data);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_format_is_measured_from_its_address),
        cmocka_unit_test(bad_addresses_and_lengths_read_nothing_they_should_not),
        cmocka_unit_test(wrappers_give_what_they_wrap),
        cmocka_unit_test(bundles_of_every_version_lie_back_to_back),
        cmocka_unit_test(the_object_that_the_device_would_run_is_chosen),
        cmocka_unit_test(false_sizes_are_refused_before_any_allocation),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "code/tensor_lists.h"
#include "support/unit.h"

#define KERNEL(type)                                                                               \
    "_ZN2at6native12_GLOBAL__N_125multi_tensor_apply_kernelINS1_" type "EEENS1_1FEEv"
#define STALE 0x7f
#define PLACE ((uint64_t)65536)

/* As PyTorch 2.11 declares them, with two lists. */
struct plain {
    uint64_t addresses[2][64], elements[64];
    uint8_t rows[320];
    uint32_t places[320], start;
};

struct with_scalars {
    uint64_t addresses[2][64], elements[64];
    float scalars[64];
    uint8_t rows[320];
    uint32_t places[320];
};

struct fused {
    uint64_t addresses[2][64], elements[64], steps[64];
    uint8_t rows[320];
    uint32_t places[320], start;
};

static struct tensor_lists describe(const char *symbol, uint32_t size)
{
    struct tape_parameter table = {.size = size};
    return tensor_lists_of(&(struct tape_kernel){
        .symbol = symbol, .layout_known = true, .parameters = &table, .parameter_count = 1});
}

/* Four blocks: the last two places of a tensor, a small tensor, and the start of a third. */
#define FILL(table, byte)                                                                          \
    do {                                                                                           \
        memset(&(table), byte, sizeof(table));                                                     \
        for (int list = 0; list < 2; list++)                                                       \
            memcpy((table).addresses[list], (uint64_t[]){0x1000, 0x2000, 0x3000}, 24);             \
        memcpy((table).elements, (uint64_t[]){9 * PLACE, 5, PLACE + 1}, 24);                       \
        memcpy((table).rows, (uint8_t[]){0, 0, 1, 2}, 4);                                          \
        memcpy((table).places, (uint32_t[]){7, 8, 0, 0}, 16);                                      \
    } while (0)

static void assert_becomes(const char *symbol, uint64_t blocks, void *table, const void *expected,
                           uint32_t size)
{
    struct tensor_lists lists = describe(symbol, size);
    tensor_lists_clear_unused(&lists, blocks, table);
    assert_memory_equal(table, expected, size);
}

TEST(rows_and_blocks_past_the_last_in_use_are_zeroed)
{
    struct plain plain[2];
    struct with_scalars scalars[2];
    struct fused fused[2];
    for (int clean = 0; clean < 2; clean++) {
        int byte = clean ? 0 : STALE;
        FILL(plain[clean], byte);
        FILL(scalars[clean], byte);
        FILL(fused[clean], byte);
        plain[clean].start = fused[clean].start = 40;
        memcpy(scalars[clean].scalars, (float[]){1, 2, 3}, 12);
        memcpy(fused[clean].steps, (uint64_t[]){0x10, 0x20, 0x30}, 24);
    }
    assert_becomes(KERNEL("18TensorListMetadataILi2"), 4, plain, plain + 1, sizeof *plain);
    assert_becomes(KERNEL("28TensorListScalarListMetadataIfLi2"), 4, scalars, scalars + 1,
                   sizeof *scalars);
    assert_becomes(KERNEL("32FusedOptimizerTensorListMetadataILi2"), 4, fused, fused + 1,
                   sizeof *fused);
}

static void assert_left_alone(const char *symbol, uint64_t blocks, struct plain *table)
{
    struct plain before;
    memcpy(&before, table, sizeof before);
    assert_becomes(symbol, blocks, table, &before, sizeof before);
}

TEST(a_table_that_is_not_as_expected_is_left_alone)
{
    const char *symbol = KERNEL("18TensorListMetadataILi2");
    struct plain table;
    FILL(table, STALE);
    assert_left_alone("_Z5other18TensorListMetadataILi2EE", 4, &table);
    assert_left_alone(KERNEL("18TensorListMetadataILi3"), 4, &table);
    assert_left_alone(KERNEL("18TensorListMetadataILi"), 4, &table);
    assert_left_alone(symbol, 5, &table);
    assert_left_alone(symbol, 321, &table);
    table.elements[0]++;
    assert_left_alone(symbol, 4, &table);
    table.elements[0] = 7 * PLACE;
    assert_left_alone(symbol, 1, &table);
    assert_int_equal(describe(symbol, sizeof table + 8).size, 0);
    assert_int_equal(describe(symbol, 8).size, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_and_blocks_past_the_last_in_use_are_zeroed),
        cmocka_unit_test(a_table_that_is_not_as_expected_is_left_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

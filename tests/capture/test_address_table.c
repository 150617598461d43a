#include "device/address_table.h"
#include "support/unit.h"

static struct scan_hole hole_among(const struct span *allocations, size_t count)
{
    static uint8_t copies[ADDRESS_TABLE_COPIES * ADDRESS_TABLE_COPY_SIZE];
    struct address_table table = {.memory.host = copies};
    for (size_t i = 0; i < count; i++)
        address_table_add(&table, allocations[i]);
    struct scan_hole hole = table.copies[address_table_hold(&table)].hole;
    array_free(&table.entries);
    return hole;
}

TEST(the_hole_lies_between_an_arena_and_the_drivers_other_memory)
{
    const struct span jax[] = {{0x7f1a58000000, 0x7f1a58200000},
                               {0x302000000, 0x900000000},
                               {0x7f1b76000000, 0x7f1b76001000}};
    struct scan_hole hole = hole_among(jax, COUNT_OF(jax));
    assert_int_equal(hole.first, 0xa);
    assert_int_equal(hole.first + hole.count, 0x7f1a);
    assert_int_equal(hole_among(jax, 1).count, 0);
}

TEST(no_pointer_into_an_allocation_or_to_its_end_is_in_the_hole)
{
    for (uint64_t trial = 1; trial <= 500; trial++) {
        struct span allocations[6];
        uint64_t seed = trial, end = GIB;
        for (size_t i = 0; i < COUNT_OF(allocations); i++) {
            uint64_t begin = end + random_next(&seed) % 12 * GIB;
            end = begin + (1 + random_next(&seed) % 6) * GIB;
            allocations[i] = (struct span){begin, end};
        }
        struct scan_hole hole = hole_among(allocations, COUNT_OF(allocations));
        for (size_t i = 0; i < COUNT_OF(allocations); i++)
            for (uint64_t at = allocations[i].begin; at <= allocations[i].end; at += GIB)
                assert_true((uint32_t)(at >> 32) - hole.first >= hole.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_hole_lies_between_an_arena_and_the_drivers_other_memory),
        cmocka_unit_test(no_pointer_into_an_allocation_or_to_its_end_is_in_the_hole),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

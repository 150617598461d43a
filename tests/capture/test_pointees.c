/* The types by which the recorder sketches and counts NaNs, where no framework gives a tensor. */
#include "support/unit.h"

#include "capture/plan/pointees.h"

static enum code_scalar pointee_at(uint32_t id, const char *symbol, uint32_t size,
                                   uint32_t position)
{
    struct tape_parameter parameters[3];
    for (uint32_t i = 0; i < COUNT_OF(parameters); i++)
        parameters[i] = (struct tape_parameter){.offset = i * size, .size = size, .type = ""};
    struct tape_kernel kernel = {.id = id,
                                 .symbol = symbol,
                                 .parameters = parameters,
                                 .parameter_count = COUNT_OF(parameters)};
    return pointee_of(&kernel, &(struct tape_pointer){.position = position});
}

TEST(an_array_of_cupys_begins_with_its_pointer)
{
    const char *symbol = "cupy_copy__float16_float64";
    assert_int_equal(pointee_at(1, symbol, 32, 0), CODE_F16);
    assert_int_equal(pointee_at(1, symbol, 32, 32), CODE_F64);
    assert_int_equal(pointee_at(1, symbol, 32, 40), CODE_UNTYPED);
}

TEST(a_mangled_name_types_its_pointers_alone)
{
    assert_int_equal(pointee_at(2, "_Z4stepPfPdPv", 8, 8), CODE_F64);
    assert_int_equal(pointee_at(2, "_Z4stepPfPdPv", 8, 16), CODE_UNTYPED);
    assert_int_equal(pointee_at(3, "step", 8, 0), CODE_UNTYPED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_array_of_cupys_begins_with_its_pointer),
        cmocka_unit_test(a_mangled_name_types_its_pointers_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

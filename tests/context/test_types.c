/* Indices in a tensor, and the types in the names of generated kernels. */
#include "analysis/values/tensor.h"
#include "code/pool.h"
#include "code/reading/describer.h"
#include "support/unit.h"

static void assert_index(const struct tape_tensor *tensor, int64_t element,
                         const uint64_t *expected)
{
    uint64_t index[TENSOR_MAX_RANK];
    assert_int_equal(tensor_index(tensor, element, index), expected != NULL);
    if (expected)
        assert_memory_equal(index, expected, tensor->rank * sizeof *index);
}

TEST(elements_are_found_by_strides)
{
    struct tape_tensor transposed = {
        .shape = (uint64_t[]){2, 1, 3, 4}, .strides = (uint64_t[]){12, 12, 1, 3}, .rank = 4};
    assert_index(&transposed, 19, (uint64_t[]){1, 0, 1, 2});
    assert_index(&transposed, 24, NULL);
    assert_index(&transposed, -1, NULL);

    struct tape_tensor broadcast_slice = {
        .shape = (uint64_t[]){5, 2, 3}, .strides = (uint64_t[]){0, 10, 1}, .rank = 3};
    assert_index(&broadcast_slice, 12, (uint64_t[]){0, 1, 2});
    assert_index(&broadcast_slice, 3, NULL);
}

/* `expected` has "ARGUMENT:TYPE " for each pointer. */
static void assert_types(const char *symbol, const uint32_t *sizes, uint32_t count,
                         const char *expected)
{
    struct tape_parameter parameters[32];
    for (uint32_t i = 0, offset = 0; i < count; offset += sizes[i++])
        parameters[i] = (struct tape_parameter){offset, sizes[i], .name = "", .type = ""};
    struct tape_kernel kernel = {1, 0, symbol, true, parameters, count};
    struct describer describer = {0};
    struct pool pool = {.budget = MIB};
    const struct code_signature *signature = describer_describe(&describer, &kernel, &pool);
    struct buffer found = {0};
    buffer_printf(&found, "%s", "");
    for (uint32_t i = 0; i < count; i++) {
        const struct code_argument *argument = code_signature_at(signature, parameters[i].offset);
        if (argument->kind == TAPE_PARAMETER_POINTER)
            buffer_printf(&found, "%u:%s ", i, code_element_name(argument->element).text);
    }
    assert_string_equal((const char *)found.data, expected);
    buffer_free(&found);
    pool_free(&pool);
}

TEST(cupy_names_its_operands)
{
    const uint32_t sizes[] = {32, 16, 32, 24};
    assert_types("cupy_equal__complex128_complex_bool", sizes, 4, "0:f64x2 2:bool ");
    assert_types("cupy_sin__float16_float16", sizes, 4, "");
    assert_types("cupy___", sizes, 3, "");
}

TEST(numba_names_its_arrays)
{
    const char *symbol = "_ZN8__main__6narrowB2v1B4cw51E5ArrayIfLi1E1C7mutable7alignedEx"
                         "5ArrayIdLi2E1C7mutable7alignedE";
    const uint32_t sizes[] = {8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8};
    assert_types(symbol, sizes, 17, "4:f32 12:f64 ");
    assert_types(symbol, sizes, 16, "");
    assert_types(symbol, sizes, 3, "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(elements_are_found_by_strides),
        cmocka_unit_test(cupy_names_its_operands),
        cmocka_unit_test(numba_names_its_arrays),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "code/demangle.h"
#include "code/reading/signature.h"
#include "support/unit.h"

static void assert_demangles(const char *symbol, const char *expected)
{
    char *text = code_demangle(symbol);
    assert_string_equal(text, expected);
    free(text);
}

TEST(symbols_are_demangled_or_left_alone)
{
    assert_demangles("_Z5saxpyifPKfPf", "saxpy(int, float, float const*, float*)");
    assert_demangles("i", "i");
    assert_demangles("_Zbroken", "_Zbroken");
    assert_demangles("", "");
}

TEST(absurd_symbols_stay_mangled)
{
    struct buffer deep = {0}, doubling = {0};
    buffer_printf(&deep, "_Z1f");
    for (int i = 0; i < 1000000; i++)
        buffer_printf(&deep, "P");
    buffer_printf(&deep, "i");
    assert_demangles((char *)deep.data, (char *)deep.data);
    buffer_printf(&doubling, "_Z1f1AIiiE");
    for (const char *digit = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ"; *digit; digit++)
        buffer_printf(&doubling, "S_IS%c_S%c_E", *digit, *digit);
    assert_demangles((char *)doubling.data, (char *)doubling.data);
    buffer_free(&deep);
    buffer_free(&doubling);
}

TEST(declared_types_give_elements)
{
    const char *cases[][2] = {
        {"const float *__restrict__", "f32"},
        {"__global const float16*", "f32x16"},
        {"unsigned", "u32"},
        {"unsigned long long int*", "u64"},
        {"short int", "i16"},
        {"unsigned short", "u16"},
        {"signed char", "i8"},
        {"uchar4", "u8x4"},
        {"std::size_t", "u64"},
        {"c10::BFloat16", "bf16"},
        {"__nv_bfloat162*", "bf16x2"},
        {"__half2", "f16x2"},
        {"_Float16", "f16"},
        {"c10::Float8_e4m3fn", "f8e4m3"},
        {"cutlass::float_e5m2_t", "f8e5m2"},
        {"HIP_vector_type<unsigned int, 4u>*", "u32x4"},
        {"c10::complex<double>", "f64x2"},
        {"float __vector(8)", "f32x8"},
        {"cutlass::Array<cutlass::half_t, 8, true>", "f16x8"},
        {"std::array<char*, 3ul>", "bytes"},
        {"c10::Float8_e4m3fnuz", "bytes"},
        {"float**", "bytes"},
        {"long double", "bytes"},
        {"Accessor<float, 2>", "bytes"},
        {"void*", "bytes"},
        {"", "bytes"},
        {"invert(Iterator&)::{lambda(bool)#1}", "bytes"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(code_element_name(code_element_of_type(cases[i][0])).text, cases[i][1]);
}

TEST(people_spell_types_in_many_ways)
{
    const char *cases[][2] = {
        {"f32x4", "f32x4"}, {"FP16", "f16"},     {"float16", "f16"},     {"torch.bfloat16", "bf16"},
        {"np.int8", "i8"},  {" uint32 ", "u32"}, {"float4", "f32x4"},    {"unsigned char", "u8"},
        {"e4m3", "f8e4m3"}, {"double", "f64"},   {"bytes", "bytes"},     {"bf16x2", "bf16x2"},
        {"float32", "f32"}, {"bool", "bool"},    {"complex64", "f32x2"},
    };
    struct code_element element;
    struct error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(code_element_parse(cases[i][0], &element, &error), &error);
        assert_string_equal(code_element_name(element).text, cases[i][1]);
    }
    const char *wrong[] = {"", "f33", "float5", "f32x0", "f32x99", "i128", "f321", "real"};
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        if (code_element_parse(wrong[i], &element, &error))
            fail_msg("'%s' was taken", wrong[i]);
        assert_contains(error.message, "unknown type");
    }
}

TEST(kernel_names_hint_at_types)
{
    const char *cases[][2] = {
        {"_ZN2at6native29vectorized_elementwise_kernelILi8ENS0_15CUDAFunctor_addIN3c108BFloat16EEE"
         "St5arrayIPcLm3EEEEviT0_T1_",
         "bf16"},
        {"_ZN2at6native29vectorized_elementwise_kernelILi2ENS0_11FillFunctorIlEESt5arrayIPcLm1EEEE"
         "viT0_T1_",
         "i64"},
        {"_Z6gatherIjfEvPT0_T_", "f32"},
        {"_Z4normIN3c104HalfEfEvPcd", "f16 f32"},
        {"sm90_xmma_fprop_implicit_gemm_bf16bf16_bf16f32_f32_nhwckrsc_nhwc", "bf16 f32"},
        {"cutlass_80_tensorop_s16816gemm_f16_64x64_32x6_nn_align8", "f16 f32"},
        {"cudnn_generated_fort_native_sdpa_sm90_flash_bprop_wgmma_f16_knob_26", "bf16 f16"},
        {"ampere_sgemm_128x64_nn", "f32"},
        {"nvjet_tst_128x256_64x4_2x1_v_bz_coopA_TNT", "bf16"},
        {"nvjet_sm90_qqhsh_128x128_128x6_2x1_v_bz_TNT", "f16 f8e4m3"},
        {"Cijk_Ailk_Bljk_HHS_BH_MT128x128x32", "f16"},
        {"triton_poi_fused_add_0", ""},
        {"_Z5scalePcf", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct code_hints hints = code_hints_of(cases[i][0]);
        char text[64] = "";
        for (uint32_t j = 0; j < hints.count; j++)
            sprintf(text + strlen(text), "%s%s", j ? " " : "", code_scalar_name(hints.scalars[j]));
        assert_string_equal(text, cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(symbols_are_demangled_or_left_alone),
        cmocka_unit_test(absurd_symbols_stay_mangled),
        cmocka_unit_test(declared_types_give_elements),
        cmocka_unit_test(people_spell_types_in_many_ways),
        cmocka_unit_test(kernel_names_hint_at_types),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

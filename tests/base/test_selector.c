#include "base/numbers.h"
#include "base/ranges.h"
#include "base/selector.h"
#include "support/unit.h"

/* The members from 1 to 12, as "x" and ".". */
static void assert_members(const char *text, const char *expected)
{
    struct ranges ranges = {0};
    struct error error;
    assert_ok(ranges_parse(text, &ranges, &error), &error);
    char members[13] = "";
    for (int number = 1; number <= 12; number++)
        members[number - 1] = ranges_contain(&ranges, number) ? 'x' : '.';
    assert_string_equal(members, expected);
    ranges_free(&ranges);
}

TEST(ranges_are_read_as_people_type_them)
{
    const char *spellings[] = {
        "1,5-8",         "[1, [5-8]]",       "1 5-8",
        " 1 , 5 - 8 ",   "5..8;1",           "[1],[5-6],[7-8]",
        "1,5,6-8,",      "'1, 5-8'",         "1,\u00a05\u20138",
        "8,5-7,6,1\r\n", "[\"1\", \"5-8\"]",
    };
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_members(spellings[i], "x...xxxx....");
    assert_members("10-", ".........xxx");
    assert_members("-3,1_2", "xxx........x");
    assert_members("11-,2-,4", ".xxxxxxxxxxx");
}

TEST(a_comma_before_three_digits_is_ambiguous)
{
    const char *ambiguous[] = {"1,500", "12,149", "7,1,200-300", "1-2,500"};
    const char *clear[] = {"1500", "1, 500", "1,50", "1,5000", "1000,500", ",500", "1_500"};
    for (size_t i = 0; i < COUNT_OF(ambiguous); i++)
        assert_true(ranges_are_ambiguous(ambiguous[i]));
    for (size_t i = 0; i < COUNT_OF(clear); i++)
        assert_false(ranges_are_ambiguous(clear[i]));
}

TEST(bad_ranges_are_refused_with_the_cause)
{
    const char *cases[][2] = {
        {"", "expected"},       {"[]", "expected"},
        {"-", "expected"},      {"1-2-3", "expected"},
        {"first", "expected"},  {"1.5", "expected"},
        {"0", "count from 1"},  {"8-5", "backwards"},
        {"1,000", "thousands"}, {"99999999999999999999", "too large"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct ranges ranges = {0};
        struct error error;
        assert_false(ranges_parse(cases[i][0], &ranges, &error));
        assert_contains(error.message, cases[i][1]);
        ranges_free(&ranges);
    }
}

/* Each letter is a launch of the kernel of that name, in capitals on a second device. */
static void assert_takes(const char *const rules[SELECTOR_RULES], enum selector_default unranged,
                         const char *launches, const char *expected)
{
    struct error error;
    struct selector *selector = selector_create(rules, unranged, &error);
    assert_ok(selector, &error);
    char taken[32] = "";
    for (size_t i = 0; launches[i]; i++) {
        char name[] = {launches[i] | 0x20, 0};
        struct selector_launch launch = {i + 1, launches[i] != name[0], name[0],
                                         selector_targets(selector, name)};
        taken[i] = ".x+"[selector_take(selector, launch)];
    }
    assert_string_equal(taken, expected);
    selector_free(selector);
}

#define RULES(...) ((const char *[SELECTOR_RULES]){__VA_ARGS__})

TEST(each_rule_chooses_its_launches)
{
    enum selector_default every = SELECTOR_EVERY_ITERATION, first = SELECTOR_FIRST_ITERATION;
    assert_takes(RULES([SELECTOR_INCLUDE] = "a|b"), every, "abcab", "xx.xx");
    assert_takes(RULES([SELECTOR_INCLUDE] = "a|b"), first, "abcabA", "xx...x");
    assert_takes(RULES([SELECTOR_INCLUDE] = "[ab]", [SELECTOR_EXCLUDE] = "b"), every, "abc", "x..");
    assert_takes(RULES([SELECTOR_ITERATIONS] = "2"), first, "aAbaAab", "...xx.x");
    assert_takes(RULES([SELECTOR_LAUNCH] = "2-3"), first, "aaaa", ".xx.");
    assert_takes(RULES([SELECTOR_LAUNCH] = "3-", [SELECTOR_ITERATIONS] = "2"), every, "aabb",
                 "...x");
}

TEST(consecutive_kernels_follow_on_their_device_and_a_match_extends_them)
{
    const char **rules = RULES([SELECTOR_INCLUDE] = "a", [SELECTOR_CONSECUTIVE] = "3");
    assert_takes(rules, SELECTOR_EVERY_ITERATION, "baBbbb", ".x.++.");
    assert_takes(rules, SELECTOR_EVERY_ITERATION, "ababbb", "x+x++.");
    assert_takes(RULES([SELECTOR_INCLUDE] = "a", [SELECTOR_CONSECUTIVE] = "0"),
                 SELECTOR_EVERY_ITERATION, "ab", "x.");
}

static bool finds(const char *pattern, const char *name)
{
    struct selector *selector = selector_create(RULES([SELECTOR_INCLUDE] = pattern), 0, NULL);
    assert_non_null(selector);
    bool found = selector_targets(selector, name);
    selector_free(selector);
    return found;
}

TEST(patterns_are_ecmascript)
{
    assert_true(finds("gemm_\\d+x[\\d]{2}\\b", "void gemm_128x64<float>(float*)"));
    assert_true(finds("^(?!.*reduce)\\w+?(?:_kernel)$", "copy_kernel"));
    assert_false(finds("^(?!.*reduce)", "all_reduce"));
    assert_true(finds("a.b", "a\xff"
                             "b"));
    struct error error;
    assert_null(selector_create(RULES([SELECTOR_EXCLUDE] = "*gemm*"), 0, &error));
    assert_contains(error.message, "--kernel-exclude-regex: '*gemm*' is not a regular expression");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_are_read_as_people_type_them),
        cmocka_unit_test(a_comma_before_three_digits_is_ambiguous),
        cmocka_unit_test(bad_ranges_are_refused_with_the_cause),
        cmocka_unit_test(each_rule_chooses_its_launches),
        cmocka_unit_test(consecutive_kernels_follow_on_their_device_and_a_match_extends_them),
        cmocka_unit_test(patterns_are_ecmascript),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}

#include "base/spans.h"
#include "support/unit.h"

#define NUMBERS 64

static void a_set_of_spans_agrees_with_a_set_of_bits(void **state)
{
    (void)state;
    struct spans spans = {0};
    uint64_t bits = 0, seed = 1;
    for (int round = 0; round < 10000; round++) {
        struct span span = {random_next(&seed) % NUMBERS, random_next(&seed) % NUMBERS};
        uint64_t mask = (((uint64_t)1 << span_size(span)) - 1) << span.begin;
        bool adds = random_next(&seed) % 2;
        bits = adds ? bits | mask : bits & ~mask;
        if (adds)
            assert_true(spans_add(&spans, span));
        else
            spans_remove(&spans, span);
        uint64_t listed = 0, end = 0;
        struct span all = {0, NUMBERS};
        spans_each (part, &spans, all) {
            assert_true(!listed || part.begin > end);
            listed |= (((uint64_t)1 << span_size(part)) - 1) << part.begin;
            end = part.end;
        }
        assert_int_equal(listed, bits);
    }
    spans_free(&spans);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_set_of_spans_agrees_with_a_set_of_bits)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}

/* Memory read as numbers. Indexes count scalars: divide by the lanes for a vector's element. */
#pragma once

#include "code/element.h"

/* b passes for a if |a - b| <= absolute + relative * |a|. Integers must always be equal. */
struct tolerance {
    double relative, absolute;
    bool given; /* without one, bits are compared; with one, all NaNs are alike, as are 0 and -0 */
};

/* A value is its bytes, zero-extended. */
uint64_t value_load(enum code_scalar scalar, const uint8_t *data);
double value_number(enum code_scalar scalar, uint64_t value);
/* The shortest text that tells it from its neighbours. */
struct short_text value_text(enum code_scalar scalar, uint64_t value);
bool values_agree(enum code_scalar scalar, uint64_t a, uint64_t b, struct tolerance tolerance);

struct value_pair {
    uint64_t index;
    uint64_t a, b;
};

#define VALUE_SAMPLES 8

/* Zero before the first comparison. */
struct value_differences {
    uint64_t compared;
    uint64_t differing; /* in their bits */
    uint64_t beyond;    /* the tolerance; all of `differing` without one */
    uint64_t special;   /* of those, the pairs with a NaN or an infinity, which have no error */
    double max_absolute, max_relative; /* relative to the larger of the two */
    uint64_t max_ulps;
    struct value_pair samples[VALUE_SAMPLES]; /* the first that are beyond the tolerance */
    struct value_pair worst;                  /* the one with max_absolute */
};

/* Adds to `differences`. The two have one size, and start at scalar `first_index`. */
void values_compare(enum code_scalar scalar, struct bytes a, struct bytes b, uint64_t first_index,
                    struct tolerance tolerance, struct value_differences *differences);

/* What untyped bytes most look like: f64, f32, bf16, f16, i64 or i32. Untyped if all are zero. */
enum code_scalar values_guess_type(struct bytes sample);

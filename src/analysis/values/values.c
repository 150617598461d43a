#include "analysis/values/values.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/numbers.h"

enum {
    EQUAL_STRETCH = 256 /* bytes that one memcmp may pass over */
};

uint64_t value_load(enum code_scalar scalar, const uint8_t *data)
{
    uint64_t value = 0;
    memcpy(&value, data, code_scalar_size(scalar));
    return value;
}

static uint64_t sign_bit(enum code_scalar scalar)
{
    return (uint64_t)1 << (8 * code_scalar_size(scalar) - 1);
}

static int64_t sign_extend(enum code_scalar scalar, uint64_t value)
{
    return (int64_t)((value ^ sign_bit(scalar)) - sign_bit(scalar));
}

static double small_float(uint64_t value, int exponent_bits, int fraction_bits, bool has_infinity)
{
    int top = (1 << exponent_bits) - 1, one = 1 << fraction_bits;
    int exponent = (int)(value >> fraction_bits) & top, fraction = (int)value & (one - 1);
    double magnitude =
        ldexp(exponent ? one + fraction : fraction, MAX(exponent, 1) - top / 2 - fraction_bits);
    if (exponent == top && (has_infinity || fraction == one - 1))
        magnitude = fraction ? NAN : INFINITY;
    return value >> (exponent_bits + fraction_bits) ? -magnitude : magnitude;
}

double value_number(enum code_scalar scalar, uint64_t value)
{
    union {
        uint64_t bits;
        double f64;
        float f32;
    } as = {scalar == CODE_BF16 ? value << 16 : value};
    switch (scalar) {
    case CODE_F8_E4M3:
        return small_float(value, 4, 3, false);
    case CODE_F8_E5M2:
        return small_float(value, 5, 2, true);
    case CODE_F16:
        return small_float(value, 5, 10, true);
    case CODE_BF16:
    case CODE_F32:
        return as.f32;
    case CODE_F64:
        return as.f64;
    default:
        return code_scalar_is_signed(scalar) ? (double)sign_extend(scalar, value) : (double)value;
    }
}

static bool is_nearest(enum code_scalar scalar, uint64_t value, double read)
{
    double distance = fabs(read - value_number(scalar, value));
    /* A neighbour that is no number compares false, and so is no rival. */
    return distance == 0 ||
           !(fabs(read - value_number(scalar, value + 1)) <= distance ||
             fabs(read - value_number(scalar, value - 1)) <= distance || isinf(read) || read == 0);
}

static struct short_text float_text(enum code_scalar scalar, uint64_t value)
{
    struct short_text out = {"nan"};
    double number = value_number(scalar, value);
    if (isnan(number))
        return out;
    /* Enough digits that 100 is not written 1e+02. */
    int digits = fabs(number) >= 1 && fabs(number) < 1e9 ? (int)log10(fabs(number)) + 1 : 1;
    do
        snprintf(out.text, sizeof out.text, "%.*g", digits, number);
    while (isfinite(number) && digits++ < 17 && !is_nearest(scalar, value, strtod(out.text, NULL)));
    return out;
}

struct short_text value_text(enum code_scalar scalar, uint64_t value)
{
    struct short_text out;
    if (code_scalar_is_float(scalar))
        return float_text(scalar, value);
    if (scalar == CODE_UNTYPED)
        snprintf(out.text, sizeof out.text, "0x%02" PRIx64, value);
    else if (code_scalar_is_signed(scalar))
        snprintf(out.text, sizeof out.text, "%" PRId64, sign_extend(scalar, value));
    else
        snprintf(out.text, sizeof out.text, "%" PRIu64, value);
    return out;
}

bool values_agree(enum code_scalar scalar, uint64_t a, uint64_t b, struct tolerance tolerance)
{
    if (a == b || !tolerance.given || !code_scalar_is_float(scalar))
        return a == b;
    double x = value_number(scalar, a), y = value_number(scalar, b);
    if (!isfinite(x) || !isfinite(y))
        return isnan(x) && isnan(y);
    return fabs(x - y) <= tolerance.absolute + tolerance.relative * fabs(x);
}

/* Numbers in their order, with neighbours one apart. */
static uint64_t ordinal(enum code_scalar scalar, uint64_t value)
{
    uint64_t sign = sign_bit(scalar);
    if (code_scalar_is_float(scalar))
        return value & sign ? sign - (value ^ sign) : sign + value;
    return code_scalar_is_signed(scalar) ? value ^ sign : value;
}

static void add_difference(enum code_scalar scalar, struct value_pair pair,
                           struct tolerance tolerance, struct value_differences *differences)
{
    differences->differing++;
    bool beyond = !values_agree(scalar, pair.a, pair.b, tolerance);
    if (beyond && differences->beyond++ < VALUE_SAMPLES)
        differences->samples[differences->beyond - 1] = pair;

    double x = value_number(scalar, pair.a), y = value_number(scalar, pair.b);
    if (!isfinite(x) || !isfinite(y)) {
        differences->special += beyond;
        return;
    }
    uint64_t from = ordinal(scalar, pair.a), to = ordinal(scalar, pair.b);
    uint64_t ulps = MAX(from, to) - MIN(from, to);
    double absolute = code_scalar_is_float(scalar) ? fabs(x - y) : (double)ulps;
    differences->max_ulps = MAX(differences->max_ulps, ulps);
    if (absolute > differences->max_absolute) {
        differences->max_absolute = absolute;
        differences->worst = pair;
    }
    if (absolute > 0)
        differences->max_relative =
            fmax(differences->max_relative, absolute / fmax(fabs(x), fabs(y)));
}

void values_compare(enum code_scalar scalar, struct bytes a, struct bytes b, uint64_t first_index,
                    struct tolerance tolerance, struct value_differences *differences)
{
    size_t step = code_scalar_size(scalar), size = round_down(a.size, step);
    differences->compared += size / step;
    for (size_t start = 0; start < size; start += EQUAL_STRETCH) {
        size_t end = MIN(size, start + EQUAL_STRETCH);
        if (memcmp(a.data + start, b.data + start, end - start) == 0)
            continue;
        for (size_t at = start; at < end; at += step) {
            struct value_pair pair = {first_index + at / step, value_load(scalar, a.data + at),
                                      value_load(scalar, b.data + at)};
            if (pair.a != pair.b)
                add_difference(scalar, pair, tolerance, differences);
        }
    }
}

/*
 * The 16-bit halves at one place in each 8-byte word, by the bits that would be a bf16's exponent.
 * The top of a float has few of those values; the middle of one has all 256.
 */
struct half_counts {
    size_t nonzero;
    double spread; /* mean distance from the mean */
};

static struct half_counts count_halves(struct bytes sample, size_t place)
{
    size_t counts[256] = {0};
    struct half_counts counted = {0};
    double sum = 0;
    for (size_t at = 2 * place; at + 2 <= sample.size; at += 8) {
        uint64_t exponent = value_load(CODE_U16, sample.data + at) >> 7 & 0xff;
        counts[exponent]++;
        counted.nonzero += exponent != 0;
        sum += (double)exponent;
    }
    for (size_t exponent = 1; exponent < 256 && counted.nonzero; exponent++)
        counted.spread += (double)counts[exponent] / (double)counted.nonzero *
                          fabs((double)exponent - sum / (double)counted.nonzero);
    return counted;
}

static bool are_small_integers(struct bytes sample, enum code_scalar scalar, int64_t limit)
{
    size_t step = code_scalar_size(scalar);
    for (size_t at = 0; at + step <= sample.size; at += step) {
        int64_t value = sign_extend(scalar, value_load(scalar, sample.data + at));
        if (value < -limit || value > limit)
            return false;
    }
    return sample.size >= step;
}

static bool are_flags(struct bytes sample)
{
    for (size_t at = 0; at < sample.size; at++)
        if (sample.data[at] > 1)
            return false;
    return true;
}

/* Round numbers leave the lower halves zero, or nearly all of them. */
static bool starts_floats(struct half_counts half, struct half_counts top)
{
    return half.spread < 30 && half.nonzero * 4 > top.nonzero;
}

enum code_scalar values_guess_type(struct bytes sample)
{
    if (are_small_integers(sample, CODE_I8, 0) || sample.size < 4)
        return CODE_UNTYPED;
    if (are_small_integers(sample, CODE_I64, INT32_MAX) && sample.size % 8 == 0)
        return CODE_I64;
    if (are_small_integers(sample, CODE_I32, 1 << 23))
        return CODE_I32;
    if (are_flags(sample))
        return CODE_BOOL;
    struct half_counts low = count_halves(sample, 0), high = count_halves(sample, 1);
    struct half_counts top = count_halves(sample, 3);
    if (top.spread >= 30)
        return CODE_UNTYPED;
    if (!starts_floats(high, top))
        return CODE_F64;
    /* Too few halves have no spread to speak of, whatever they are. */
    if (low.nonzero < 16 || !starts_floats(low, top))
        return CODE_F32;
    if (low.spread > 4 * (high.spread + 1))
        return CODE_F32;
    return low.spread < 5 ? CODE_BF16 : CODE_F16;
}

/*
 * The figures here follow from the formats. Of random 16-bit halves, such as the lower ones of
 * ordinary f32, 1 in 32 is an f16 NaN and 1 in 256 a bf16 NaN. A computed f32 NaN is 0x7fc00000 or,
 * on NVIDIA's GPUs, 0x7fffffff, which counts exactly as the integer -1 does.
 */
#include "analysis/nan/specials.h"

struct nans {
    uint64_t f16, low, f32, f64;
    uint64_t huge;      /* halves that are NaNs or infinities as bf16, and so NaNs as f16 */
    uint64_t fractions; /* the other f16 NaNs */
};

static struct nans nans_of(const struct specials *specials)
{
    const uint32_t *all = specials->counts;
    struct nans nans = {all[DIGEST_F16_NAN], all[DIGEST_BF16_LOW_NAN], all[DIGEST_F32_NAN],
                        .f64 = all[DIGEST_F64_NAN]};
    nans.huge = nans.low + nans.f32 + all[DIGEST_BF16_LOW_INF] + all[DIGEST_F32_INF];
    nans.fractions = nans.f16 - MIN(nans.f16, nans.huge);
    return nans;
}

uint64_t specials_count(const struct specials *specials, enum special_kind kind,
                        enum code_scalar scalar)
{
    const uint32_t *own = specials->counts + kind;
    switch (scalar) {
    case CODE_F16:
        return own[DIGEST_F16_NAN];
    case CODE_BF16:
        return (uint64_t)own[DIGEST_BF16_LOW_NAN] + own[DIGEST_F32_NAN];
    case CODE_F32:
        return own[DIGEST_F32_NAN];
    case CODE_F64:
        return own[DIGEST_F64_NAN];
    default:
        return 0;
    }
}

bool specials_fit_integers(const struct specials *specials)
{
    struct nans nans = nans_of(specials);
    return nans.low || nans.f16 > nans.f32;
}

bool specials_suggest_wide_floats(const struct specials *specials)
{
    struct nans nans = nans_of(specials);
    return nans.f16 != nans.huge;
}

bool hints_have_integers(const struct code_hints *hints)
{
    for (uint32_t i = 0; i < hints->count; i++)
        if (!code_scalar_is_float(hints->scalars[i]) && hints->scalars[i] != CODE_BOOL)
            return true;
    return false;
}

/* Whether the counts are what wider floats, or random bits, would give. */
static bool looks_like_noise(const struct evidence *evidence, enum code_scalar scalar)
{
    struct nans all = nans_of(&evidence->background), found = nans_of(&evidence->found);
    switch (scalar) {
    case CODE_BF16:
        return all.fractions && !(found.f32 && !all.low);
    case CODE_F16:
        return all.huge > all.f32 && all.f16 > 4 * all.huge;
    case CODE_F32:
        return all.f32 >= 8 && all.f32 < 2 * all.low && all.low < 3 * all.f32 &&
               all.f16 > (all.f32 < 128 ? 8 * all.f32 : 10 * all.low);
    default:
        return false;
    }
}

/*
 * NaNs of one of the two computed kinds, alone or among ordinary f32 values. Ordinary f64 values
 * have an f32 NaN for every 24 of f16, so among fractions there must be far fewer or far more.
 */
static bool looks_like_f32(const struct evidence *evidence)
{
    struct nans nans = nans_of(&evidence->background);
    if (nans.f32 < evidence->found.counts[DIGEST_F32_NAN])
        nans = nans_of(&evidence->found);
    uint64_t words = evidence->size / 4, others = words - MIN(words, nans.f32);
    bool alone = nans.f16 == nans.huge && !nans.low && (nans.f32 > 1 || words < 2 || words > 256);
    bool few = nans.f16 > 4 * nans.huge && nans.f16 > 64 * nans.f32 + 256;
    bool many = nans.fractions >= 16 && nans.fractions * 64 > others &&
                nans.fractions * 24 < others && (nans.low >= nans.f32 || !nans.f64) &&
                nans.f32 >= 128;
    return nans.f32 && (alone || few || many);
}

/* Negative integers of many sizes share an upper half, and differ in the lower. */
static bool looks_like_integers(const struct evidence *evidence)
{
    struct nans nans = nans_of(&evidence->found);
    return nans.f32 >= 16 && 2 * nans.low < nans.f32 && nans.f64 && nans.f64 < nans.f32 &&
           nans.fractions;
}

static struct reading read_as(const struct evidence *evidence, enum special_kind kind,
                              enum code_scalar scalar, enum belief belief)
{
    return (struct reading){specials_count(&evidence->found, kind, scalar), scalar, belief};
}

static struct reading read_untyped(const struct evidence *evidence)
{
    struct nans nans = nans_of(&evidence->found);
    if (looks_like_noise(evidence, CODE_F32) || looks_like_integers(evidence))
        return read_as(evidence, SPECIAL_NAN, CODE_F32, BELIEF_UNLIKELY);
    if (nans.f32)
        return read_as(evidence, SPECIAL_NAN,
                       nans.f64 == nans.f32 && !nans.low ? CODE_F64 : CODE_F32,
                       looks_like_f32(evidence) ? BELIEF_LIKELY : BELIEF_OPEN);
    if (evidence->exact && nans.f16 > evidence->size / 4 && nans.f16 > 1)
        return read_as(evidence, SPECIAL_NAN, CODE_F16, BELIEF_OPEN);
    if (looks_like_noise(evidence, CODE_BF16))
        return (struct reading){0};
    /* This many f32 values would have had other halves that are f16 NaNs. */
    bool is_large = evidence->exact && evidence->size >= 1024;
    return read_as(evidence, SPECIAL_NAN, CODE_BF16, is_large ? BELIEF_OPEN : BELIEF_UNLIKELY);
}

static struct reading read_as_hinted(const struct evidence *evidence, enum special_kind kind,
                                     enum code_scalar scalar)
{
    const struct code_hints *hints = evidence->hints;
    bool has_wide = specials_count(&evidence->found, kind, CODE_F32);
    bool is_narrow = code_scalar_size(scalar) == 2;
    if (looks_like_noise(evidence, scalar))
        return is_narrow && !has_wide ? (struct reading){0}
                                      : read_as(evidence, kind, scalar, BELIEF_UNLIKELY);
    /* A few lower halves of a small f32 tensor cannot be told from 16-bit NaNs. */
    if (is_narrow && !has_wide && (hints->count > 1 || scalar == CODE_F16) &&
        evidence->size < 4UL * DIGEST_CHUNK_SIZE)
        return read_as(evidence, kind, scalar, BELIEF_UNLIKELY);
    if (hints_mention(hints, CODE_F64) && scalar != CODE_F64 &&
        !specials_count(&evidence->found, kind, CODE_F64) && !looks_like_f32(evidence))
        return read_as(evidence, kind, scalar, BELIEF_UNLIKELY);
    bool integers_lead = hints_have_integers(hints) && !code_scalar_is_float(hints->scalars[0]);
    return read_as(evidence, kind, scalar, integers_lead ? BELIEF_UNLIKELY : BELIEF_LIKELY);
}

struct reading specials_read(const struct evidence *evidence, enum special_kind kind)
{
    struct reading best = {0};
    if (evidence->source >= TYPE_DECLARED)
        return read_as(evidence, kind, evidence->scalar, BELIEF_CERTAIN);
    if (evidence->source != TYPE_FROM_KERNEL_NAME)
        return kind == SPECIAL_NAN ? read_untyped(evidence) : best;
    for (uint32_t i = 0; i < evidence->hints->count; i++) {
        struct reading reading = read_as_hinted(evidence, kind, evidence->hints->scalars[i]);
        if (reading.count && (!best.count || reading.belief > best.belief))
            best = reading;
    }
    return best;
}

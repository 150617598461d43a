/* What counts of NaN and infinity bit patterns mean, given what is known of the memory's type. */
#pragma once

#include "analysis/nan/nan.h"

enum special_kind {
    SPECIAL_NAN = DIGEST_F16_NAN,
    SPECIAL_INFINITY = DIGEST_F16_INF,
};

struct specials {
    uint32_t counts[DIGEST_SPECIALS];
};

enum belief {
    BELIEF_UNLIKELY, /* integers, random bits or wider floats explain the counts better */
    BELIEF_OPEN,     /* only the type can tell */
    BELIEF_LIKELY,
    BELIEF_CERTAIN,
};

struct reading {
    uint64_t count; /* 0: there are none */
    enum code_scalar scalar;
    enum belief belief;
};

/* Counts, and what bears on them. */
struct evidence {
    struct specials found;
    struct specials background; /* those that best show what the other bytes are like */
    uint64_t size;              /* of the bytes counted, at most */
    bool exact;                 /* `found` is all that they hold, and not only what they gained */
    enum code_scalar scalar;
    enum type_source source;
    const struct code_hints *hints; /* with TYPE_FROM_KERNEL_NAME */
};

uint64_t specials_count(const struct specials *specials, enum special_kind kind,
                        enum code_scalar scalar);
struct reading specials_read(const struct evidence *evidence, enum special_kind kind);
/* Whether small negative integers would give these NaN counts too. */
bool specials_fit_integers(const struct specials *specials);
/* Whether the counts are as the lower halves of f32 make them, and bf16 values do not. */
bool specials_suggest_wide_floats(const struct specials *specials);
bool hints_have_integers(const struct code_hints *hints);

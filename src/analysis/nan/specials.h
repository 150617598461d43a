/* Judging one scan's counts of NaNs or infinities, given what is known of the memory's type. */
#pragma once

#include "analysis/nan/nan.h"

enum special_kind {
    SPECIAL_NAN,
    SPECIAL_INFINITY,
};

struct special_verdict {
    uint64_t count; /* 0: there is nothing to tell */
    enum nan_confidence confidence;
    struct op_buffer buffer; /* with the type that the count assumes */
    bool has_element;
    int64_t element;
};

/* False where no reading of the scan has any, so that its types need not be looked up. */
bool specials_are_possible(const struct tape_scan *scan, enum special_kind kind);
/* How many the scan gained if its memory has this type. */
uint64_t specials_gained(const struct tape_scan *scan, enum special_kind kind,
                         enum code_scalar scalar);
/* Whether the counts moved as the lower halves of f32 move them, and bf16 values do not. */
bool specials_suggest_wide_floats(const struct tape_scan *scan);
/*
 * `buffers` are the operation's. Stored values, where there are any, decide.
 * `writes_wide_floats`: some scan of this kernel has suggested so, whatever its name says.
 */
bool specials_judge(struct view *view, const struct tape_op *op, const struct tape_scan *scan,
                    const struct op_buffers *buffers, enum special_kind kind,
                    bool writes_wide_floats, struct special_verdict *verdict, struct error *error);

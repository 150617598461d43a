/* The buffers of one operation, each with the NaNs and infinities that it holds afterwards. */
#pragma once

#include "analysis/nan/specials.h"
#include "flow/flow.h"

struct operand {
    struct op_buffer buffer;
    struct area own;     /* its tensor; without one, as far as the next pointer */
    struct area written; /* the part that the operation may have written */
    uint64_t start;      /* its pointer, counted as the areas are */
    uint64_t unread_since;
    bool tight;     /* `own` holds no other buffer */
    bool fresh;     /* its buffer was just handed out */
    bool is_input;  /* the operation can depend on what it held */
    bool changed;   /* some byte of it did */
    bool rewritten; /* every chunk of it did, or it is the whole of a copy's or set's destination */
    bool shared;    /* an unordered operation may be the writer instead */
    bool scratch;   /* memory that a framework's operator uses, and that is none of its tensors */
    bool uncounted; /* it may hold NaNs that no count shows, as 8-bit floats do */

    bool measured; /* `value` has the counts of a buffer that takes in `own` */
    bool whole;    /* and that buffer is `own` */
    bool all_held; /* `held` has the counts of every chunk of `written` */
    struct specials value, gained, held;

    struct reading nans, infinities;
    bool is_new;     /* some of the NaNs were not there before */
    bool stored;     /* the readings are of its stored values */
    int64_t element; /* of those, the first NaN */
};

/* Zero but for the first two fields. */
struct operands {
    struct view *view;
    const struct type_overrides *types;
    ARRAY(struct operand) list; /* a copy's destination comes before its source */
    struct op_buffers buffers;
    struct area_map written_as; /* the type that memory was last written as */
    struct map wide_writers; /* kernels seen to write f32, as a 16-bit GEMM does to its scratch */
};

/* Replaces the list. It is to be called for every step, in order. */
bool operands_list(struct operands *operands, const struct flow_step *step, struct error *error);
void operands_free(struct operands *operands);

bool operand_is_8_bit_float(const struct operand *operand);

static inline bool operand_is_written(const struct operand *operand)
{
    return !span_is_empty(operand->written.span);
}

static inline bool operand_is_typed(const struct operand *operand)
{
    return operand->buffer.source >= TYPE_DECLARED;
}

static inline bool operand_has_nans(const struct operand *operand)
{
    return operand->nans.count && operand->nans.belief >= BELIEF_LIKELY;
}

/* Without bounds, other buffers lie behind a pointer too. */
static inline bool operand_is_aimed_at(const struct operand *operand, struct span span)
{
    return operand->tight || (span.begin <= operand->start && operand->start < span.end);
}

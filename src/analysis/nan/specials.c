#include "analysis/nan/specials.h"

#include <math.h>

#include "analysis/values/stored.h"

/* A set of counts, for NaNs or for infinities. */
struct counts {
    uint64_t f16, bf16_low, f32, f64;
    uint64_t huge;     /* bf16 NaNs and infinities together: all of them are NaNs as f16 */
    uint64_t huge_low; /* those of them in the lower half of a word */
    uint64_t f16_nans;
};

static struct counts counts_of(const uint32_t all[DIGEST_SPECIALS], enum special_kind kind)
{
    const uint32_t *own = all + (kind == SPECIAL_NAN ? 0 : DIGEST_F16_INF);
    return (struct counts){
        .f16 = own[DIGEST_F16_NAN],
        .bf16_low = own[DIGEST_BF16_LOW_NAN],
        .f32 = own[DIGEST_F32_NAN],
        .f64 = own[DIGEST_F64_NAN],
        .huge = (uint64_t)all[DIGEST_BF16_LOW_NAN] + all[DIGEST_F32_NAN] +
                all[DIGEST_BF16_LOW_INF] + all[DIGEST_F32_INF],
        .huge_low = (uint64_t)all[DIGEST_BF16_LOW_NAN] + all[DIGEST_BF16_LOW_INF],
        .f16_nans = all[DIGEST_F16_NAN],
    };
}

static uint64_t count_as(struct counts counts, enum code_scalar scalar)
{
    switch (scalar) {
    case CODE_F16:
        return counts.f16;
    case CODE_BF16:
        return counts.bf16_low + counts.f32;
    case CODE_F32:
        return counts.f32;
    case CODE_F64:
        return counts.f64;
    default:
        return 0;
    }
}

uint64_t specials_gained(const struct tape_scan *scan, enum special_kind kind,
                         enum code_scalar scalar)
{
    return count_as(counts_of(scan->gained, kind), scalar);
}

bool specials_are_possible(const struct tape_scan *scan, enum special_kind kind)
{
    struct counts gained = counts_of(scan->gained, kind), held = counts_of(scan->held, kind);
    return gained.f16 || gained.bf16_low || gained.f32 || gained.f64 || held.f16 || held.bf16_low ||
           held.f32 || held.f64;
}

bool specials_suggest_wide_floats(const struct tape_scan *scan)
{
    struct counts gained = counts_of(scan->gained, SPECIAL_NAN);
    return gained.f16_nans != gained.huge;
}

/* Everything that bears on one reading of one scan. */
struct evidence {
    const struct tape_scan *scan;
    struct counts gained, held;
    enum special_kind kind;
    bool writes_wide_floats;
    bool rewritten; /* the buffer's bounds are known, and all its chunks changed */
};

/*
 * Whether the counts are what floats of another width, or random bits, would give. In the lower
 * half of an f32, one value in 32 is an f16 NaN and one in 256 a bf16 NaN.
 */
static bool looks_like_noise(const struct evidence *evidence, enum code_scalar scalar)
{
    bool interior = evidence->held.f16_nans > 0;
    struct counts counts = interior ? evidence->held : evidence->gained;
    uint64_t chunks = evidence->scan->changed_chunks;
    switch (scalar) {
    case CODE_BF16:
        return counts.f16_nans > counts.huge && !(evidence->gained.f32 && !counts.bf16_low);
    case CODE_F16:
        return counts.huge_low && counts.f16_nans > 4 * counts.huge;
    case CODE_F32:
        return counts.f32 >= 8 && counts.f32 < 64 * chunks && counts.f32 < 2 * counts.bf16_low &&
               counts.bf16_low < 3 * counts.f32 && counts.f16_nans > 8 * counts.f32;
    default:
        return false;
    }
}

/* Counts that no small negative integer, no 0xff byte and no valid f32 would give. */
static bool looks_like_f32(const struct evidence *evidence)
{
    struct counts gained = evidence->gained;
    bool quiet_pattern = gained.f16_nans == gained.huge && !gained.bf16_low;
    bool among_fractions =
        gained.f16_nans > 8 * gained.huge / 2 && gained.f16_nans > 64 * gained.f32;
    return gained.f32 && (quiet_pattern || among_fractions);
}

static void consider(struct special_verdict *best, const struct op_buffer *buffer,
                     enum code_scalar scalar, uint64_t count, enum nan_confidence confidence)
{
    if (!count || (best->count && confidence <= best->confidence))
        return;
    *best = (struct special_verdict){.count = count, .confidence = confidence, .buffer = *buffer};
    best->buffer.element.scalar = scalar;
}

static void judge_declared(const struct evidence *evidence, const struct op_buffer *buffer,
                           struct special_verdict *best)
{
    enum code_scalar scalar = buffer->element.scalar;
    bool noise = looks_like_noise(evidence, scalar) && buffer->source != TYPE_FROM_USER;
    /* A scan that follows shortcuts may also catch an earlier write of some other type. */
    if (noise && scalar != CODE_F32 && !(evidence->scan->flags & TAPE_SCAN_PARTIAL))
        noise = false;
    consider(best, buffer, scalar, count_as(evidence->gained, scalar),
             noise ? NAN_POSSIBLE : NAN_CERTAIN);
    consider(best, buffer, scalar, count_as(evidence->held, scalar),
             evidence->rewritten && !noise ? NAN_LIKELY : NAN_POSSIBLE);
}

static void judge_hinted(const struct evidence *evidence, const struct op_buffer *buffer,
                         const struct code_hints *hints, struct special_verdict *best)
{
    bool has_integers = false, has_f64 = false, has_f32 = evidence->writes_wide_floats;
    for (uint32_t i = 0; i < hints->count; i++) {
        has_integers |= !code_scalar_is_float(hints->scalars[i]) && hints->scalars[i] != CODE_BOOL;
        has_f64 |= hints->scalars[i] == CODE_F64;
        has_f32 |= hints->scalars[i] == CODE_F32;
    }
    for (uint32_t i = 0; i < hints->count; i++) {
        enum code_scalar scalar = hints->scalars[i];
        uint64_t count = count_as(evidence->gained, scalar);
        struct counts counts = count ? evidence->gained : evidence->held;
        bool narrow = scalar == CODE_BF16 || scalar == CODE_F16;
        bool noise = looks_like_noise(evidence, scalar);
        if (noise && narrow && !counts.f32)
            continue;
        /* A few lower halves of a small f32 tensor cannot be told from 16-bit NaNs. */
        bool ambiguous = narrow && !counts.f32 &&
                         (has_f32 || hints->count > 1 || scalar == CODE_F16) &&
                         evidence->scan->changed_chunks < 4;
        ambiguous |= has_f64 && scalar != CODE_F64 && !counts.f64 && !looks_like_f32(evidence);
        ambiguous |= has_integers && !code_scalar_is_float(hints->scalars[0]);
        bool likely = !noise && !ambiguous && (count || evidence->rewritten);
        consider(best, buffer, scalar, count_as(counts, scalar),
                 likely ? NAN_LIKELY : NAN_POSSIBLE);
    }
}

static void judge_untyped(const struct evidence *evidence, const struct op_buffer *buffer,
                          bool by_kernel, struct special_verdict *best)
{
    if (!looks_like_noise(evidence, CODE_F32))
        consider(best, buffer, CODE_F32, evidence->gained.f32,
                 by_kernel && evidence->kind == SPECIAL_NAN && looks_like_f32(evidence)
                     ? NAN_LIKELY
                     : NAN_POSSIBLE);
    if (!looks_like_noise(evidence, CODE_BF16))
        consider(best, buffer, CODE_BF16, evidence->gained.bf16_low, NAN_POSSIBLE);
}

struct search {
    enum code_scalar scalar;
    enum special_kind kind;
    uint64_t count, first;
};

static bool is_special(const struct search *search, uint64_t value)
{
    double number = value_number(search->scalar, value);
    return search->kind == SPECIAL_NAN ? isnan(number) : isinf(number);
}

static void search_block(struct bytes before, struct bytes after, uint64_t first_index,
                         void *context)
{
    struct search *search = context;
    size_t step = code_scalar_size(search->scalar);
    for (size_t at = 0; at < after.size; at += step) {
        uint64_t value = value_load(search->scalar, after.data + at);
        if (value != value_load(search->scalar, before.data + at) && is_special(search, value) &&
            !search->count++)
            search->first = first_index + at / step;
    }
}

/* Sets `decided` if the buffer's values before and after were stored. */
static bool judge_stored(struct view *view, const struct tape_op *op,
                         const struct op_buffer *buffer, enum special_kind kind,
                         struct special_verdict *best, bool *decided, struct error *error)
{
    struct search search = {.scalar = buffer->element.scalar, .kind = kind};
    struct buffer_comparison changes;
    *decided = false;
    if (!op->snapshot_count || !code_scalar_is_float(search.scalar))
        return true;
    if (!stored_changes_walk(view, op, buffer, &changes, search_block, &search, decided, error))
        return false;
    enum nan_confidence confidence = buffer->source >= TYPE_DECLARED ? NAN_CERTAIN : NAN_LIKELY;
    if (search.count && (!best->count || confidence > best->confidence)) {
        uint32_t lane;
        *best = (struct special_verdict){search.count, confidence, *buffer, true,
                                         buffer_comparison_element(&changes, search.first, &lane)};
    }
    return true;
}

static bool judge_buffer(struct view *view, const struct tape_op *op, struct evidence *evidence,
                         struct op_buffer buffer, struct special_verdict *best, bool *decided,
                         struct error *error)
{
    struct op_buffer typed = buffer;
    if ((op->snapshot_count && op->type == TAPE_OP_LAUNCH &&
         !op_buffer_guess_type(view, op, &typed, error)) ||
        !judge_stored(view, op, &typed, evidence->kind, best, decided, error))
        return false;
    if (*decided)
        return true;
    bool bounded = buffer.pointer && buffer.pointer->flags & TAPE_POINTER_BOUNDED;
    evidence->rewritten = bounded && (uint64_t)evidence->scan->changed_chunks * DIGEST_CHUNK_SIZE >=
                                         span_size(evidence->scan->read);
    if (buffer.source >= TYPE_DECLARED)
        judge_declared(evidence, &buffer, best);
    else if (buffer.source == TYPE_FROM_KERNEL_NAME)
        judge_hinted(evidence, &buffer, &view_signature(view, op)->hints, best);
    else
        judge_untyped(evidence, &buffer, op->type == TAPE_OP_LAUNCH, best);
    return true;
}

bool specials_judge(struct view *view, const struct tape_op *op, const struct tape_scan *scan,
                    const struct op_buffers *buffers, enum special_kind kind,
                    bool writes_wide_floats, struct special_verdict *verdict, struct error *error)
{
    struct evidence evidence = {
        scan, counts_of(scan->gained, kind), counts_of(scan->held, kind), kind, writes_wide_floats,
        false};
    struct span changed = view_addresses(view, scan->allocation, scan->changed);
    bool any_writable = false, disputed = false;
    array_each (buffer, &buffers->list)
        any_writable |= !buffer->read_only && span_overlaps(buffer->share, changed);
    *verdict = (struct special_verdict){0};
    array_each (buffer, &buffers->list) {
        if (!span_overlaps(buffer->share, changed) || (buffer->read_only && any_writable))
            continue;
        struct special_verdict own = {0};
        bool decided;
        if (!judge_buffer(view, op, &evidence, *buffer, &own, &decided, error))
            return false;
        /* One scan has one set of counts, and this buffer's ordinary values may explain them. */
        disputed |= !decided && buffer->source == TYPE_DECLARED && !own.count &&
                    (evidence.gained.f32 == 0 || code_scalar_is_signed(buffer->element.scalar) ||
                     buffer->element.scalar == CODE_F64);
        if (own.count && (!verdict->count || own.confidence > verdict->confidence))
            *verdict = own;
    }
    if (disputed && !verdict->has_element && verdict->buffer.source != TYPE_FROM_USER)
        verdict->confidence =
            looks_like_f32(&evidence) ? MIN(verdict->confidence, NAN_LIKELY) : NAN_POSSIBLE;
    return true;
}

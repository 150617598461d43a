#include "capture/plan/nans.h"

#include "capture/plan/pointees.h"
#include "capture/plan/values.h"

/* Sets of digest_special: the counts that make up the NaNs of a type. */
enum {
    NO_FLOAT = 0,
    WIDE_FLOATS = 1 << DIGEST_F32_NAN | 1 << DIGEST_F64_NAN,
    UNTYPED = 1 << DIGEST_SPECIALS,
};

struct kernel_nans {
    unsigned untyped_seen; /* the counts that have risen in its untyped memory */
    bool fills;            /* as PyTorch's does to empty tensors, on purpose */
};

static struct {
    ARRAY(uint16_t) tensors; /* by id, from 1 */
    ARRAY(bool) is_backward; /* by context, likewise */
    bool has_loss_scaler;
    struct map kernels;
} nans;
FORGET_AT_FORK(nans)

static unsigned counts_of(enum code_scalar scalar)
{
    static const uint16_t counts[CODE_SCALARS] = {[CODE_UNTYPED] = UNTYPED,
                                                  [CODE_F16] = 1 << DIGEST_F16_NAN,
                                                  [CODE_BF16] = 1 << DIGEST_BF16_LOW_NAN |
                                                                1 << DIGEST_F32_NAN,
                                                  [CODE_F32] = 1 << DIGEST_F32_NAN,
                                                  [CODE_F64] = 1 << DIGEST_F64_NAN};
    return counts[scalar];
}

void nans_note_tensor(const struct tape_tensor *tensor)
{
    struct code_element element;
    if (nans_are_watched() &&
        !array_push(&nans.tensors, code_element_parse(tensor->type, &element, NULL)
                                       ? counts_of(element.scalar)
                                       : NO_FLOAT))
        recorder_run_out_of_memory();
}

void nans_note_context(const struct tape_context *context)
{
    if (!nans_are_watched())
        return;
    nans.has_loss_scaler |= strstr(context->operator_name ?: "", "non_finite_check") != NULL;
    if (!array_push(&nans.is_backward, context->phase == TAPE_PHASE_BACKWARD))
        recorder_run_out_of_memory();
}

static bool are_expected_of(const struct capture_op *op)
{
    uint32_t index = op->tape.context - 1;
    return nans.has_loss_scaler && index < nans.is_backward.count && nans.is_backward.items[index];
}

static unsigned counts_of_tensor(uint32_t id)
{
    return id - 1 < nans.tensors.count ? nans.tensors.items[id - 1] : UNTYPED;
}

/* Null when memory runs out. */
static struct kernel_nans *describe_kernel(const struct tape_kernel *layout)
{
    struct kernel_nans *kernel = map_get_pointer(&nans.kernels, layout->id);
    if (kernel || !(kernel = calloc(1, sizeof *kernel)))
        return kernel;
    kernel->fills = strstr(layout->symbol, "FillFunctor");
    if (map_put_pointer(&nans.kernels, layout->id, kernel))
        return kernel;
    free(kernel);
    return NULL;
}

static uint64_t sum_of(const uint32_t counts[DIGEST_SPECIALS], unsigned wanted)
{
    uint64_t sum = 0;
    for (wanted &= ~(unsigned)UNTYPED; wanted; wanted &= wanted - 1)
        sum += counts[__builtin_ctz(wanted)];
    return sum;
}

static unsigned counts_of_pointer(const struct capture_op *op, const struct tape_pointer *pointer)
{
    return pointer->tensor ? counts_of_tensor(pointer->tensor)
                           : counts_of(pointee_of(&op->kernel->layout, pointer));
}

/* What a result says of the NaNs in the buffer behind one pointer. */
struct tally {
    bool changed, is_measured;
    uint64_t gained, held;
};

static struct span buffer_of(const struct capture_op *op, size_t index)
{
    const struct tape_pointer *pointer = &op->pointers.items[index];
    uint64_t address = op->addresses.items[index];
    return (struct span){address - pointer->before, address + pointer->after};
}

/* Or the count of values. They come in the order of the pointers, so the search begins at `near`.
 */
static size_t find_value(const struct capture_op *op, struct span buffer, size_t near)
{
    size_t count = op->values.count;
    for (size_t i = 0; i < count; i++, near++) {
        near = near < count ? near : 0;
        if (op->value_addresses.items[near].begin == buffer.begin)
            return near;
    }
    return count;
}

/* A neighbour's ordinary numbers may be NaNs of this type, and with no value nothing says whose. */
static bool is_mostly_in(const struct scanner_range *range, struct span buffer)
{
    return 4 * span_size(span_intersect(range_addresses(range, range->span), buffer)) >=
           3 * MIN(span_size(range->span), span_size(buffer));
}

static struct tally tally_of(const struct capture_op *op, const struct tape_scan *scans,
                             size_t index, unsigned counts)
{
    struct span buffer = buffer_of(op, index);
    size_t value = find_value(op, buffer, index);
    struct tally tally = {.is_measured = value < op->values.count};
    for (uint32_t i = 0; i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        if (!span_overlaps(buffer, range_addresses(range, scans[i].changed)) ||
            !(tally.is_measured || is_mostly_in(range, buffer)))
            continue;
        tally.changed = true;
        tally.gained += sum_of(scans[i].gained, counts);
        tally.held += sum_of(scans[i].held, counts);
    }
    if (tally.is_measured)
        tally.held = sum_of(op->values.items[value].specials, counts);
    return tally;
}

/* The counts that a launch's pointers make NaNs of. Beside tensors, untyped memory is scratch. */
static unsigned counts_of_launch(const struct capture_op *op)
{
    unsigned counts = 0;
    bool has_tensors = false;
    array_each (pointer, &op->pointers) {
        counts |= counts_of_pointer(op, pointer);
        has_tensors |= pointer->tensor && !pointer->image;
    }
    return has_tensors ? counts & ~(unsigned)UNTYPED : counts;
}

/* Integers and doubles have such bits from their first launch on, and a fault comes later. */
static unsigned counts_that_are_news(const struct kernel_nans *kernel, unsigned counts)
{
    return counts & UNTYPED ? WIDE_FLOATS & ~kernel->untyped_seen : 0;
}

enum nan_sign nans_foresee(const struct capture_op *op)
{
    const struct kernel_nans *kernel = describe_kernel(&op->kernel->layout);
    if (!kernel || kernel->fills || are_expected_of(op))
        return NAN_SIGN_NONE;
    unsigned counts = counts_of_launch(op);
    return counts_that_are_news(kernel, counts) ? NAN_SIGN_POSSIBLE
           : counts & ~(unsigned)UNTYPED        ? NAN_SIGN_MADE
                                                : NAN_SIGN_NONE;
}

static void watch_chunks(struct capture_op *op, struct span buffer, unsigned counts,
                         bool is_measured)
{
    for (uint32_t i = values_range_from(op, buffer.begin); i < op->scanned; i++) {
        const struct scanner_range *range = &op->ranges.items[i];
        struct scan_nan_kinds *kinds = &op->reads.items[i].nans;
        if (range_addresses(range, range->span).begin >= buffer.end)
            break;
        kinds->gained_by_input |= is_measured ? counts : 0;
        kinds->gained_unmeasured |= !is_measured && is_mostly_in(range, buffer) ? counts : 0;
    }
}

void nans_plan_watch(struct capture_op *op)
{
    static ARRAY(uint8_t) value_counts;
    if ((op->incomplete |= !array_reserve(&value_counts, op->values.count + 1)))
        return;
    memset(value_counts.items, 0, op->values.count);
    for (size_t i = 0, value = 0; i < op->pointers.count; i++) {
        unsigned counts = counts_of_pointer(op, &op->pointers.items[i]) & ~(unsigned)UNTYPED;
        if (!counts)
            continue;
        value = find_value(op, buffer_of(op, i), value);
        value_counts.items[value] |= counts;
        bool is_measured = value < op->values.count;
        if (!is_measured || !(op->values.items[value].flags & TAPE_VALUE_FRESH))
            watch_chunks(op, buffer_of(op, i), counts, is_measured);
    }
    unsigned news =
        counts_that_are_news(describe_kernel(&op->kernel->layout), counts_of_launch(op));
    for (size_t i = 0; i < op->reads.count; i++) {
        struct scanner_read *read = &op->reads.items[i];
        read->nans.gained_unmeasured |= news;
        if (!read->value_size)
            continue;
        uint32_t value = op->read_values.items[i];
        bool is_fresh = op->values.items[value].flags & TAPE_VALUE_FRESH;
        *(is_fresh ? &read->nans.in_output : &read->nans.in_input) = value_counts.items[value];
    }
}

/* With `remembers`, it notes which allocations hold NaNs, where no values will tell. */
static enum nan_sign judge_typed(const struct capture_op *op, const struct tape_scan *scans,
                                 bool remembers)
{
    bool in_output = false, in_place = false, in_older = false, given = false;
    for (size_t i = 0; i < op->pointers.count; i++) {
        unsigned counts = counts_of_pointer(op, &op->pointers.items[i]);
        if (counts == NO_FLOAT || counts == UNTYPED)
            continue;
        struct tally tally = tally_of(op, scans, i, counts);
        struct allocation *allocation = memory_find(op->addresses.items[i]);
        bool *remembered = allocation && !tally.is_measured ? &allocation->holds_nans : NULL;
        if (op->pointers.items[i].flags & TAPE_POINTER_FRESH) {
            in_output |= tally.changed && tally.held;
            continue;
        }
        in_older |= tally.is_measured && tally.held;
        in_place |= tally.changed && tally.held;
        given |= tally.held > tally.gained || (remembered && !tally.changed && *remembered);
        if (remembers && remembered && tally.changed)
            *remembered = tally.held;
    }
    if (!in_output && !in_place)
        return NAN_SIGN_NONE;
    return given || (in_output && in_older) ? NAN_SIGN_HANDED_ON : NAN_SIGN_MADE;
}

static unsigned counts_among(const uint32_t counts[DIGEST_SPECIALS])
{
    unsigned present = 0;
    for (unsigned i = 0; i < DIGEST_F16_INF; i++)
        present |= (unsigned)(counts[i] != 0) << i;
    return present;
}

static enum nan_sign judge_launch(const struct capture_op *op, const struct tape_scan *scans,
                                  bool remembers)
{
    struct kernel_nans *kernel = describe_kernel(&op->kernel->layout);
    if (!kernel || kernel->fills)
        return NAN_SIGN_NONE;
    unsigned held = 0, gained = 0;
    bool has_marked = false;
    for (uint32_t i = 0; i < op->scanned; i++) {
        has_marked |= range_allocation(&op->ranges.items[i])->holds_nans;
        held |= scans[i].changed_chunks ? counts_among(scans[i].held) : 0;
        gained |= scans[i].changed_chunks ? counts_among(scans[i].gained) : 0;
    }
    unsigned wanted = held || has_marked ? counts_of_launch(op) : 0;
    enum nan_sign sign =
        held & wanted || has_marked ? judge_typed(op, scans, remembers) : NAN_SIGN_NONE;
    unsigned news = gained & counts_that_are_news(kernel, wanted);
    kernel->untyped_seen |= remembers ? news : 0;
    return sign ?: news ? NAN_SIGN_POSSIBLE : NAN_SIGN_NONE;
}

static enum nan_sign judge_state(const struct capture_op *op)
{
    enum nan_sign sign = NAN_SIGN_NONE;
    array_each (value, &op->values) {
        unsigned counts = counts_of_tensor(value->tensor);
        if (sum_of(value->specials, counts))
            return NAN_SIGN_HANDED_ON;
        if (counts == UNTYPED && sum_of(value->specials, WIDE_FLOATS))
            sign = NAN_SIGN_POSSIBLE;
    }
    return sign;
}

enum nan_sign nans_judge(const struct capture_op *op, const struct tape_scan *scans)
{
    return judge_launch(op, scans, false);
}

static bool uploads_nans(const struct capture_op *op, const struct tape_scan *scans)
{
    const struct tape_op *tape = &op->tape;
    if (tape->type != TAPE_OP_COPY && tape->type != TAPE_OP_ALLOC &&
        tape->type != TAPE_OP_HOST_WRITE)
        return false;
    unsigned counts = tape->type == TAPE_OP_COPY ? counts_of_tensor(tape->copy.tensor) : UNTYPED;
    for (uint32_t i = 0; i < op->scanned; i++)
        if (scans[i].changed_chunks &&
            sum_of(scans[i].gained, counts == UNTYPED ? WIDE_FLOATS : counts))
            return true;
    return false;
}

void nans_note_result(const struct capture_op *op, const struct tape_scan *scans)
{
    if (uploads_nans(op, scans))
        tape_writer_keep(recorder->writer, op->tape.id, TAPE_KEEP_UPLOADED_NAN);
    enum nan_sign sign = op->kernel               ? judge_launch(op, scans, true)
                         : op_is_state(&op->tape) ? judge_state(op)
                                                  : NAN_SIGN_NONE;
    if (sign)
        tape_writer_keep(recorder->writer, op->tape.id,
                         sign == NAN_SIGN_POSSIBLE ? TAPE_KEEP_POSSIBLE_NAN : TAPE_KEEP_NAN);
}

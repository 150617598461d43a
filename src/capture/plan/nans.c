#include "capture/plan/nans.h"

#include "capture/plan/pointees.h"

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

bool nans_are_expected_of(const struct capture_op *op)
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

static struct tally tally_of(const struct capture_op *op, const struct tape_scan *scans,
                             size_t index, unsigned counts)
{
    const struct tape_pointer *pointer = &op->pointers.items[index];
    uint64_t address = op->addresses.items[index];
    struct span buffer = {address - pointer->before, address + pointer->after};
    struct tally tally = {0};
    for (uint32_t i = 0; i < op->scanned; i++) {
        uint64_t base = range_allocation(&op->ranges.items[i])->tape.address;
        if (!span_overlaps(
                buffer, (struct span){base + scans[i].changed.begin, base + scans[i].changed.end}))
            continue;
        tally.changed = true;
        tally.gained += sum_of(scans[i].gained, counts);
        tally.held += sum_of(scans[i].held, counts);
    }
    for (size_t i = 0; i < op->values.count; i++) {
        if (op->value_addresses.items[i].begin == buffer.begin) {
            tally.is_measured = true;
            tally.held = sum_of(op->values.items[i].specials, counts);
        }
    }
    return tally;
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
    unsigned held = 0, gained = 0, wanted = 0;
    bool has_tensors = false, has_marked = false;
    for (uint32_t i = 0; i < op->scanned; i++) {
        has_marked |= range_allocation(&op->ranges.items[i])->holds_nans;
        held |= scans[i].changed_chunks ? counts_among(scans[i].held) : 0;
        gained |= scans[i].changed_chunks ? counts_among(scans[i].gained) : 0;
    }
    for (size_t i = 0; (held || has_marked) && i < op->pointers.count; i++) {
        wanted |= counts_of_pointer(op, &op->pointers.items[i]);
        has_tensors |= op->pointers.items[i].tensor && !op->pointers.items[i].image;
    }
    enum nan_sign sign =
        held & wanted || has_marked ? judge_typed(op, scans, remembers) : NAN_SIGN_NONE;
    /* Integers and doubles have such bits from their first launch on, and a fault comes later. */
    unsigned news =
        wanted & UNTYPED && !has_tensors ? gained & WIDE_FLOATS & ~kernel->untyped_seen : 0;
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

void nans_note_result(const struct capture_op *op, const struct tape_scan *scans)
{
    enum nan_sign sign = op->kernel               ? judge_launch(op, scans, true)
                         : op_is_state(&op->tape) ? judge_state(op)
                                                  : NAN_SIGN_NONE;
    if (sign)
        tape_writer_keep(recorder->writer, op->tape.id,
                         sign == NAN_SIGN_POSSIBLE ? TAPE_KEEP_POSSIBLE_NAN : TAPE_KEEP_NAN);
}

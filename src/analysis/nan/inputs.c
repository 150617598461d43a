#include "analysis/nan/inputs.h"

#include "analysis/nan/origins.h"

/* Whether the operand holds NaNs under the mark, for all that the operation shows of its type. */
static bool weigh_mark(const struct tape_op *op, const struct operand *operand,
                       const struct mark *mark, struct span span, const struct code_hints *hints)
{
    if (mark->step && mark->step != op->step)
        return false;
    if (mark_is_found(mark) && !mark->unset)
        return true;
    struct origin *origin = mark->lineage.count ? mark->lineage.strands[0].origin : NULL;
    bool lacks_type = origin && (origin->proof == PROOF_UNLIKELY || origin->proof == PROOF_OPEN);
    bool is_own = operand->tight || span.begin == operand->start;
    enum code_scalar scalar = operand->buffer.element.scalar;
    bool is_nan = specials_count(&mark->specials, SPECIAL_NAN, scalar ?: CODE_F32);
    if (!lacks_type)
        return is_nan && (!origin || origin->proof != PROOF_REFUTED);
    bool fits_integers = specials_fit_integers(&mark->specials);
    bool is_integer =
        operand_is_typed(operand) ? !is_nan : fits_integers && hints_have_integers(hints);
    if (is_integer && is_own)
        origin->proof = operand_is_typed(operand) ? PROOF_REFUTED : PROOF_UNLIKELY;
    /* A buffer that a kernel writes may be an output, which it never reads. */
    bool is_collective = op->type == TAPE_OP_COLLECTIVE;
    if (is_integer || (operand_is_written(operand) && fits_integers && !is_collective))
        return false;
    if (operand_is_typed(operand) && is_own && (op->type == TAPE_OP_LAUNCH || is_collective))
        nan_prove(origin, op, operand);
    return operand_is_typed(operand) || origin->proof == PROOF_OPEN || op->type == TAPE_OP_COPY;
}

/* A buffer that gains NaNs may be an output, whose old ones the kernel never read. */
static bool may_be_unread(const struct tape_op *op, const struct operand *operand)
{
    return op->type == TAPE_OP_LAUNCH && operand_is_written(operand) && operand->is_new &&
           !operand->buffer.tensor && !operand->scratch;
}

static void gather_marks(struct follower *follower, const struct operand *operand,
                         struct inputs *inputs)
{
    static const struct code_hints no_hints;
    const struct tape_op *op = inputs->op;
    struct area_entries entries = area_map_find(&follower->marks.map, operand->own);
    array_each (entry, &entries) {
        const struct mark *mark = entry->item;
        const struct code_hints *hints =
            op->type == TAPE_OP_LAUNCH ? &view_signature(follower->view, op)->hints : &no_hints;
        if (!(operand->is_input || mark->unset) ||
            !weigh_mark(op, operand, mark, entry->span, hints))
            continue;
        if (mark->unset && !inputs->unset && !operand->changed && !operand->scratch &&
            operand_is_aimed_at(operand, entry->span)) {
            inputs->unset = operand;
            inputs->unset_area = part_of(operand->own, entry);
        }
        bool sure = mark_is_found(mark) &&
                    (mark->sure || (!operand_is_written(operand) && operand_has_nans(operand)));
        bool is_unread = may_be_unread(op, operand);
        for (uint32_t i = 0; !mark->unset && i < mark->lineage.count; i++) {
            struct strand strand = mark->lineage.strands[i];
            /* A test answers for its new NaNs, whatever an earlier one left in its output. */
            if (is_unread && strand.origin->test != view_test_around(follower->view, op))
                continue;
            strand.is_guess |=
                mark_is_found(mark) && (!sure || is_unread || op->type == TAPE_OP_SWEEP);
            nan_lineage_add(sure ? &inputs->sure : &inputs->unsure, &strand);
        }
    }
}

/* Exact counts end the marks that they contradict. */
static bool drop_stale_marks(struct follower *follower, const struct operand *operand)
{
    if (!operand->measured || operand_is_written(operand) || operand_is_8_bit_float(operand))
        return true;
    enum code_scalar scalar = operand_is_typed(operand) ? operand->buffer.element.scalar : CODE_F16;
    return !code_scalar_is_float(scalar) || specials_count(&operand->value, SPECIAL_NAN, scalar) ||
           area_map_clear(&follower->marks.map, operand->own);
}

bool nan_gather_inputs(struct follower *follower, struct inputs *inputs)
{
    array_each (operand, &follower->operands.list) {
        if (!drop_stale_marks(follower, operand))
            return false;
        gather_marks(follower, operand, inputs);
        struct area_entries uncounted = area_map_find(&follower->uncounted, operand->own);
        if (uncounted.count && operand->is_input &&
            (operand_is_written(operand) || !operand->measured))
            inputs->uncounted_since = uncounted.items[0].number;
        struct area_entries infinities = area_map_find(&follower->infinities, operand->own);
        if (operand->is_input && infinities.count && !inputs->infinite) {
            inputs->infinite = operand;
            inputs->infinity_maker = infinities.items[0].number;
        }
    }
    return true;
}

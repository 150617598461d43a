#include "analysis/nan/leaving.h"

#include "analysis/nan/origins.h"

/* Adds the lineage of the marks whose NaNs the copy takes. True if it surely takes some. */
static bool gather_copied(const struct follower *follower, const struct operand *source,
                          bool only_found, struct lineage *lineage)
{
    bool sure = operand_has_nans(source);
    struct area_entries entries = area_map_find(&follower->marks.map, source->own);
    array_each (entry, &entries) {
        const struct mark *mark = entry->item;
        enum code_scalar scalar =
            operand_is_typed(source) ? source->buffer.element.scalar : mark->scalar;
        bool is_there = !source->measured || code_scalar_size(scalar) == 1 ||
                        specials_count(&source->value, SPECIAL_NAN, scalar);
        if (!is_there || !code_scalar_is_float(scalar) ||
            (only_found && (mark->unset || !mark_is_found(mark))))
            continue;
        sure |= mark->sure;
        for (uint32_t i = 0; i < mark->lineage.count; i++)
            if (mark->lineage.strands[i].origin->proof != PROOF_REFUTED)
                nan_lineage_add(lineage, &mark->lineage.strands[i]);
    }
    return sure;
}

bool nan_follow_to_host(struct follower *follower, const struct tape_op *op,
                        const struct operand *source)
{
    struct lineage lineage = {0};
    bool may_be_nans = source->nans.count && source->nans.belief >= BELIEF_OPEN;
    /* Where a kernel is known to have made NaNs, fills and guesses explain nothing more. */
    bool sure = gather_copied(follower, source, true, &lineage);
    if (!lineage.count)
        sure = gather_copied(follower, source, false, &lineage);
    if (!lineage.count && may_be_nans && !nan_blame_last_writer(follower, op, source, &lineage))
        return false;
    nan_lineage_extend(&lineage, op->id);
    struct tape_extent extent = op->copy.extent;
    bool skips_bytes = extent.width * extent.height * extent.depth < span_size(source->own.span);
    for (uint32_t i = 0; i < lineage.count; i++) {
        struct origin *origin = lineage.strands[i].origin;
        if (sure)
            nan_prove(origin, op, source);
        else if (may_be_nans && origin->proof != PROOF_FOUND)
            origin->proof = PROOF_OPEN;
        bool is_sure = sure && !skips_bytes && !lineage.strands[i].is_guess;
        if (!origin->reached_host || (is_sure && !origin->told.fate_is_sure)) {
            origin->told.path = lineage.strands[i].path;
            origin->told.fate_is_sure = is_sure;
        }
        origin->reached_host = true;
    }
    return true;
}

bool nan_follow_to_ranks(struct follower *follower, const struct inputs *inputs,
                         const struct operand *source)
{
    const struct tape_op *op = inputs->op;
    struct lineage lineage = inputs->sure.count ? inputs->sure : inputs->unsure;
    bool is_counted = !op->collective.in_place && operand_has_nans(source);
    if (is_counted && !lineage.count && !nan_blame_last_writer(follower, op, source, &lineage))
        return false;
    for (uint32_t i = 0; i < lineage.count; i++) {
        struct origin *origin = lineage.strands[i].origin;
        if (is_counted)
            nan_prove(origin, op, source);
        if (!origin->told.sent && !origin->reached_host) {
            struct lineage route = {1, {lineage.strands[i]}};
            nan_lineage_extend(&route, op->id);
            origin->told.path = route.strands[0].path;
        }
        origin->told.sent = true;
        if (!contributions_add(&follower->process->gave, exchange_of(follower->view->reader, op),
                               origin->told.finding.op_id))
            return false;
    }
    return true;
}

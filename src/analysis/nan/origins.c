#include "analysis/nan/origins.h"

struct nan_finding nan_finding_in(const struct tape_op *op, const struct operand *operand,
                                  struct reading reading)
{
    static const enum nan_confidence confidences[] = {
        [BELIEF_LIKELY] = NAN_LIKELY, [BELIEF_CERTAIN] = NAN_CERTAIN};
    uint64_t first = operand_is_written(operand) ? operand->written.span.begin : operand->start;
    struct nan_finding finding = {
        .confidence = MIN(confidences[reading.belief], operand->shared ? NAN_LIKELY : NAN_CERTAIN),
        .buffer = {NO_ARGUMENT, "", .allocation = operand->buffer.allocation,
                   .element = {reading.scalar, 1}, .source = operand->buffer.source},
        .count = reading.count,
        .op_id = op->id,
        .address = operand->buffer.extent.begin + (first - operand->start)};
    finding.window.first = operand->unread_since;
    return finding;
}

enum proof nan_proof_of(struct reading reading)
{
    return reading.belief >= BELIEF_LIKELY ? PROOF_FOUND
           : reading.belief == BELIEF_OPEN ? PROOF_OPEN
                                           : PROOF_UNLIKELY;
}

struct origin *nan_add_origin(struct follower *follower, const struct tape_op *op,
                              struct nan_finding finding, enum proof proof)
{
    uint32_t test = view_test_around(follower->view, op);
    struct origin origin = {
        .told = {.finding = finding, .last_step = op->step},
        .proof = proof,
        .test = test,
        .site =
            map_mix(map_mix(op->type == TAPE_OP_LAUNCH ? op->launch.kernel : 0, op->context), test),
        .phase = view_context(follower->view, op)->phase};
    /* Clipping the gradients of a skipped step makes NaNs of its infinities. */
    if (op->step && op->step == follower->skipped_step && origin.phase == TAPE_PHASE_UNKNOWN)
        origin.told.purpose = NAN_SKIPPED_STEP;
    return nan_marks_add_origin(&follower->marks, &origin);
}

void nan_prove(struct origin *origin, const struct tape_op *op, const struct operand *reader)
{
    struct nan_finding *finding = &origin->told.finding;
    if (origin->proof == PROOF_FOUND)
        return;
    if (finding->confidence == NAN_POSSIBLE && reader && operand_is_typed(reader)) {
        finding->buffer.element.scalar = reader->buffer.element.scalar;
        finding->reached_launch = op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
    }
    finding->confidence = NAN_LIKELY;
    origin->proof = PROOF_FOUND;
}

bool nan_blame_last_writer(struct follower *follower, const struct tape_op *op,
                           const struct operand *operand, struct lineage *lineage)
{
    struct nan_finding finding = nan_finding_in(op, operand, operand->nans);
    finding.op_id = flow_last_writer(follower->flow, operand->own).stamp.op ?: op->id;
    finding.confidence = MIN(finding.confidence, NAN_LIKELY);
    finding.reached_launch = op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
    finding.window.first = 0;
    finding.shows_late = true;
    finding.over_nan_bits = area_map_find(&follower->marks.map, operand->own).count;
    struct origin *origin = nan_add_origin(follower, op, finding, nan_proof_of(operand->nans));
    if (origin)
        nan_lineage_add(lineage, &(struct strand){.origin = origin});
    return origin;
}

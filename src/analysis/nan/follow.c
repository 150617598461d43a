/*
 * The rule: an operation that writes NaNs hands on those of its inputs, and is an origin if they
 * have none. NaN bits that a fill or an earlier owner left are no origin until something uses them.
 */
#include "analysis/nan/follow.h"

#include "analysis/nan/leaving.h"
#include "analysis/nan/origins.h"

/* Changed chunks' counts end the marks that they contradict, even outside what was written. */
static bool drop_erased_marks(struct follower *follower, const struct tape_op *op)
{
    if (!(follower->view->process->flags & TAPE_HAS_VALUES) || op->is_made_up)
        return true;
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        if (!scan->changed_chunks ||
            (uint64_t)scan->changed_chunks * DIGEST_CHUNK_SIZE < span_size(scan->changed))
            continue;
        struct specials held;
        memcpy(held.counts, scan->held, sizeof scan->held);
        const struct tape_allocation *memory =
            tape_allocation(follower->view->reader, scan->allocation);
        if (!nan_marks_keep_held(&follower->marks, area_in(memory, scan->changed), &held))
            return false;
    }
    return true;
}

/* A set, a copy of unset memory, or what PyTorch does to an empty tensor in deterministic mode. */
static bool is_fill(struct follower *follower, const struct inputs *inputs,
                    const struct operand *operand)
{
    const struct tape_op *op = inputs->op;
    if (op->type != TAPE_OP_LAUNCH)
        return op->type == TAPE_OP_SET ||
               (op->type == TAPE_OP_COPY && inputs->unset && !inputs->sure.count);
    return (operand->fresh || !operand->measured) && operand->nans.count &&
           operand->nans.count * code_scalar_size(operand->nans.scalar) * 2 >
               span_size(operand->own.span) &&
           strstr(view_symbol(follower->view, op), "FillFunctor");
}

static bool mark_fill(struct follower *follower, const struct tape_op *op,
                      const struct operand *operand, struct mark mark)
{
    struct origin *origin =
        nan_add_origin(follower, op, nan_finding_in(op, operand, operand->nans),
                       operand_has_nans(operand) ? PROOF_FOUND : PROOF_LEFTOVER);
    if (!origin)
        return false;
    origin->told.purpose = NAN_FILL;
    mark.unset = true;
    mark.lineage = (struct lineage){1, {{.origin = origin}}};
    return nan_marks_put(&follower->marks, operand->written, &mark);
}

static bool become_origin(struct follower *follower, struct inputs *inputs,
                          const struct operand *operand, struct reading reading, enum proof proof)
{
    const struct tape_op *op = inputs->op;
    struct nan_finding finding = nan_finding_in(op, operand, reading);
    finding.has_element = operand->stored && operand->nans.count;
    finding.element = operand->element;
    finding.over_nan_bits = proof == PROOF_LEFTOVER;
    if (finding.over_nan_bits)
        finding.confidence = MIN(finding.confidence, NAN_LIKELY);
    if (inputs->uncounted_since) {
        finding.confidence = MIN(finding.confidence, NAN_LIKELY);
        finding.window.first = inputs->uncounted_since;
        finding.after_drop = true;
    }
    /* A library's scratch and a kernel's other outputs each have a proof of their own. */
    if (inputs->own && inputs->own->proof == proof)
        return true;
    if (!(inputs->own = nan_add_origin(follower, op, finding, proof)))
        return false;
    inputs->own->is_library_data = operand->scratch || op->type == TAPE_OP_ALLOC;
    struct nan_origin *told = &inputs->own->told;
    const struct operand *cause = inputs->infinite ?: inputs->unset;
    if (!cause)
        return true;
    told->operand =
        nan_finding_in(op, cause, (struct reading){.scalar = cause->buffer.element.scalar});
    told->operand_is_unset = !inputs->infinite;
    told->maker_id = inputs->infinite
                         ? inputs->infinity_maker
                         : flow_last_writer(follower->flow, inputs->unset_area).stamp.op;
    return true;
}

/* The part of the operand, from its pointer on, that holds a fill which is a NaN of its type. */
static const struct area_entry *find_unset(const struct follower *follower,
                                           const struct operand *operand, struct area area)
{
    struct area_entries entries = area_map_find(&follower->marks.map, area);
    array_each (entry, &entries) {
        const struct mark *mark = entry->item;
        if (mark->unset && specials_count(&mark->specials, SPECIAL_NAN,
                                          operand->buffer.element.scalar ?: CODE_F32))
            return entry;
    }
    return NULL;
}

/* Whether the NaNs are known to be the operand's: those that chunks held may be a neighbour's. */
static bool is_its_own(const struct operand *operand)
{
    return operand->is_new || operand->whole || operand->stored;
}

/* Whether the operation wrote the NaNs that the operand holds, and did not merely leave them. */
static bool wrote_nans(const struct follower *follower, const struct operand *operand)
{
    if (operand->is_new || (operand->rewritten && operand->whole && operand->buffer.tensor))
        return true;
    /* Format 1 leaves out the chunks that a buffer shares. */
    return operand->rewritten && (is_its_own(operand) || (operand->tight && !operand->all_held)) &&
           !find_unset(follower, operand, operand->written);
}

/* Marks the area with the inputs' lineage, or failing that, with the operation as an origin. */
static bool hand_on(struct follower *follower, struct inputs *inputs, const struct operand *operand,
                    struct area area, struct mark mark, bool wrote, struct reading reading)
{
    const struct tape_op *op = inputs->op;
    bool proves = wrote && reading.count && reading.belief >= BELIEF_LIKELY;
    array_each (input, &follower->operands.list)
        if (proves && !inputs->sure.count && !inputs->unsure.count && !operand_is_written(input) &&
            input->whole && input->nans.count && input->nans.belief == BELIEF_CERTAIN &&
            !area_map_find(&follower->marks.map, input->own).count &&
            !nan_blame_last_writer(follower, op, input, &inputs->sure))
            return false;
    mark.lineage = inputs->sure.count ? inputs->sure : inputs->unsure;
    nan_lineage_extend(&mark.lineage, op->id);
    for (uint32_t i = 0; proves && i < mark.lineage.count; i++)
        nan_prove(mark.lineage.strands[i].origin, op, NULL);
    if (!mark.lineage.count) {
        bool is_neighbours =
            !is_its_own(operand) && !area_map_find(&follower->marks.map, area).count;
        if (!wrote && (operand->scratch || reading.belief == BELIEF_UNLIKELY || is_neighbours))
            return area_map_clear(&follower->marks.map, area);
        enum proof proof = wrote ? nan_proof_of(reading) : PROOF_LEFTOVER;
        /* What comes from the host may be anything, so there the counts alone prove nothing. */
        if (op->type == TAPE_OP_ALLOC || op->type == TAPE_OP_HOST_WRITE)
            proof = operand_is_typed(operand) ? proof : PROOF_UNLIKELY;
        else if (op->type == TAPE_OP_COPY && proof == PROOF_FOUND && !operand_is_typed(operand))
            proof = PROOF_OPEN;
        if (proof == PROOF_OPEN || proof == PROOF_UNLIKELY)
            reading.belief = BELIEF_UNLIKELY;
        if (!become_origin(follower, inputs, operand, reading, proof))
            return false;
        mark.lineage = (struct lineage){1, {{.origin = inputs->own}}};
    }
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < mark.lineage.count; i++)
        mark.lineage.strands[i].origin->in_host_memory |=
            view_is_host_memory(follower->view, operand->buffer.allocation);
    return nan_marks_put(&follower->marks, area, &mark);
}

/* A write that leaves a NaN as it was shows nowhere, so any launch given one may have made it. */
static bool suspect_unset(struct follower *follower, struct inputs *inputs,
                          const struct operand *operand)
{
    const struct op_buffer *buffer = &operand->buffer;
    if (inputs->op->type != TAPE_OP_LAUNCH || buffer->read_only || !buffer->pointer ||
        !(buffer->pointer->flags & TAPE_POINTER_ARGUMENT || buffer->tensor))
        return true;
    const struct area_entry *entry = find_unset(follower, operand, operand->own);
    if (!entry || !operand_is_aimed_at(operand, entry->span))
        return true;
    struct area area = part_of(operand->own, entry);
    struct mark mark = *(const struct mark *)entry->item;
    mark.unset = false;
    mark.sure = buffer->source != TYPE_UNKNOWN;
    mark.scalar = buffer->element.scalar ?: CODE_F32;
    struct reading reading = {span_size(area.span) / code_scalar_size(mark.scalar), mark.scalar,
                              buffer->source ? BELIEF_LIKELY : BELIEF_OPEN};
    return hand_on(follower, inputs, operand, area, mark, false, reading);
}

/* A launch that was given NaNs may have written the very ones that an earlier step left there. */
static bool renew_scratch(struct follower *follower, const struct inputs *inputs,
                          const struct operand *operand)
{
    struct area_entries entries = area_map_find(&follower->marks.map, operand->own);
    if (!inputs->sure.count || !entries.count ||
        !operand_is_aimed_at(operand, entries.items[0].span))
        return true;
    struct mark mark = *(const struct mark *)entries.items[0].item;
    if (!mark.step || mark.step == inputs->op->step)
        return true;
    mark.step = inputs->op->step;
    mark.lineage = inputs->sure;
    nan_lineage_extend(&mark.lineage, inputs->op->id);
    return nan_marks_put(&follower->marks, part_of(operand->own, entries.items), &mark);
}

static bool follow_nans(struct follower *follower, struct inputs *inputs,
                        const struct operand *operand)
{
    const struct tape_op *op = inputs->op;
    if (!operand_is_written(operand))
        return operand->scratch ? renew_scratch(follower, inputs, operand)
                                : suspect_unset(follower, inputs, operand);
    /* A ring knows which memory changed in the part that it dropped, but has no counts of it. */
    bool is_carried =
        op->is_made_up ? follower->marks.in_gap.count : operand->uncounted && inputs->sure.count;
    if (!operand->nans.count && !is_carried) {
        bool is_exact =
            operand->stored || ((operand->measured || operand->all_held) && !operand->uncounted);
        return is_exact || !operand->is_input
                   ? area_map_clear(&follower->marks.map, operand->written)
                   : nan_marks_weaken(&follower->marks, operand->written);
    }
    struct mark mark = {.sure = operand_has_nans(operand) &&
                                (is_its_own(operand) || (operand->all_held && !operand->tight)),
                        .step = operand->scratch ? op->step : 0,
                        .scalar = code_scalar_is_float(operand->nans.scalar) ? operand->nans.scalar
                                                                             : CODE_F32,
                        .specials = operand->whole    ? operand->value
                                    : operand->is_new ? operand->gained
                                                      : operand->held};
    if (operand->nans.count && is_fill(follower, inputs, operand))
        return mark_fill(follower, op, operand, mark);
    return hand_on(follower, inputs, operand, operand->written, mark, wrote_nans(follower, operand),
                   operand->nans);
}

static bool follow_infinities(struct follower *follower, const struct inputs *inputs,
                              const struct operand *operand)
{
    struct reading reading = operand->infinities;
    if (!reading.count || reading.belief < BELIEF_LIKELY || operand->scratch ||
        !(operand->changed || inputs->infinite))
        return area_map_clear(&follower->infinities, operand->written);
    if (!follower->process->infinity.op_id && operand_is_written(operand))
        follower->process->infinity = nan_finding_in(inputs->op, operand, reading);
    uint64_t maker = inputs->infinity_maker ?: inputs->op->id;
    return area_map_replace(&follower->infinities, operand->written,
                            &(struct area_entry){.number = maker});
}

static bool follow_uncounted(struct follower *follower, const struct tape_op *op,
                             const struct operand *operand)
{
    if (op->is_made_up && op->type == TAPE_OP_SWEEP)
        return !follower->has_met_nans ||
               area_map_replace(&follower->uncounted, operand->written,
                                &(struct area_entry){.number = op->sweep.first_launch});
    follower->has_met_nans |=
        operand_has_nans(operand) ||
        (op->type != TAPE_OP_LAUNCH &&
         (operand->gained.counts[DIGEST_F32_NAN] || operand->gained.counts[DIGEST_F64_NAN]));
    return !follower->uncounted.regions.count || !(operand->measured || operand->all_held) ||
           area_map_clear(&follower->uncounted,
                          operand->measured ? operand->own : operand->written);
}

/* The scaler skips a step in which its check meets a NaN or an infinity. */
static void note_loss_scaler(struct follower *follower, const struct inputs *inputs)
{
    if (!(inputs->sure.count || inputs->unsure.count || inputs->infinite) ||
        inputs->op->type != TAPE_OP_LAUNCH ||
        !strstr(view_context(follower->view, inputs->op)->operator_name, "non_finite_check"))
        return;
    follower->skipped_step = inputs->op->step;
    array_each (entry, &follower->marks.open) {
        struct origin *origin = *entry;
        if (origin->phase == TAPE_PHASE_BACKWARD &&
            (origin->marks || origin->told.last_step == inputs->op->step) && !origin->told.purpose)
            origin->told.purpose = NAN_SKIPPED_STEP;
    }
}

static bool follow_life(struct follower *follower, const struct tape_op *op)
{
    const struct tape_allocation *memory = tape_allocation(follower->view->reader, op->allocation);
    struct area area = area_of_allocation(memory);
    if (op->type == TAPE_OP_FREE)
        return nan_marks_release(&follower->marks, area, follower->last_work) &&
               area_map_clear(&follower->infinities, area) &&
               area_map_clear(&follower->uncounted, area);
    uint8_t fill[8];
    memset(fill, follower->view->process->fill, sizeof fill);
    struct mark mark = {.unset = true};
    digest_count_specials(bytes_of(fill, sizeof fill), mark.specials.counts);
    return !memory->filled || !mark.specials.counts[DIGEST_F16_NAN] ||
           nan_marks_put(&follower->marks, area, &mark);
}

bool nan_follow_releases(struct follower *follower)
{
    array_each (area, &flow_releases(follower->flow)->areas)
        if (!nan_marks_release(&follower->marks, *area, follower->last_work) ||
            !area_map_clear(&follower->infinities, *area))
            return false;
    return true;
}

bool nan_follow_step(struct follower *follower, const struct tape_op *op)
{
    struct view *view = follower->view;
    if (op->type == TAPE_OP_FREE ||
        (op->type == TAPE_OP_ALLOC && (tape_allocation(view->reader, op->allocation)->filled ||
                                       view->process->fill == TAPE_NO_FILL)))
        return follow_life(follower, op);
    if (op_is_work(op)) {
        if (!nan_marks_settle(&follower->marks, op->step && op->step != follower->step, 0))
            return false;
        follower->step = op->step ?: follower->step;
        follower->last_work = op->id;
    }
    if (op->type == TAPE_OP_GAP && op->gap.kind != TAPE_GAP_SNAPSHOT)
        nan_marks_begin_gap(&follower->marks);
    struct inputs inputs = {.op = op};
    if (op->type == TAPE_OP_SWEEP)
        inputs.unsure = follower->marks.in_gap;
    if (!nan_gather_inputs(follower, &inputs))
        return false;
    note_loss_scaler(follower, &inputs);
    size_t count = follower->operands.list.count;
    if (op->type == TAPE_OP_COPY && count && view_is_device_place(view, &op->copy.from) &&
        !view_is_device_place(view, &op->copy.to))
        return nan_follow_to_host(follower, op, &follower->operands.list.items[count - 1]);
    if (op->type == TAPE_OP_COLLECTIVE && op->collective.input.allocation && count &&
        !nan_follow_to_ranks(follower, &inputs, &follower->operands.list.items[count - 1]))
        return false;
    array_each (operand, &follower->operands.list)
        if (!follow_nans(follower, &inputs, operand) ||
            !follow_infinities(follower, &inputs, operand) ||
            !follow_uncounted(follower, op, operand))
            return false;
    if (op->type == TAPE_OP_SWEEP)
        nan_marks_end_gap(&follower->marks);
    return drop_erased_marks(follower, op);
}

/*
 * The rule: an operation that writes NaNs hands on those of its inputs, and is an origin if they
 * have none. NaN bits that a fill or an earlier owner left are no origin until something uses them.
 */
#include "analysis/nan/follow.h"

#include "analysis/nan/marks.h"
#include "analysis/nan/operands.h"
#include "analysis/summary.h"

struct search {
    struct nan_process *process;
    struct view *view;
    struct flow *flow;
    struct operands operands;
    struct marks marks;
    struct area_map infinities; /* the operation that made them, where it was handed none */
    uint64_t last_work, step, skipped_step;
    uint64_t unobserved_id;
};

/* What the inputs of one operation held. */
struct inputs {
    const struct tape_op *op;
    struct lineage sure, unsure;
    const struct operand *unset, *infinite; /* the first with unset NaN bits, with infinities */
    struct area unset_area;
    uint64_t infinity_maker;
    struct origin *own; /* the operation as an origin, once it is one */
};

static bool is_written(const struct operand *operand)
{
    return !span_is_empty(operand->written.span);
}

static bool is_typed(const struct operand *operand)
{
    return operand->buffer.source >= TYPE_DECLARED;
}

static bool has_nans(const struct operand *operand)
{
    return operand->nans.count && operand->nans.belief >= BELIEF_LIKELY;
}

/* Without bounds, other buffers lie behind a pointer too. */
static bool is_aimed_at(const struct operand *operand, struct span span)
{
    return operand->tight || (span.begin <= operand->start && operand->start < span.end);
}

static struct area part_of(struct area area, const struct area_entry *entry)
{
    return (struct area){area.region, span_intersect(area.span, entry->span)};
}

static struct nan_finding finding_in(const struct tape_op *op, const struct operand *operand,
                                     struct reading reading)
{
    static const enum nan_confidence confidences[] = {
        [BELIEF_LIKELY] = NAN_LIKELY, [BELIEF_CERTAIN] = NAN_CERTAIN};
    uint64_t first = is_written(operand) ? operand->written.span.begin : operand->start;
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

static enum proof proof_of(struct reading reading)
{
    return reading.belief >= BELIEF_LIKELY ? PROOF_FOUND
           : reading.belief == BELIEF_OPEN ? PROOF_OPEN
                                           : PROOF_UNLIKELY;
}

static struct origin *add_origin(struct search *search, const struct tape_op *op,
                                 struct nan_finding finding, enum proof proof)
{
    struct origin origin = {
        .told = {.finding = finding, .last_step = op->step},
        .proof = proof,
        .site = map_mix(op->type == TAPE_OP_LAUNCH ? op->launch.kernel : 0, op->context),
        .phase = view_context(search->view, op)->phase};
    /* Clipping the gradients of a skipped step makes NaNs of its infinities. */
    if (op->step && op->step == search->skipped_step && origin.phase == TAPE_PHASE_UNKNOWN)
        origin.told.purpose = NAN_SKIPPED_STEP;
    return nan_marks_add_origin(&search->marks, &origin);
}

/* A later operation shows that what an origin wrote were NaNs, and of which type. */
static void prove(struct origin *origin, const struct tape_op *op, const struct operand *reader)
{
    struct nan_finding *finding = &origin->told.finding;
    if (origin->proof == PROOF_FOUND)
        return;
    if (finding->confidence == NAN_POSSIBLE && reader && is_typed(reader)) {
        finding->buffer.element.scalar = reader->buffer.element.scalar;
        finding->reached_launch = op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
    }
    finding->confidence = NAN_LIKELY;
    origin->proof = PROOF_FOUND;
}

static bool is_found(const struct mark *mark)
{
    return mark->lineage.count && mark->lineage.strands[0].origin->proof == PROOF_FOUND;
}

/* Whether the operand holds NaNs under the mark, for all that the operation shows of its type. */
static bool weigh_mark(const struct tape_op *op, const struct operand *operand,
                       const struct mark *mark, struct span span, const struct code_hints *hints)
{
    if (mark->step && mark->step != op->step)
        return false;
    if (is_found(mark) && !mark->unset)
        return true;
    struct origin *origin = mark->lineage.count ? mark->lineage.strands[0].origin : NULL;
    bool lacks_type = origin && (origin->proof == PROOF_UNLIKELY || origin->proof == PROOF_OPEN);
    bool is_own = operand->tight || span.begin == operand->start;
    enum code_scalar scalar = operand->buffer.element.scalar;
    bool is_nan = specials_count(&mark->specials, SPECIAL_NAN, scalar ?: CODE_F32);
    if (!lacks_type)
        return is_nan && (!origin || origin->proof != PROOF_REFUTED);
    bool fits_integers = specials_fit_integers(&mark->specials);
    bool is_integer = is_typed(operand) ? !is_nan : fits_integers && hints_have_integers(hints);
    if (is_integer && is_own)
        origin->proof = is_typed(operand) ? PROOF_REFUTED : PROOF_UNLIKELY;
    /* A buffer that is written may be an output, which the operation never reads. */
    if (is_integer || (is_written(operand) && fits_integers))
        return false;
    if (is_typed(operand) && is_own && op->type == TAPE_OP_LAUNCH)
        prove(origin, op, operand);
    return is_typed(operand) || origin->proof == PROOF_OPEN || op->type == TAPE_OP_COPY;
}

static void gather_marks(struct search *search, const struct operand *operand,
                         struct inputs *inputs)
{
    static const struct code_hints no_hints;
    const struct tape_op *op = inputs->op;
    struct area_entries entries = area_map_find(&search->marks.map, operand->own);
    array_each (entry, &entries) {
        const struct mark *mark = entry->item;
        const struct code_hints *hints =
            op->type == TAPE_OP_LAUNCH ? &view_signature(search->view, op)->hints : &no_hints;
        if (!(operand->is_input || mark->unset) ||
            !weigh_mark(op, operand, mark, entry->span, hints))
            continue;
        if (mark->unset && !inputs->unset && !operand->changed && !operand->scratch &&
            is_aimed_at(operand, entry->span)) {
            inputs->unset = operand;
            inputs->unset_area = part_of(operand->own, entry);
        }
        bool sure = is_found(mark) && (mark->sure || (!is_written(operand) && has_nans(operand)));
        for (uint32_t i = 0; !mark->unset && i < mark->lineage.count; i++) {
            struct strand strand = mark->lineage.strands[i];
            strand.is_guess |= is_found(mark) && !sure;
            nan_lineage_add(sure ? &inputs->sure : &inputs->unsure, &strand);
        }
    }
}

/* Exact counts end the marks that they contradict. */
static bool drop_stale_marks(struct search *search, const struct operand *operand)
{
    if (!operand->measured || is_written(operand) || operand_is_8_bit_float(operand))
        return true;
    enum code_scalar scalar = is_typed(operand) ? operand->buffer.element.scalar : CODE_F16;
    return !code_scalar_is_float(scalar) || specials_count(&operand->value, SPECIAL_NAN, scalar) ||
           area_map_clear(&search->marks.map, operand->own);
}

static bool gather(struct search *search, struct inputs *inputs)
{
    array_each (operand, &search->operands.list) {
        if (!drop_stale_marks(search, operand))
            return false;
        gather_marks(search, operand, inputs);
        struct area_entries infinities = area_map_find(&search->infinities, operand->own);
        if (operand->is_input && infinities.count && !inputs->infinite) {
            inputs->infinite = operand;
            inputs->infinity_maker = infinities.items[0].number;
        }
    }
    return true;
}

/* NaNs that show only now were left by whatever wrote that memory last. */
static bool blame_last_writer(struct search *search, const struct tape_op *op,
                              const struct operand *operand, struct lineage *lineage)
{
    struct nan_finding finding = finding_in(op, operand, operand->nans);
    finding.op_id = flow_last_writer(search->flow, operand->own).stamp.op ?: op->id;
    finding.confidence = MIN(finding.confidence, NAN_LIKELY);
    finding.reached_launch = op->type == TAPE_OP_LAUNCH ? op->launch.number : 0;
    finding.window.first = 0;
    finding.shows_late = true;
    finding.over_nan_bits = area_map_find(&search->marks.map, operand->own).count;
    struct origin *origin = add_origin(search, op, finding, proof_of(operand->nans));
    if (origin)
        nan_lineage_add(lineage, &(struct strand){.origin = origin});
    return origin;
}

/* A set, a copy of unset memory, or what PyTorch does to an empty tensor in deterministic mode. */
static bool is_fill(struct search *search, const struct inputs *inputs,
                    const struct operand *operand)
{
    const struct tape_op *op = inputs->op;
    if (op->type != TAPE_OP_LAUNCH)
        return op->type == TAPE_OP_SET ||
               (op->type == TAPE_OP_COPY && inputs->unset && !inputs->sure.count);
    return (operand->fresh || !operand->measured) && operand->nans.count &&
           operand->nans.count * code_scalar_size(operand->nans.scalar) * 2 >
               span_size(operand->own.span) &&
           strstr(view_symbol(search->view, op), "FillFunctor");
}

static bool mark_fill(struct search *search, const struct tape_op *op,
                      const struct operand *operand, struct mark mark)
{
    struct origin *origin = add_origin(search, op, finding_in(op, operand, operand->nans),
                                       has_nans(operand) ? PROOF_FOUND : PROOF_LEFTOVER);
    if (!origin)
        return false;
    origin->told.purpose = NAN_FILL;
    mark.unset = true;
    mark.lineage = (struct lineage){1, {{.origin = origin}}};
    return nan_marks_put(&search->marks, operand->written, &mark);
}

static bool become_origin(struct search *search, struct inputs *inputs,
                          const struct operand *operand, struct reading reading, enum proof proof)
{
    const struct tape_op *op = inputs->op;
    struct nan_finding finding = finding_in(op, operand, reading);
    finding.has_element = operand->stored && operand->nans.count;
    finding.element = operand->element;
    finding.over_nan_bits = proof == PROOF_LEFTOVER;
    /* A library's scratch and a kernel's other outputs each have a proof of their own. */
    if (inputs->own && inputs->own->proof == proof)
        return true;
    if (!(inputs->own = add_origin(search, op, finding, proof)))
        return false;
    inputs->own->is_library_data = operand->scratch || op->type == TAPE_OP_ALLOC;
    struct nan_origin *told = &inputs->own->told;
    const struct operand *cause = inputs->infinite ?: inputs->unset;
    if (!cause)
        return true;
    told->operand = finding_in(op, cause, (struct reading){.scalar = cause->buffer.element.scalar});
    told->operand_is_unset = !inputs->infinite;
    told->maker_id = inputs->infinite ? inputs->infinity_maker
                                      : flow_last_writer(search->flow, inputs->unset_area).stamp.op;
    return true;
}

/* The part of the operand, from its pointer on, that holds a fill which is a NaN of its type. */
static const struct area_entry *find_unset(const struct search *search,
                                           const struct operand *operand, struct area area)
{
    struct area_entries entries = area_map_find(&search->marks.map, area);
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
static bool wrote_nans(const struct search *search, const struct operand *operand)
{
    if (operand->is_new || (operand->rewritten && operand->whole && operand->buffer.tensor))
        return true;
    /* Format 1 leaves out the chunks that a buffer shares. */
    return operand->rewritten && (is_its_own(operand) || (operand->tight && !operand->all_held)) &&
           !find_unset(search, operand, operand->written);
}

/* Marks the area with the inputs' lineage, or failing that, with the operation as an origin. */
static bool hand_on(struct search *search, struct inputs *inputs, const struct operand *operand,
                    struct area area, struct mark mark, bool wrote, struct reading reading)
{
    const struct tape_op *op = inputs->op;
    bool proves = wrote && reading.count && reading.belief >= BELIEF_LIKELY;
    array_each (input, &search->operands.list)
        if (proves && !inputs->sure.count && !inputs->unsure.count && !is_written(input) &&
            input->whole && input->nans.count && input->nans.belief == BELIEF_CERTAIN &&
            !area_map_find(&search->marks.map, input->own).count &&
            !blame_last_writer(search, op, input, &inputs->sure))
            return false;
    mark.lineage = inputs->sure.count ? inputs->sure : inputs->unsure;
    nan_lineage_extend(&mark.lineage, op->id);
    for (uint32_t i = 0; proves && i < mark.lineage.count; i++)
        prove(mark.lineage.strands[i].origin, op, NULL);
    if (!mark.lineage.count) {
        bool is_neighbours = !is_its_own(operand) && !area_map_find(&search->marks.map, area).count;
        if (!wrote && (operand->scratch || reading.belief == BELIEF_UNLIKELY || is_neighbours))
            return area_map_clear(&search->marks.map, area);
        enum proof proof = wrote ? proof_of(reading) : PROOF_LEFTOVER;
        /* What comes from the host may be anything, so there the counts alone prove nothing. */
        if (op->type == TAPE_OP_ALLOC || op->type == TAPE_OP_HOST_WRITE)
            proof = is_typed(operand) ? proof : PROOF_UNLIKELY;
        else if (op->type == TAPE_OP_COPY && proof == PROOF_FOUND && !is_typed(operand))
            proof = PROOF_OPEN;
        if (proof == PROOF_OPEN || proof == PROOF_UNLIKELY)
            reading.belief = BELIEF_UNLIKELY;
        if (!become_origin(search, inputs, operand, reading, proof))
            return false;
        mark.lineage = (struct lineage){1, {{.origin = inputs->own}}};
    }
    return nan_marks_put(&search->marks, area, &mark);
}

/* A write that leaves a NaN as it was shows nowhere, so any launch given one may have made it. */
static bool suspect_unset(struct search *search, struct inputs *inputs,
                          const struct operand *operand)
{
    const struct op_buffer *buffer = &operand->buffer;
    if (inputs->op->type != TAPE_OP_LAUNCH || buffer->read_only || !buffer->pointer ||
        operand->scratch || !(buffer->pointer->flags & TAPE_POINTER_ARGUMENT || buffer->tensor))
        return true;
    const struct area_entry *entry = find_unset(search, operand, operand->own);
    if (!entry || !is_aimed_at(operand, entry->span))
        return true;
    struct area area = part_of(operand->own, entry);
    struct mark mark = *(const struct mark *)entry->item;
    mark.unset = false;
    mark.sure = buffer->source != TYPE_UNKNOWN;
    mark.scalar = buffer->element.scalar ?: CODE_F32;
    struct reading reading = {span_size(area.span) / code_scalar_size(mark.scalar), mark.scalar,
                              buffer->source ? BELIEF_LIKELY : BELIEF_OPEN};
    return hand_on(search, inputs, operand, area, mark, false, reading);
}

/* Without exact counts, a write that gains no NaN may still have kept those that were there. */
static bool weaken_marks(struct search *search, const struct operand *operand)
{
    struct area area = operand->written;
    for (struct area_entries left; (left = area_map_find(&search->marks.map, area)).count;) {
        struct mark mark = *(const struct mark *)left.items[0].item;
        struct area part = part_of(area, left.items);
        bool stays = is_found(&mark) && !mark.unset;
        mark.sure = false;
        if (!(stays ? nan_marks_put(&search->marks, part, &mark)
                    : area_map_clear(&search->marks.map, part)))
            return false;
        area.span.begin = part.span.end;
    }
    return true;
}

static bool follow_nans(struct search *search, struct inputs *inputs, const struct operand *operand)
{
    const struct tape_op *op = inputs->op;
    if (!is_written(operand))
        return suspect_unset(search, inputs, operand);
    bool is_carried = operand->uncounted && inputs->sure.count;
    if (!operand->nans.count && !is_carried) {
        bool is_exact =
            operand->stored || ((operand->measured || operand->all_held) && !operand->uncounted);
        return is_exact || !operand->is_input ? area_map_clear(&search->marks.map, operand->written)
                                              : weaken_marks(search, operand);
    }
    struct mark mark = {.sure = has_nans(operand) &&
                                (is_its_own(operand) || (operand->all_held && !operand->tight)),
                        .step = operand->scratch ? op->step : 0,
                        .scalar = code_scalar_is_float(operand->nans.scalar) ? operand->nans.scalar
                                                                             : CODE_F32,
                        .specials = operand->whole    ? operand->value
                                    : operand->is_new ? operand->gained
                                                      : operand->held};
    if (operand->nans.count && is_fill(search, inputs, operand))
        return mark_fill(search, op, operand, mark);
    return hand_on(search, inputs, operand, operand->written, mark, wrote_nans(search, operand),
                   operand->nans);
}

static bool follow_infinities(struct search *search, const struct inputs *inputs,
                              const struct operand *operand)
{
    struct reading reading = operand->infinities;
    if (!reading.count || reading.belief < BELIEF_LIKELY || operand->scratch ||
        !(operand->changed || inputs->infinite))
        return area_map_clear(&search->infinities, operand->written);
    if (!search->process->infinity.op_id && is_written(operand))
        search->process->infinity = finding_in(inputs->op, operand, reading);
    uint64_t maker = inputs->infinity_maker ?: inputs->op->id;
    return area_map_replace(&search->infinities, operand->written,
                            &(struct area_entry){.number = maker});
}

/* Adds the lineage of the marks whose NaNs the copy takes. True if it surely takes some. */
static bool gather_copied(const struct search *search, const struct operand *source,
                          bool only_found, struct lineage *lineage)
{
    bool sure = has_nans(source);
    struct area_entries entries = area_map_find(&search->marks.map, source->own);
    array_each (entry, &entries) {
        const struct mark *mark = entry->item;
        enum code_scalar scalar = is_typed(source) ? source->buffer.element.scalar : mark->scalar;
        bool is_there = !source->measured || code_scalar_size(scalar) == 1 ||
                        specials_count(&source->value, SPECIAL_NAN, scalar);
        if (!is_there || !code_scalar_is_float(scalar) ||
            (only_found && (mark->unset || !is_found(mark))))
            continue;
        sure |= mark->sure;
        for (uint32_t i = 0; i < mark->lineage.count; i++)
            if (mark->lineage.strands[i].origin->proof != PROOF_REFUTED)
                nan_lineage_add(lineage, &mark->lineage.strands[i]);
    }
    return sure;
}

static bool follow_to_host(struct search *search, const struct tape_op *op,
                           const struct operand *source)
{
    struct lineage lineage = {0};
    bool may_be_nans = source->nans.count && source->nans.belief >= BELIEF_OPEN;
    /* Where a kernel is known to have made NaNs, fills and guesses explain nothing more. */
    bool sure = gather_copied(search, source, true, &lineage);
    if (!lineage.count)
        sure = gather_copied(search, source, false, &lineage);
    if (!lineage.count && may_be_nans && !blame_last_writer(search, op, source, &lineage))
        return false;
    nan_lineage_extend(&lineage, op->id);
    for (uint32_t i = 0; i < lineage.count; i++) {
        struct origin *origin = lineage.strands[i].origin;
        if (sure)
            prove(origin, op, source);
        else if (may_be_nans && origin->proof != PROOF_FOUND)
            origin->proof = PROOF_OPEN;
        bool is_sure = sure && !lineage.strands[i].is_guess;
        if (!origin->reached_host || (is_sure && !origin->told.fate_is_sure)) {
            origin->told.path = lineage.strands[i].path;
            origin->told.fate_is_sure = is_sure;
        }
        origin->reached_host = true;
    }
    return true;
}

/* The scaler skips a step in which its check meets a NaN or an infinity. */
static void note_loss_scaler(struct search *search, const struct inputs *inputs)
{
    if (!(inputs->sure.count || inputs->unsure.count || inputs->infinite) ||
        inputs->op->type != TAPE_OP_LAUNCH ||
        !strstr(view_context(search->view, inputs->op)->operator_name, "non_finite_check"))
        return;
    search->skipped_step = inputs->op->step;
    array_each (entry, &search->marks.open) {
        struct origin *origin = *entry;
        if (origin->phase == TAPE_PHASE_BACKWARD &&
            (origin->marks || origin->told.last_step == inputs->op->step) && !origin->told.purpose)
            origin->told.purpose = NAN_SKIPPED_STEP;
    }
}

static bool release(struct search *search, struct area area)
{
    for (struct area_entries left; (left = area_map_find(&search->marks.map, area)).count;) {
        const struct mark *mark = left.items[0].item;
        struct area part = part_of(area, left.items);
        for (uint32_t i = 0; !mark->step && i < mark->lineage.count; i++) {
            struct origin *origin = mark->lineage.strands[i].origin;
            origin->held_at = search->last_work;
            origin->told.fate_is_sure |=
                mark->sure && !mark->lineage.strands[i].is_guess && !origin->reached_host;
        }
        if (!area_map_clear(&search->marks.map, part))
            return false;
        area.span.begin = part.span.end;
    }
    return true;
}

static bool follow_life(struct search *search, const struct tape_op *op)
{
    const struct tape_allocation *memory = tape_allocation(search->view->reader, op->allocation);
    struct area area = area_of_allocation(memory);
    if (op->type == TAPE_OP_FREE)
        return release(search, area) && area_map_clear(&search->infinities, area);
    uint8_t fill[8];
    memset(fill, search->view->process->fill, sizeof fill);
    struct mark mark = {.unset = true};
    digest_count_specials(bytes_of(fill, sizeof fill), mark.specials.counts);
    return !memory->filled || !mark.specials.counts[DIGEST_F16_NAN] ||
           nan_marks_put(&search->marks, area, &mark);
}

static bool follow_releases(struct search *search)
{
    array_each (area, &flow_releases(search->flow)->areas)
        if (!release(search, *area) || !area_map_clear(&search->infinities, *area))
            return false;
    return true;
}

static bool follow_step(struct search *search, const struct tape_op *op)
{
    struct view *view = search->view;
    if (op->type == TAPE_OP_FREE ||
        (op->type == TAPE_OP_ALLOC && (tape_allocation(view->reader, op->allocation)->filled ||
                                       view->process->fill == TAPE_NO_FILL)))
        return follow_life(search, op);
    if (op_is_work(op)) {
        if (!nan_marks_settle(&search->marks, op->step && op->step != search->step, 0))
            return false;
        search->step = op->step ?: search->step;
        search->last_work = op->id;
    }
    struct inputs inputs = {.op = op};
    if (!gather(search, &inputs))
        return false;
    note_loss_scaler(search, &inputs);
    size_t count = search->operands.list.count;
    if (op->type == TAPE_OP_COPY && count && view_is_device_place(view, &op->copy.from) &&
        !view_is_device_place(view, &op->copy.to))
        return follow_to_host(search, op, &search->operands.list.items[count - 1]);
    array_each (operand, &search->operands.list)
        if (!follow_nans(search, &inputs, operand) || !follow_infinities(search, &inputs, operand))
            return false;
    return true;
}

static void note_coverage(struct search *search, const struct tape_op *op)
{
    struct nan_process *process = search->process;
    if (op->type == TAPE_OP_LAUNCH) {
        process->launches = MAX(process->launches, op->launch.number);
        process->observed_launches += op->status == TAPE_STATUS_OBSERVED;
    }
    if (*process->unobserved)
        return;
    search->unobserved_id = op->id;
    if (op_describe_unobserved(search->view, op, process->unobserved, sizeof process->unobserved))
        return;
    array_each (operand, &search->operands.list) {
        if (!operand->uncounted || !operand_is_8_bit_float(operand))
            continue;
        bool is_launch = op->type == TAPE_OP_LAUNCH;
        process->lacks_values = true;
        snprintf(process->unobserved, sizeof process->unobserved,
                 "%s %s wrote 8-bit floats, whose NaNs show only in stored values",
                 is_launch ? "launch" : "operation",
                 text_count(is_launch ? op->launch.number : op->id).text);
    }
}

/* The first that reached the host or is live; failing that, the first that was discarded. */
static const struct nan_origin *find_lead(const struct nan_origins *origins)
{
    const struct nan_origin *discarded = NULL;
    array_each (origin, &origins->list) {
        if (origin->fate == NAN_REACHED_HOST || origin->fate == NAN_LIVE)
            return origin;
        if (origin->fate == NAN_DISCARDED && !discarded)
            discarded = origin;
    }
    return discarded;
}

static int earliest_first(const void *left, const void *right)
{
    const struct nan_origin *a = left, *b = right;
    if (a->finding.op_id != b->finding.op_id)
        return a->finding.op_id < b->finding.op_id ? -1 : 1;
    return (int)a->fate - (int)b->fate;
}

static void conclude(struct search *search)
{
    struct nan_process *process = search->process;
    array_sort(&process->origins.list, earliest_first);
    process->lead = find_lead(&process->origins);
    uint64_t end = process->lead ? process->lead->finding.op_id : UINT64_MAX;
    if (search->unobserved_id > end) {
        *process->unobserved = '\0';
        process->lacks_values = false;
    }
    if (process->possible.op_id >= end) {
        process->possible = (struct nan_finding){0};
        process->possible_count = 0;
    }
    if (process->lead || *process->unobserved ||
        view_describe_unobserved(search->view, process->unobserved, sizeof process->unobserved) ||
        !search->marks.first_open.op_id)
        return;
    process->possible = search->marks.first_open;
    process->lacks_type = true;
    snprintf(process->unobserved, sizeof process->unobserved,
             "operation %s wrote bytes that are NaNs if they are floats, and their type is unknown",
             text_count(process->possible.op_id).text);
}

bool nan_follow(struct view *view, const struct type_overrides *types, struct nan_process *process,
                struct error *error)
{
    struct search search = {process, view, flow_open(view->reader, view->process, true),
                            .operands = {view, types}, .marks = {process}};
    nan_marks_init(&search.marks);
    bool ok = search.flow || error_no_memory(error);
    for (enum read_status status = READ_ITEM; ok && status == READ_ITEM;) {
        const struct flow_step *step;
        status = flow_next(search.flow, &step, error);
        ok = status != READ_FAILED && (follow_releases(&search) || error_no_memory(error));
        if (!ok || status != READ_ITEM)
            break;
        ok = operands_list(&search.operands, step, error) &&
             (follow_step(&search, step->op) || error_no_memory(error));
        note_coverage(&search, step->op);
    }
    ok = ok && (nan_marks_settle(&search.marks, true, search.last_work ?: UINT64_MAX) ||
                error_no_memory(error));
    if (ok)
        conclude(&search);
    nan_marks_free(&search.marks);
    operands_free(&search.operands);
    area_map_free(&search.infinities);
    flow_close(search.flow);
    return ok;
}

#include "analysis/diff/trace.h"

#include "analysis/diff/across.h"
#include "analysis/diff/candidates.h"

/* What the outputs of one pair come to. */
struct reading {
    const struct output *first; /* the surest mismatch, or null */
    unsigned unknowns;          /* 0 if an output is known to differ */
    uint64_t since;
    bool mismatches, tolerated;
};

static bool is_copy_on_device(const struct step_pair *pair)
{
    const struct tape_op *op = pair->ops.ops[0];
    return op->type == TAPE_OP_COPY && view_is_device_place(pair->ops.views[0], &op->copy.from);
}

static bool is_observed(const struct step_pair *pair)
{
    return pair->ops.ops[0]->status == TAPE_STATUS_OBSERVED &&
           pair->ops.ops[1]->status == TAPE_STATUS_OBSERVED;
}

/* Stored values decide where digests cannot, and they alone can apply a tolerance. */
static bool consult_values(struct differ *differ, struct tracer *tracer,
                           const struct step_pair *pair, struct reading *reading)
{
    const struct diff_options *options = differ->options;
    struct labels *labels = &tracer->labels;
    struct stored_comparison *values = &tracer->values;
    bool wanted = options->tolerance.given || options->visit || !lineage_differs(&labels->inputs);
    values->list.count = 0;
    values->complete = false;
    if (wanted &&
        (!stored_compare(&pair->ops, options->types, options->tolerance, values, differ->error) ||
         !growth_note(&tracer->growth, differ->process, &pair->ops, values, differ->error)))
        return false;
    bool beyond = stored_first_beyond(values);
    bool cleared = !beyond && (values->complete || (values->list.count && !labels->outputs.count));
    array_each (buffer, &values->list)
        reading->tolerated |= cleared && buffer->differences.differing;
    /* A copy's values are its source's, which may have been judged already. */
    bool copies_close_values = is_copy_on_device(pair) &&
                               labels->inputs.unknowns == UNKNOWN_TOLERATED &&
                               !lineage_differs(&labels->inputs);
    reading->tolerated |= copies_close_values && !beyond;
    bool undecided = options->tolerance.given && !beyond && !cleared && !copies_close_values;
    array_each (output, &labels->outputs) {
        if (output->label != OUTPUT_MISMATCH ||
            span_is_empty(span_hull(output->changed[0], output->changed[1])))
            continue;
        if (beyond) {
            output->unknowns &= UNKNOWN_OVERLAPPED;
        } else if (cleared || reading->tolerated) {
            output->label = OUTPUT_UNWRITTEN;
            output->unknowns = reading->tolerated ? UNKNOWN_TOLERATED : UNKNOWN_SCRATCH;
        } else if (undecided && !(output->unknowns & ~(labels->inputs.unknowns & UNKNOWN_TOLERATED
                                                           ? UNKNOWN_MIXED | UNKNOWNS_OF_STALE_BYTES
                                                           : 0))) {
            output->unknowns = UNKNOWN_NO_VALUES;
        }
    }
    labels->delivers_mismatch = beyond
                                    ? labels->delivers_mismatch || labels->delivers_unseen
                                    : labels->delivers_mismatch && !cleared && !reading->tolerated;
    labels->delivers_unseen &= !beyond && !cleared && !reading->tolerated;
    reading->unknowns = undecided && labels->delivers_mismatch ? UNKNOWN_NO_VALUES : 0;
    return true;
}

static unsigned strength(const struct output *output)
{
    return !output->unknowns ? 3 : output->unknowns & UNKNOWNS_WITH_SUSPECT ? 2 : 1;
}

static void weigh_outputs(const struct step_pair *pair, struct labels *labels,
                          struct reading *reading)
{
    bool in_gap = !is_observed(pair);
    unsigned all = 0;
    array_each (output, &labels->outputs) {
        if (output->label != OUTPUT_MISMATCH)
            continue;
        /* A copy passes on what is unknown of its source, and what a gap left stays unknown. */
        if (is_copy_on_device(pair))
            output->unknowns |= labels->inputs.unknowns;
        if (in_gap || (output->unknowns && labels->inputs.unknowns & UNKNOWN_GAP))
            output->unknowns |= UNKNOWN_GAP;
        all |= output->unknowns;
        if (output->since && (!reading->since || output->since < reading->since))
            reading->since = output->since;
        if (!reading->first || strength(output) > strength(reading->first))
            reading->first = output;
    }
    reading->mismatches = reading->first || labels->delivers_mismatch;
    if (reading->first && !labels->delivers_mismatch)
        reading->unknowns = reading->first->unknowns ? all : 0;
}

/* Differences that need no digest: in what the operations were given, or in how they ended. */
static bool find_own_cause(const struct differ *differ, const struct step_pair *pair,
                           enum diff_detail *detail, struct parameter_difference *parameter)
{
    enum tape_op_status a = pair->ops.ops[0]->status, b = pair->ops.ops[1]->status;
    if (parameters_differ(&pair->ops, differ->options->tolerance, detail, parameter))
        return true;
    *detail = DETAIL_FAULT;
    return MIN(a, b) == TAPE_STATUS_OBSERVED && MAX(a, b) == TAPE_STATUS_FAULTED;
}

/* Of operations whose writes the recorders mixed up, one that was given another number is it. */
static bool takes_over(const struct differ *differ, const struct step_pair *pair,
                       const struct labels *labels)
{
    struct parameter_findings found;
    return !(labels->inputs.unknowns & UNKNOWNS_WITH_SUSPECT &
             ~(UNKNOWNS_OF_READING | UNKNOWN_MIXED)) &&
           parameters_explain(&pair->ops, &differ->course.noise, &found);
}

static struct candidate *name_candidate(struct differ *differ, const struct step_pair *pair,
                                        const struct labels *labels, const struct reading *reading,
                                        enum diff_detail detail)
{
    struct candidate *candidate =
        candidate_create(differ, detail, pair->ops.ops, reading->unknowns);
    if (!candidate)
        return NULL;
    struct finding *finding = candidate->finding;
    for (int side = 0; side < 2; side++) {
        if (reading->first) {
            finding->allocations[side] = reading->first->place.allocations[side];
            finding->changed[side] = reading->first->changed[side];
        }
        candidates_note_rivals(differ, side, pair->steps[side], candidate);
    }
    candidates_note_swap(candidate, pair->swapped);
    for (uint32_t i = 0; i < pair->steps[0]->access_count; i++)
        candidate->follows_table |= pair->steps[0]->accesses[i].role == ACCESS_INDIRECT;
    candidate->misdirection = labels->misdirection;
    lineage_add_unknowns(&candidate->inputs, labels->inputs.unknowns, labels->inputs.since);
    lineage_add_unknowns(&candidate->inputs, reading->since ? UNKNOWN_UNREAD : 0, reading->since);
    /* A change in what a kernel only reads is more likely an earlier launch's stray write. */
    if (detail == DETAIL_RESULT && differ->course.swept_at + 1 < differ->course.launches[0] &&
        pair_writes_out_of_habit(differ, pair))
        lineage_add_unknowns(&candidate->inputs, UNKNOWN_UNREAD, differ->course.swept_at + 1);
    return candidate;
}

/* Each recorder has its own look at the host's memory, but the two tell of one difference. */
static void acquit_counterparts(const struct differ *differ, const struct labels *labels,
                                const struct candidate *write, uint32_t in_a)
{
    const uint32_t ids[2] = {in_a, marks_holding(&differ->marks, 0, in_a)->partner};
    int side = !finding_side(write->finding);
    for (unsigned i = 0; i < labels->inputs.suspect_count; i++) {
        struct candidate *other = labels->inputs.suspects[i].candidate;
        other->acquitted |= other->place < 0 && other->unknowns == UNKNOWN_HOST &&
                            finding_side(other->finding) == side &&
                            other->finding->allocations[side] == ids[side];
    }
}

/*
 * The host's own memory is an input once a launch is given it outright. If it is equal again after
 * that launch, it may be a flag that the host set sooner in one run.
 */
static bool confirm_host_writes(struct differ *differ, const struct step_pair *pair,
                                struct labels *labels)
{
    if (!(labels->inputs.unknowns & UNKNOWN_HOST) || differ->options->tolerance.given ||
        labels->misdirection.found)
        return true;
    const struct flow_step *step = pair->steps[0];
    array_each (entry, &labels->read) {
        struct mark *mark = *entry;
        bool given = false;
        for (uint32_t i = 0; i < step->access_count; i++)
            given |= step->accesses[i].role == ACCESS_ARGUMENT &&
                     step->accesses[i].allocation == mark->allocations[0];
        if (!given || mark->lineage.unknowns != UNKNOWN_HOST || !mark->lineage.suspect_count ||
            marks_are_balanced(&differ->marks, 0, mark->allocations[0]))
            continue;
        struct candidate *write = mark->lineage.suspects[0].candidate;
        for (int side = 0; write->place < 0 && side < 2; side++)
            write->finding->windows[side] = (struct launch_window){differ->course.launches[side],
                                                                   differ->course.launches[side]};
        if (!candidate_confirm(differ, write))
            return false;
        lineage_add(&labels->inputs, write, true);
        acquit_counterparts(differ, labels, write, mark->allocations[0]);
    }
    return true;
}

/*
 * Until a known difference follows, any launch that passes a suspect's bytes on may be the writer.
 */
static void follow_suspects(const struct differ *differ, const struct lineage *inputs, bool known)
{
    for (unsigned i = 0; i < inputs->suspect_count; i++) {
        struct candidate *suspect = inputs->suspects[i].candidate;
        for (int side = 0; !suspect->followed && side < 2; side++)
            suspect->reach[side] = MAX(suspect->reach[side], differ->course.launches[side]);
        suspect->followed |= known;
    }
}

/*
 * Whether a suspect among the inputs can stand for this operation's own unproven mismatch. One that
 * may yet be acquitted cannot, nor what extra work left where this one writes: that may be dead.
 */
static bool explains_writes(const struct lineage *inputs)
{
    for (unsigned i = 0; i < inputs->suspect_count; i++) {
        unsigned unknowns = inputs->suspects[i].candidate->unknowns;
        if (unknowns == UNKNOWN_EXTRA ? inputs->suspects[i].direct
                                      : unknowns & ~(UNKNOWNS_OF_READING | UNKNOWN_MIXED))
            return true;
    }
    return false;
}

/* The one rule: an operation is a candidate unless an input that differs, or may, explains it. */
static bool find_lineage(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                         const struct reading *reading, struct lineage *made, bool *is_new)
{
    const struct lineage *inputs = &labels->inputs;
    enum diff_detail detail;
    struct parameter_difference parameter = {.argument = NO_ARGUMENT, .name = ""};
    bool has_own_cause = find_own_cause(differ, pair, &detail, &parameter);
    bool known = reading->mismatches && !reading->unknowns;
    bool assumed = labels->delivers_unseen && (inputs->unknowns || labels->misdirection.found);
    bool unjudged = reading->unknowns & (UNKNOWN_GAP | UNKNOWN_NO_VALUES);
    bool suspicious = reading->unknowns & UNKNOWNS_WITH_SUSPECT;
    bool relieves = inputs->suspect_count && reading->mismatches &&
                    (has_own_cause || takes_over(differ, pair, labels));
    bool inherits = suspicious && !relieves && explains_writes(inputs);
    for (unsigned i = 0; relieves && i < inputs->suspect_count; i++)
        inputs->suspects[i].candidate->acquitted |=
            inputs->suspects[i].candidate->unknowns & UNKNOWN_OVERLAPPED;
    origin_set_join(&made->origins, &inputs->origins);
    if (reading->mismatches)
        origin_set_join(&made->origins, &labels->shrugged_off);
    *is_new = has_own_cause || (!lineage_differs(inputs) &&
                                (known || assumed || unjudged || (suspicious && !inherits)));
    if (!has_own_cause && (reading->mismatches || assumed))
        follow_suspects(differ, inputs, known || assumed);
    /* A known difference with no other explanation settles its suspects, and they end with it. */
    if (*is_new ? has_own_cause || (suspicious && !relieves) : reading->unknowns != UNKNOWN_SCRATCH)
        lineage_join(made, inputs, !*is_new);
    if (!*is_new) {
        return true;
    }
    const struct tape_op *op = pair->ops.ops[0];
    bool from_host = op->type == TAPE_OP_COPY ? !is_copy_on_device(pair) : op_sets_a_colour(op);
    struct candidate *candidate = name_candidate(differ, pair, labels, reading,
                                                 has_own_cause ? detail
                                                 : from_host   ? DETAIL_HOST_BYTES
                                                               : DETAIL_RESULT);
    if (!candidate)
        return false;
    candidate->finding->parameter = parameter;
    candidate->has_own_cause = has_own_cause || (from_host && known);
    candidate->name = pair->name;
    candidate->assumed = assumed && !has_own_cause;
    bool confirmed = has_own_cause || known || assumed || candidate->ignored;
    if (confirmed && !candidate->has_own_cause)
        lineage_join(&candidate->inputs, inputs, true);
    if (unjudged && !confirmed)
        candidate_leave_unjudged(differ, candidate);
    bool ok = !confirmed || candidate_confirm(differ, candidate);
    if (confirmed || !unjudged)
        lineage_add(made, candidate, true);
    candidate_release(candidate);
    return ok;
}

static bool mark_output(struct differ *differ, const struct output *output,
                        const struct lineage *made)
{
    struct marks *marks = &differ->marks;
    if (output->label == OUTPUT_EQUAL)
        return marks_clear(marks, 0, output->areas[0], !output->place.by_work) &&
               marks_clear(marks, 1, output->areas[1], !output->place.by_work);
    struct lineage own = {0};
    /* In a buffer that is fresh, an operation may have rewritten the very bytes that lay there. */
    if (output->label == OUTPUT_MISMATCH || output->unknowns == UNKNOWN_UNSET)
        lineage_join(&own, made, true);
    lineage_add_unknowns(&own, output->unknowns,
                         output->unknowns & ~UNKNOWN_UNSET ? differ->course.launches[0] : 0);
    bool ok = output->by_place ? marks_change(marks, &output->place, &own)
                               : marks_put(marks, output->areas, output->place.allocations, &own);
    lineage_free(&own);
    return ok;
}

static bool reaches_host(const struct differ *differ, const struct step_pair *pair,
                         const struct labels *labels)
{
    bool reaches = pair->ops.ops[0]->type == TAPE_OP_COPY &&
                   (labels->delivers_mismatch || labels->delivers_unseen);
    array_each (output, &labels->outputs)
        reaches |= output->label == OUTPUT_MISMATCH && output->place.allocations[0] &&
                   view_is_host_memory(&differ->process->views[0], output->place.allocations[0]);
    return reaches;
}

static void note_arrival(struct differ *differ, const struct tape_op *op,
                         const struct origin_set *origins)
{
    struct blame *blame = &differ->blame;
    if (origin_set_includes(&blame->reached_host, origins))
        return;
    array_each (candidate, &blame->confirmed)
        if (origin_set_has(origins, (*candidate)->place) &&
            !origin_set_has(&blame->reached_host, (*candidate)->place))
            (*candidate)->finding->arrival = (struct arrival){op->step, op->context};
    origin_set_join(&blame->reached_host, origins);
}

/*
 * A known difference hides the suspects that travel with it. Those with a cause of their own count.
 */
static bool confirm_companions(struct differ *differ, const struct lineage *delivered)
{
    bool ok = candidates_join_replacements(delivered);
    for (unsigned i = 0; ok && i < delivered->suspect_count; i++) {
        struct candidate *suspect = delivered->suspects[i].candidate;
        if (suspect->acquitted || suspect->place >= 0 ||
            !(suspect->rival.aimed ||
              (suspect->unknowns == UNKNOWN_EXTRA && delivered->suspects[i].direct) ||
              (suspect->misdirection.sure && suspect->misdirection.detail == DETAIL_OTHER_BUFFER)))
            continue;
        suspect->beside_others = true;
        ok = candidate_confirm(differ, suspect);
        origin_set_add(&differ->blame.reached_host, suspect->place);
    }
    return ok;
}

static bool settle(struct differ *differ, const struct step_pair *pair, const struct labels *labels)
{
    bool ok = true;
    for (int side = 0; differ->marks.any && side < 2; side++)
        for (uint32_t i = 0; ok && i < pair->steps[side]->change_count; i++)
            ok = marks_settle(&differ->marks, side, pair->steps[side]->changes[i].scan->allocation,
                              !pair->steps[!side]->change_count);
    array_each (output, &labels->outputs)
        if (output->unknowns & (UNKNOWN_OTHER_BUFFER | UNKNOWN_MOVED))
            ok = ok && marks_settle(&differ->marks, 0, output->place.allocations[0], false);
    return ok;
}

/* What differed and yet gave equal results did not matter to this call. */
static bool learn(struct differ *differ, const struct step_pair *pair, const struct labels *labels)
{
    if (pair->ops.ops[0]->type != TAPE_OP_LAUNCH || !pair->steps[0]->change_count ||
        !is_observed(pair))
        return true;
    array_each (mark, &labels->read)
        (*mark)->harmless_to |= pair->call_bit;
    return pair_learn_writes(differ, pair) &&
           parameter_noise_learn(&differ->course.noise, &pair->ops) &&
           (!labels->misdirection.found ||
            pair_learn_habit(differ, pair, labels->misdirection.position, HABIT_UNUSED));
}

static bool has_mismatch(const struct labels *labels)
{
    bool any = labels->delivers_mismatch || labels->delivers_unseen;
    array_each (output, &labels->outputs)
        any |= output->label == OUTPUT_MISMATCH;
    return any;
}

bool trace_pair(struct differ *differ, struct tracer *tracer, const struct step_pair *pair,
                enum step_outcome *outcome)
{
    struct labels *labels = &tracer->labels;
    struct reading reading = {0};
    if (!label_pair(differ, pair, labels) || !confirm_host_writes(differ, pair, labels))
        return error_no_memory(differ->error);
    if (pair->ops.ops[0]->type == TAPE_OP_LAUNCH && lineage_differs(&labels->inputs) &&
        launches_differ_in_stored_handles(&pair->ops))
        candidates_note_handles(differ, &labels->inputs.origins);
    if (has_mismatch(labels) && !consult_values(differ, tracer, pair, &reading))
        return false;
    weigh_outputs(pair, labels, &reading);
    struct lineage made = {0};
    bool is_new, ok = find_lineage(differ, pair, labels, &reading, &made, &is_new);
    ok = ok && across_note_inputs(differ, pair, labels, &made);
    bool harmless = !reading.mismatches || reading.unknowns == UNKNOWN_SCRATCH;
    if (ok && harmless && !is_new && !reading.tolerated)
        ok = learn(differ, pair, labels);
    bool differs = lineage_differs(&made) && (is_new || reading.mismatches);
    if (lineage_differs(&made) && reaches_host(differ, pair, labels))
        note_arrival(differ, pair->ops.ops[0], &made.origins);
    if (labels->delivers_mismatch && !is_new)
        ok = ok && confirm_companions(differ, &made);
    if (differs && !is_new)
        candidates_note_spread(differ, pair->ops.ops[0], &made.origins);
    for (int side = 0; !is_new && side < 2; side++)
        candidates_note_rivals(differ, side, pair->steps[side], NULL);
    /* Values have the last word. */
    for (int by_place = 1; by_place >= 0; by_place--)
        array_each (output, &labels->outputs)
            ok = ok && (output->by_place != by_place || mark_output(differ, output, &made));
    lineage_free(&made);
    lineage_free(&labels->inputs);
    *outcome = differs              ? STEP_DIFFERENT
               : !is_observed(pair) ? STEP_UNOBSERVED
               : reading.tolerated  ? STEP_TOLERATED
               : harmless           ? STEP_EQUAL
                                    : STEP_UNKNOWN;
    return (ok && settle(differ, pair, labels)) || error_no_memory(differ->error);
}

void tracer_free(struct tracer *tracer)
{
    labels_free(&tracer->labels);
    stored_comparison_free(&tracer->values);
}

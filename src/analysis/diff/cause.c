/* Why a candidate's result differs, from all that can decide a result. */
#include "analysis/diff/explain.h"

/* The host had offered the same bytes in both runs, and changed them while the copy was queued. */
static bool was_changed_in_the_queue(const struct op_pair *pair)
{
    const struct tape_op *const *ops = pair->ops;
    for (int side = 0; ops[0]->value_count && ops[1]->value_count && side < 2; side++) {
        uint64_t offered = ops[side]->copy.offered;
        if (offered && offered != ops[side]->values[0].digest &&
            offered == (ops[!side]->copy.offered ?: ops[!side]->values[0].digest))
            return true;
    }
    return false;
}

static bool is_misdirected(const struct differ *differ, const struct candidate *candidate,
                           const struct op_pair *pair)
{
    const struct misdirection *found = &candidate->misdirection;
    return found->found &&
           (found->sure || pair->ops[0]->type != TAPE_OP_LAUNCH ||
            !(map_get(&differ->course.habits, habit_key(pair->ops[0], found->position)) &
              HABIT_UNUSED));
}

static void blame_pointer(struct candidate *candidate, const struct op_pair *pair)
{
    const struct misdirection *found = &candidate->misdirection;
    struct finding *finding = candidate->finding;
    finding->detail = found->detail;
    finding->guessed = !found->sure;
    memcpy(finding->parameter.values, found->offsets, sizeof found->offsets);
    if (!pair->ops[0] || pair->ops[0]->type != TAPE_OP_LAUNCH)
        return;
    finding->parameter.position = found->position;
    finding->parameter.argument = kernel_argument_at(
        tape_kernel(pair->views[0]->reader, pair->ops[0]->launch.kernel), found->position);
}

static bool lacks_arguments(const struct op_pair *pair)
{
    const struct tape_launch *launch = &pair->ops[0]->launch;
    return tape_launch_lacks_arguments(launch, tape_kernel(pair->views[0]->reader, launch->kernel));
}

static bool find_detail(const struct differ *differ, struct candidate *candidate)
{
    struct finding *finding = candidate->finding;
    struct op_pair pair = diff_pair(differ->process, finding);
    if (finding->detail == DETAIL_HOST_BYTES && pair.ops[0] && pair.ops[1] &&
        pair.ops[0]->type == TAPE_OP_COPY && was_changed_in_the_queue(&pair))
        finding->detail = DETAIL_RACE;
    if (finding->detail == DETAIL_HOST_BYTES &&
        candidate->unknowns & (UNKNOWN_MOVED | UNKNOWN_PLACEMENT) && candidate->misdirection.found)
        blame_pointer(candidate, &pair);
    if (finding->detail != DETAIL_RESULT || !pair.ops[0])
        return candidate->has_own_cause;
    if (op_is_whole_graph(pair.ops[0])) {
        candidate->inputs.unknowns |= UNKNOWN_NODES;
        return false;
    }

    struct parameter_findings parameters;
    bool by_number = parameters_explain(&pair, &differ->course.noise, &parameters);
    bool by_pointer = is_misdirected(differ, candidate, &pair);
    /* Among buffers that merely lie elsewhere, another offset explains nothing. */
    bool elsewhere = candidate->misdirection.detail == DETAIL_PLACEMENT &&
                     candidate->inputs.unknowns & (UNKNOWN_MOVED | UNKNOWN_SCRATCH) &&
                     !(candidate->unknowns & UNKNOWN_PLACEMENT);
    bool is_launch = pair.ops[0]->type == TAPE_OP_LAUNCH;
    bool by_code = is_launch && (differ->course.spans_runtimes || launches_differ_in_code(&pair));
    if (by_number && (!by_code || !parameters.guessed)) {
        finding->detail = parameters.is_seed ? DETAIL_SEED : DETAIL_SCALAR;
        finding->parameter = parameters.difference;
        finding->guessed = parameters.guessed;
        return !parameters.guessed;
    }
    finding->unknown_bytes = parameters.unknown_bytes;
    bool by_attribute = is_launch && launches_differ_in_attributes(&pair);
    bool has_other_cause = by_code || candidate->rival.aimed || by_attribute;
    if (by_pointer && !elsewhere && (candidate->misdirection.sure || !has_other_cause))
        blame_pointer(candidate, &pair);
    else if (by_code)
        finding->detail = DETAIL_CODE;
    else if (candidate->rival.aimed)
        finding->detail = candidate->rival_is_ordered ? DETAIL_ORDER : DETAIL_RACE;
    else if (by_attribute)
        finding->detail = DETAIL_ATTRIBUTE;
    else if (candidate->inputs.unknowns & UNKNOWN_UNSET &&
             !(candidate->unknowns & UNKNOWN_LEFTOVERS))
        finding->detail = DETAIL_UNINITIALIZED;
    else if (candidate->follows_table)
        candidate->inputs.unknowns |= UNKNOWN_TABLE;
    else if (is_launch && lacks_arguments(&pair))
        candidate->inputs.unknowns |= UNKNOWN_ARGUMENTS;
    return false;
}

bool cause_find(const struct differ *differ, struct candidate *candidate)
{
    bool has_cause = find_detail(differ, candidate);
    for (int side = 0; finding_cause(candidate->finding) == CAUSE_LAUNCH && side < 2; side++)
        if (map_get(&differ->course.extra_since, extra_key(candidate->name, side)))
            candidate->inputs.unknowns |= UNKNOWN_PAIRING;
    return has_cause;
}

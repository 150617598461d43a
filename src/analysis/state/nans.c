#include "analysis/nan/specials.h"
#include "analysis/state/judge.h"

static struct evidence evidence_of(const struct state_part *part,
                                   const struct type_overrides *types)
{
    struct evidence evidence = {.size = part->value.size, .exact = true};
    memcpy(evidence.found.counts, part->value.specials, sizeof evidence.found.counts);
    evidence.background = evidence.found;
    if (part->tensor) {
        evidence.scalar = tensor_element(part->tensor).scalar;
        evidence.source = TYPE_FROM_FRAMEWORK;
    }
    for (size_t i = 0; !part->tensor && types && i < types->list.count; i++) {
        if (!*types->list.items[i].argument) {
            evidence.scalar = types->list.items[i].element.scalar;
            evidence.source = TYPE_FROM_USER;
        }
    }
    return evidence;
}

bool state_count_nans(const struct state_part *part, const struct type_overrides *types,
                      struct state_fault *fault)
{
    struct evidence evidence = evidence_of(part, types);
    struct reading reading = specials_read(&evidence, SPECIAL_NAN);
    *fault = (struct state_fault){*part, reading.belief > BELIEF_UNLIKELY ? reading.count : 0,
                                  reading.scalar};
    if (evidence.source)
        return evidence.scalar != CODE_UNTYPED && evidence.scalar != CODE_F8_E4M3 &&
               evidence.scalar != CODE_F8_E5M2;
    return !fault->nans || reading.belief > BELIEF_OPEN;
}

/* Bytes that may be integers are kept only until a step has NaNs for sure. */
static bool search_state(const struct states *states, const struct type_overrides *types,
                         struct state_finding *finding)
{
    const struct state *state = &states->current;
    bool has_loss = false, loss_is_nan = false;
    array_each (part, &state->parts) {
        struct state_fault fault;
        bool is_sure = state_count_nans(part, types, &fault);
        has_loss |= state_part_is_loss(part);
        if (!is_sure && !fault.nans && !*finding->unobserved)
            snprintf(finding->unobserved, sizeof finding->unobserved,
                     "the state has tensors of a type whose NaNs are not counted, such as f8");
        if (!fault.nans || (!is_sure && finding->step))
            continue;
        if (!finding->certain)
            finding->faults.count = 0;
        loss_is_nan |= state_part_is_loss(part);
        finding->step = state->step;
        finding->certain = is_sure;
        if (!array_push(&finding->faults, fault))
            return false;
    }
    if (finding->step == state->step) {
        finding->last_launches[0] = state->last_launch;
        finding->part_count = state->parts.count;
        finding->loss_is_sound = has_loss && !loss_is_nan;
        finding->may_be_older = states->has_dropped;
    } else if (!finding->step) {
        finding->first_step = finding->first_step ?: state->step;
        finding->sound_steps++;
    }
    return true;
}

static bool search_process(const struct type_overrides *types, struct state_finding *finding,
                           struct error *error)
{
    struct states states = {.view = &finding->views[0]};
    enum read_status status = READ_END;
    bool ok = true;
    while (ok && !state_finding_is_certain(finding) &&
           (status = states_next(&states, error)) == READ_ITEM)
        ok = search_state(&states, types, finding) || error_no_memory(error);
    finding->has_launches = states.has_launches;
    states_explain(&states, false, finding);
    states_free(&states);
    return ok && status != READ_FAILED;
}

bool state_find_nan(const struct tape *tape, size_t process, const struct type_overrides *types,
                    struct state_finding *finding, struct error *error)
{
    *finding = (struct state_finding){0};
    for (size_t i = 0; i < tape_process_count(tape); i++) {
        struct state_finding found = {0};
        if (process != EVERY_PROCESS && i != process)
            continue;
        if (!view_open(&found.views[0], tape, i, error) || !search_process(types, &found, error)) {
            state_finding_free(&found);
            return false;
        }
        state_finding_keep_graver(finding, &found);
    }
    if (!finding->has_launches)
        return true;
    struct nan_result result;
    bool ok = nan_search(tape, process, types, &result, error);
    finding->window_tells_more = ok && state_yields_to(finding, result.decisive->nan.op);
    nan_result_free(&result);
    return ok;
}

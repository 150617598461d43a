#include "analysis/state/states.h"

#include "analysis/summary.h"

static void note_op(struct states *states, const struct tape_op *op)
{
    states->has_launches |= op->type == TAPE_OP_LAUNCH;
    if (op->type != TAPE_OP_GAP)
        return;
    states->drop_is_pending |= op->is_made_up;
    if (op->gap.kind != TAPE_GAP_PAUSED && !*states->unobserved)
        op_describe_unobserved(states->view, op, states->unobserved, sizeof states->unobserved);
}

static bool add_parts(struct states *states, struct state *state, const struct tape_op *op)
{
    if (!state->step)
        *state = (struct state){op->sweep.step, .may_lack_its_start = states->drop_is_pending,
                                .parts = state->parts};
    states->drop_is_pending = false;
    state->last_launch = op->sweep.last_launch;
    if (op->status != TAPE_STATUS_OBSERVED && !*states->unobserved)
        snprintf(states->unobserved, sizeof states->unobserved,
                 "%s lacks part of the state of step %s", tape_path(states->view->tape),
                 text_count(op->sweep.step).text);
    for (uint32_t i = 0; i < op->value_count; i++) {
        const struct tape_value *value = &op->values[i];
        struct state_part part = {*value, tape_tensor(states->view->reader, value->tensor),
                                  op->sweep.overlapped};
        if (!array_push(&state->parts, part))
            return false;
    }
    return true;
}

enum read_status states_next(struct states *states, struct error *error)
{
    struct state spent = states->current;
    spent.step = spent.parts.count = 0;
    states->current = states->next;
    states->next = spent;
    struct tape_event event;
    enum read_status status = READ_ITEM;
    while (!states->next.step &&
           (status = tape_next(states->view->reader, &event, error)) == READ_ITEM) {
        if (event.type == TAPE_EVENT_OP)
            note_op(states, event.op);
        if (event.type != TAPE_EVENT_STATE || !event.op->sweep.step)
            continue;
        bool goes_on = !states->current.step ||
                       (states->current.step == event.op->sweep.step && !states->drop_is_pending);
        if (!add_parts(states, goes_on ? &states->current : &states->next, event.op)) {
            error_no_memory(error);
            return READ_FAILED;
        }
    }
    states->has_dropped |= states->current.may_lack_its_start;
    return status == READ_FAILED ? READ_FAILED : states->current.step ? READ_ITEM : READ_END;
}

void states_free(struct states *states)
{
    array_free(&states->current.parts);
    array_free(&states->next.parts);
}

bool tape_is_by_step(const struct tape *tape)
{
    for (size_t i = 0; i < tape_process_count(tape); i++)
        if (!(tape_process(tape, i)->flags & TAPE_BY_STEP))
            return false;
    return tape_process_count(tape) > 0;
}

void states_explain(const struct states *states, bool within_windows, struct state_finding *finding)
{
    char *text = finding->unobserved;
    const size_t size = sizeof finding->unobserved;
    if (*text)
        return;
    if (*states->unobserved)
        snprintf(text, size, "%s", states->unobserved);
    else if (!view_describe_unobserved(states->view, text, size) && states->has_dropped &&
             !within_windows)
        snprintf(text, size, "%s has dropped earlier steps, to stay within its --keep-last",
                 tape_path(states->view->tape));
}

/* The greater, the graver. A process with no steps, such as a launcher, says least. */
static int gravity_of(const struct state_finding *finding)
{
    if (finding->step)
        return 3 + finding->certain;
    return *finding->unobserved ? 2 : finding->sound_steps > 0;
}

/* A rank's own batch shows in its loss, before the gradients carry it to all the others. */
static bool is_graver(const struct state_finding *a, const struct state_finding *b)
{
    if (gravity_of(a) != gravity_of(b))
        return gravity_of(a) > gravity_of(b);
    return a->step != b->step ? a->step < b->step : b->loss_is_sound && !a->loss_is_sound;
}

void state_finding_keep_graver(struct state_finding *kept, struct state_finding *other)
{
    if (kept->views[0].reader && !is_graver(other, kept)) {
        state_finding_free(other);
        return;
    }
    state_finding_free(kept);
    *kept = *other;
}

void state_note_losses(const struct tape *tape, struct state_finding *finding)
{
    if (tape_loss_count(tape))
        snprintf(finding->unobserved, sizeof finding->unobserved, "%s", tape_loss(tape, 0));
}

void state_finding_free(struct state_finding *finding)
{
    array_free(&finding->faults);
    for (int side = 0; side < 2; side++)
        view_close(&finding->views[side]);
    *finding = (struct state_finding){0};
}

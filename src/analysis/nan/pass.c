#include "analysis/nan/pass.h"

#include "analysis/nan/follow.h"
#include "analysis/summary.h"

static void note_coverage(struct follower *follower, const struct tape_op *op,
                          uint64_t *unobserved_id)
{
    struct nan_process *process = follower->process;
    if (op->type == TAPE_OP_LAUNCH) {
        process->launches = MAX(process->launches, op->launch.number);
        process->observed_launches += op->status == TAPE_STATUS_OBSERVED;
    }
    if (*process->unobserved)
        return;
    *unobserved_id = op->id;
    if (op_describe_unobserved(follower->view, op, process->unobserved, sizeof process->unobserved))
        return;
    array_each (operand, &follower->operands.list) {
        if (!operand->uncounted || !operand_is_8_bit_float(operand))
            continue;
        bool is_launch = op->type == TAPE_OP_LAUNCH;
        process->lacks_values = true;
        snprintf(process->unobserved, sizeof process->unobserved,
                 "%s %s wrote 8-bit floats, whose NaNs show only in sketches and stored values",
                 is_launch ? "launch" : "operation",
                 text_count(is_launch ? op->launch.number : op->id).text);
    }
}

const struct nan_origin *nan_find_lead(const struct nan_origins *origins)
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

static void conclude(struct follower *follower, uint64_t unobserved_id)
{
    struct nan_process *process = follower->process;
    array_sort(&process->origins.list, earliest_first);
    process->lead = nan_find_lead(&process->origins);
    uint64_t end = process->lead ? process->lead->finding.op_id : UINT64_MAX;
    if (unobserved_id > end) {
        *process->unobserved = '\0';
        process->lacks_values = false;
    }
    if (process->possible.op_id >= end) {
        process->possible = (struct nan_finding){0};
        process->possible_count = 0;
    }
    if (process->lead || *process->unobserved ||
        view_describe_unobserved(follower->view, process->unobserved, sizeof process->unobserved) ||
        !follower->marks.first_open.op_id)
        return;
    process->possible = follower->marks.first_open;
    process->lacks_type = true;
    snprintf(process->unobserved, sizeof process->unobserved,
             "operation %s wrote bytes that are NaNs if they are floats, and their type is unknown",
             text_count(process->possible.op_id).text);
}

bool nan_pass(struct view *view, const struct type_overrides *types, struct nan_process *process,
              struct error *error)
{
    struct follower follower = {process, view, flow_open(view->reader, view->process, true),
                                .operands = {view, types}, .marks = {process}};
    nan_marks_init(&follower.marks);
    uint64_t unobserved_id = 0;
    bool ok = follower.flow || error_no_memory(error);
    for (enum read_status status = READ_ITEM; ok && status == READ_ITEM;) {
        const struct flow_step *step;
        status = flow_next(follower.flow, &step, error);
        ok = status != READ_FAILED && (nan_follow_releases(&follower) || error_no_memory(error));
        if (!ok || status != READ_ITEM)
            break;
        ok = operands_list(&follower.operands, step, error) &&
             (nan_follow_step(&follower, step->op) || error_no_memory(error));
        note_coverage(&follower, step->op, &unobserved_id);
    }
    ok = ok && (nan_marks_settle(&follower.marks, true, follower.last_work ?: UINT64_MAX) ||
                error_no_memory(error));
    if (ok)
        conclude(&follower, unobserved_id);
    nan_marks_free(&follower.marks);
    operands_free(&follower.operands);
    area_map_free(&follower.infinities);
    area_map_free(&follower.uncounted);
    flow_close(follower.flow);
    return ok;
}

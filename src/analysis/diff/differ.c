/* The pass over one process of each run. */
#include "analysis/diff/differ.h"

#include "analysis/diff/candidates.h"
#include "analysis/diff/explain.h"
#include "analysis/diff/readbacks.h"
#include "analysis/diff/trace.h"
#include "analysis/summary.h"

enum {
    PROGRESS_STEPS = 16384
};

struct pass {
    struct differ differ;
    size_t index; /* of the process */
    struct aligner *aligner;
    struct tracer tracer;
    struct readbacks readbacks;
    uint64_t latest_paired[2]; /* operations */
    uint64_t latest_pair_step;
};

static bool has_diverged(const struct differ *differ)
{
    array_each (candidate, &differ->blame.confirmed)
        if (!(*candidate)->assumed && !(*candidate)->ignored)
            return true;
    return false;
}

static bool list_extra(struct differ *differ, int side, const struct tape_op *op)
{
    struct diff_extras *extras = &differ->process->extras[side];
    *(op->type == TAPE_OP_LAUNCH ? &extras->launches : &extras->transfers) += 1;
    extras->collectives += op->type == TAPE_OP_COLLECTIVE;
    if (extras->listed.count == DIFF_MAX_EXTRAS)
        return true;
    struct tape_op *copy = tape_op_copy(op);
    if (copy && array_push(&extras->listed, copy))
        return true;
    free(copy);
    return false;
}

/*
 * Work after the last pair means that one run goes on, unless it only reads back, or is of a kind
 * that this run has slipped in all along.
 */
static bool note_trailing(struct pass *pass, int side, const struct tape_op *op, uint64_t since)
{
    struct differ *differ = &pass->differ;
    bool reads_back = op->type == TAPE_OP_COPY &&
                      !view_is_device_place(&differ->process->views[side], &op->copy.to);
    if (reads_back || (since && since <= pass->latest_pair_step) ||
        op->id < pass->latest_paired[side])
        return true;
    struct candidate **trailing = &differ->blame.trailing;
    if (!*trailing) {
        const struct tape_op *ops[2] = {0};
        ops[side] = op;
        if ((*trailing = candidate_create(differ, DETAIL_ENDS_EARLY, ops, 0)))
            (*trailing)->has_own_cause = true;
        return *trailing;
    }
    struct finding *finding = (*trailing)->finding;
    if (finding->ops[side])
        return true;
    finding->detail = DETAIL_OTHER_OPERATION;
    return (finding->ops[side] = tape_op_copy(op));
}

static bool take_extra(struct pass *pass, const struct aligned *aligned)
{
    struct differ *differ = &pass->differ;
    for (int side = 0; side < 2; side++) {
        if (!aligned->steps[side])
            continue;
        const struct tape_op *op = aligned->steps[side]->op;
        uint64_t key = extra_key(aligned->keys[side].name, side);
        uint64_t since = map_get(&differ->course.extra_since, key);
        if ((!since && !map_put(&differ->course.extra_since, key, differ->course.step + 1)) ||
            !readbacks_add(&pass->readbacks, &differ->process->views[side], aligned, side) ||
            (!has_diverged(differ) &&
             !(list_extra(differ, side, op) && note_trailing(pass, side, op, since))))
            return error_no_memory(differ->error);
    }
    for (int side = 0; side < 2; side++)
        if (aligned->steps[side] &&
            !trace_extra(differ, side, aligned->steps[side], aligned->past_partner))
            return false;
    return true;
}

static bool take_pair(struct pass *pass, const struct aligned *aligned, struct diff_step *step)
{
    struct differ *differ = &pass->differ;
    candidate_release(differ->blame.trailing);
    differ->blame.trailing = NULL;
    pass->latest_pair_step = differ->course.step;
    for (int side = 0; side < 2; side++)
        pass->latest_paired[side] = MAX(pass->latest_paired[side], step->pair.ops[side]->id);
    struct step_pair pair = {{aligned->steps[0], aligned->steps[1]},
                             step->pair,
                             aligned->keys[0].name,
                             (uint64_t)1 << (aligned->keys[0].name >> 20) % 64,
                             aligned->swapped};
    if (!trace_pair(differ, &pass->tracer, &pair, &step->outcome))
        return false;
    if (has_diverged(differ)) {
        aligner_note_divergence(pass->aligner);
    } else if (step->pair.ops[0]->type == TAPE_OP_LAUNCH) {
        differ->course.equal_launches += step->outcome != STEP_UNOBSERVED;
        differ->process->tolerated_launches += step->outcome == STEP_TOLERATED;
    }
    return true;
}

static bool take_work(struct pass *pass, const struct aligned *aligned)
{
    struct differ *differ = &pass->differ;
    const struct diff_options *options = differ->options;
    struct view *views = differ->process->views;
    struct diff_step step = {pass->index, differ->course.step, .pair.views = {&views[0], &views[1]},
                             .outcome = aligned->substituted ? STEP_DIFFERENT : STEP_EXTRA};
    for (int side = 0; side < 2; side++) {
        const struct tape_op *op = step.pair.ops[side] =
            aligned->steps[side] ? aligned->steps[side]->op : NULL;
        if (op && op->type == TAPE_OP_LAUNCH)
            differ->course.launches[side] = op->launch.number;
    }
    bool paired = step.pair.ops[0] && step.pair.ops[1] && !aligned->substituted;
    if (!(paired ? take_pair(pass, aligned, &step) : take_extra(pass, aligned)))
        return false;
    differ->course.step++;
    if (options->visit)
        options->visit(&step, options->context);
    if (options->progress && (differ->course.step % PROGRESS_STEPS == 0 ||
                              (step.pair.ops[0] && step.pair.ops[0]->snapshot_count)))
        options->progress(aligner_operations(pass->aligner, 0), options->context);
    return true;
}

static void note_observation(struct differ *differ, int side, const struct tape_op *op)
{
    struct diff_process *process = differ->process;
    char reason[sizeof process->reason];
    bool is_pause = op->type == TAPE_OP_GAP && op->gap.kind == TAPE_GAP_PAUSED;
    if (op->status == TAPE_STATUS_OBSERVED ||
        (*process->reason && differ->course.blind_since && differ->course.has_gap[side]) ||
        !op_describe_unobserved(&process->views[side], op, reason, sizeof reason))
        return;
    differ->course.has_gap[side] = true;
    /* After a pause all memory is read again. What is not followed may never be seen at all. */
    if (!is_pause && !differ->course.blind_since)
        differ->course.blind_since = differ->course.launches[0] + 1;
    if (!is_pause || !differ->options->within_windows)
        explain_note_reason(process, side, reason);
}

static bool take(struct pass *pass, const struct aligned *aligned)
{
    struct differ *differ = &pass->differ;
    int known = !aligned->steps[0];
    differ->course.is_shared_out = aligned->is_shared_out;
    if (!marks_catch_up(&differ->marks))
        return error_no_memory(differ->error);
    if (!(op_is_work(aligned->steps[known]->op) ? take_work(pass, aligned)
                                                : trace_note(differ, known, aligned->steps[known])))
        return false;
    bool can_confirm =
        differ->marks.awaits_reading && aligned->in_step && !differ->options->tolerance.given;
    for (int side = 0; side < 2; side++) {
        if (!aligned->steps[side])
            continue;
        note_observation(differ, side, aligned->steps[side]->op);
        if (!side && aligned->steps[0]->op->type == TAPE_OP_SWEEP)
            differ->course.swept_at = differ->course.launches[0];
        if (can_confirm && !trace_reads(differ, side, aligned->steps[side]->op))
            return false;
    }
    return true;
}

static void count_extra_allocations(struct differ *differ)
{
    for (int side = 0; side < 2; side++)
        for (uint32_t id = 1; id < differ->marks.holdings[side].count; id++)
            differ->process->extras[side].allocations +=
                !marks_holding(&differ->marks, side, id)->used_at &&
                !tape_is_variable(marks_allocation(&differ->marks, side, id));
}

static bool finish(struct pass *pass)
{
    struct diff_process *process = pass->differ.process;
    bool whole = true;
    for (int side = 0; side < 2; side++) {
        char reason[sizeof process->reason];
        process->launches[side] = aligner_launches(pass->aligner, side);
        if (view_describe_unobserved(&process->views[side], reason, sizeof reason)) {
            whole = false;
            explain_note_reason(process, side, reason);
        }
    }
    if (readbacks_differ(&pass->readbacks))
        explain_note_reason(process, 0,
                            "the runs read other bytes back, by copies on streams that do not "
                            "pair; run both on the same streams to compare them");
    pass->differ.course.differs_only_in_sharing = aligner_differs_only_in_sharing(pass->aligner);
    process->has_work = pass->differ.course.step > 0;
    if (!(marks_catch_up(&pass->differ.marks) || error_no_memory(pass->differ.error)) ||
        !explain(&pass->differ, whole))
        return false;
    if (!process->first)
        count_extra_allocations(&pass->differ);
    return true;
}

static bool both_have(const struct diff_process *process, enum tape_process_flag flag)
{
    return process->views[0].process->flags & process->views[1].process->flags & flag;
}

bool differ_run(struct diff_process *process, size_t index, const struct diff_options *options,
                bool *quick, struct error *error)
{
    struct pass pass = {.differ = {options, process, error,
                                   .course = {.by_value = both_have(process, TAPE_HAS_VALUES),
                                              .has_order = both_have(process, TAPE_HAS_ORDER)}},
                        .index = index};
    struct differ *differ = &pass.differ;
    marks_init(&differ->marks, process->views);
    pass.aligner = aligner_open(process->views, differ->course.by_value, *quick, error);
    bool ok = pass.aligner;
    differ->course.spans_runtimes = ok && aligner_spans_runtimes(pass.aligner);
    for (struct aligned aligned; ok;) {
        enum read_status status = aligner_next(pass.aligner, &aligned, error);
        ok = status != READ_FAILED;
        if (status != READ_ITEM)
            break;
        ok = take(&pass, &aligned);
    }
    bool gave_up = ok && aligner_gave_up(pass.aligner);
    ok = ok && (gave_up || finish(&pass));
    *quick = ok && *quick && !gave_up;
    aligner_close(pass.aligner);
    tracer_free(&pass.tracer);
    readbacks_free(&pass.readbacks);
    marks_free(&differ->marks);
    blame_free(&differ->blame);
    map_free(&differ->course.habits);
    map_free(&differ->course.written);
    parameter_noise_free(&differ->course.noise);
    map_free(&differ->course.extra_since);
    map_free(&differ->course.issuers[0]);
    map_free(&differ->course.issuers[1]);
    return ok;
}

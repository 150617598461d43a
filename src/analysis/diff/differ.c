/* The pass over one process of each run: pairs go to the judge, and all else to the ledger. */
#include "analysis/diff/differ.h"

#include "analysis/summary.h"

enum {
    PROGRESS_STEPS = 16384
};

/* How the changes of an operation that only one run has enter the ledger. */
struct lone_change {
    enum diff_detail detail;
    unsigned excuses;
    bool suspicious;
};

static struct lone_change classify(const struct differ *differ, int side, const struct tape_op *op,
                                   uint32_t allocation)
{
    const struct view *view = &differ->process->views[side];
    bool on_host = view_is_host_memory(view, allocation);
    if (op->type == TAPE_OP_HOST_WRITE)
        return (struct lone_change){DETAIL_HOST_BYTES, EXCUSE_HOST, true};
    if (op->type == TAPE_OP_SWEEP && on_host)
        return (struct lone_change){DETAIL_HOST_BYTES, EXCUSE_HOST,
                                    tape_allocation(view->reader, allocation)->kind ==
                                        TAPE_MEMORY_MANAGED};
    if (op->type == TAPE_OP_SWEEP && op->sweep.reason == TAPE_SWEEP_RESUME)
        return (struct lone_change){DETAIL_UNEXPLAINED_WRITE, EXCUSE_GAP, true};
    if (op->type == TAPE_OP_SWEEP)
        return (struct lone_change){DETAIL_UNEXPLAINED_WRITE, 0, true};
    if (op->type == TAPE_OP_COPY && on_host)
        return (struct lone_change){DETAIL_EXTRA_OPERATION, EXCUSE_HOST, false};
    return (struct lone_change){DETAIL_EXTRA_OPERATION, differ->has_gap[!side] ? EXCUSE_GAP : 0,
                                true};
}

/* Once the runs have diverged, only a write that may be older than that is of interest. */
static bool may_come_first(const struct differ *differ, int side, const struct tape_op *op)
{
    const struct finding *first = differ->process->first;
    return !first ||
           (op->type == TAPE_OP_SWEEP && op->sweep.first_launch <= first->windows[side].last);
}

static bool add_lone_change(struct differ *differ, int side, const struct tape_op *op,
                            const struct tape_scan *scan)
{
    struct lone_change change = classify(differ, side, op, scan->allocation);
    struct digests delta = {scan->delta, scan->portable_delta};
    struct doubt added = {.span = scan->changed,
                          .debt = side ? digests_less((struct digests){0}, delta) : delta,
                          .excuses = change.excuses,
                          .matters =
                              !op_is_work(op) || differ->past_partner ||
                              view_is_host_memory(&differ->process->views[side], scan->allocation)},
                 *doubt;
    added.changed_in[side] = true;
    if (!differ_doubt(differ, side, scan->allocation, added, &doubt))
        return false;
    if (!doubt || !change.suspicious || !may_come_first(differ, side, op))
        return true;
    const struct tape_op *ops[2] = {0};
    ops[side] = op;
    struct finding *suspect = doubt->suspect = differ_finding(differ, change.detail, ops);
    if (!suspect)
        return false;
    suspect->allocations[side] = scan->allocation;
    suspect->allocations[!side] = ledger_account(&differ->ledger, side, scan->allocation)->partner;
    suspect->changed[side] = scan->changed;
    suspect->certain = op_is_work(op);
    suspect->overlapped = op->type == TAPE_OP_SWEEP && op->sweep.reason == TAPE_SWEEP_SETTLE;
    return true;
}

static bool add_lone_changes(struct differ *differ, int side, const struct tape_op *op)
{
    /* A scan at a time, since the ledger settles a pair as soon as its digests agree. */
    for (uint32_t i = 0; i < op->scan_count; i++) {
        struct tape_op part = *op;
        part.scans += i;
        part.scan_count = 1;
        ledger_apply(&differ->ledger, side, &part);
        if (op->type != TAPE_OP_ALLOC && op->scans[i].changed_chunks &&
            !add_lone_change(differ, side, op, &op->scans[i]))
            return false;
    }
    return true;
}

static bool note_extra(struct differ *differ, int side, const struct tape_op *op)
{
    struct diff_extras *extras = &differ->process->extras[side];
    if (differ->process->first)
        return add_lone_changes(differ, side, op);
    *(op->type == TAPE_OP_LAUNCH ? &extras->launches : &extras->transfers) += 1;
    if (extras->listed.count < DIFF_MAX_EXTRAS) {
        struct tape_op *copy = tape_op_copy(op);
        if (!copy || !array_push(&extras->listed, copy)) {
            free(copy);
            return error_no_memory(differ->error);
        }
    }
    if (!differ->trailing && op->id > differ->latest_paired[side]) {
        const struct tape_op *ops[2] = {0};
        ops[side] = op;
        differ->trailing = differ_finding(differ, DETAIL_ENDS_EARLY, ops);
        if (!differ->trailing)
            return false;
        differ->trailing->certain = true;
    } else if (differ->trailing && !differ->trailing->ops[side] &&
               op->id > differ->latest_paired[side]) {
        differ->trailing->detail = DETAIL_OTHER_OPERATION;
        differ->trailing->ops[side] = tape_op_copy(op);
    }
    return add_lone_changes(differ, side, op);
}

static bool note_substitution(struct differ *differ, const struct tape_op *const ops[2])
{
    /* Around a gap, or among copies and sets, memory has to show that it mattered. */
    if (!differ->process->first && !differ->has_gap[0] && !differ->has_gap[1] &&
        ops[0]->type == TAPE_OP_LAUNCH && ops[1]->type == TAPE_OP_LAUNCH) {
        struct finding *finding = differ_finding(differ, DETAIL_OTHER_OPERATION, ops);
        if (!finding)
            return false;
        finding->certain = true;
        differ_report(differ, finding);
    }
    return note_extra(differ, 0, ops[0]) && note_extra(differ, 1, ops[1]);
}

static bool note_pair(struct differ *differ, const struct op_pair *pair, enum step_outcome *outcome)
{
    finding_free(differ->trailing);
    differ->trailing = NULL;
    for (int side = 0; side < 2; side++)
        differ->latest_paired[side] = MAX(differ->latest_paired[side], pair->ops[side]->id);
    if (!differ_judge_pair(differ, pair, outcome))
        return false;
    if (pair->ops[0]->type == TAPE_OP_LAUNCH && !differ->process->first) {
        differ->equal_launches += *outcome != STEP_UNOBSERVED;
        differ->process->tolerated_launches += *outcome == STEP_TOLERATED;
    }
    return true;
}

static void note_observation(struct differ *differ, int side, const struct tape_op *op)
{
    struct diff_process *process = differ->process;
    char reason[sizeof process->reason];
    if (op->status == TAPE_STATUS_OBSERVED || differ->has_gap[side] ||
        !op_describe_unobserved(&process->views[side], op, reason, sizeof reason))
        return;
    differ->has_gap[side] = true;
    differ_note_reason(differ, side, reason);
}

static bool take_step(struct differ *differ, const struct aligned *aligned)
{
    const struct diff_options *options = differ->options;
    const struct tape_op *const *ops = aligned->ops;
    struct view *views = differ->process->views;
    struct diff_step step = {differ->process_index,
                             differ->step++,
                             {{&views[0], &views[1]}, {ops[0], ops[1]}},
                             STEP_EXTRA};
    for (int side = 0; side < 2; side++)
        if (ops[side] && ops[side]->type == TAPE_OP_LAUNCH)
            differ->latest_launch[side] = ops[side]->launch.number;
    bool ok;
    if (!ops[0] || !ops[1]) {
        int side = !ops[0];
        ok = !ops[side] || note_extra(differ, side, ops[side]);
    } else if (aligned->substituted) {
        step.outcome = STEP_DIFFERENT;
        ok = note_substitution(differ, ops);
    } else {
        ok = note_pair(differ, &step.pair, &step.outcome);
    }
    if (ok && options->visit)
        options->visit(&step, options->context);
    if (options->progress &&
        (differ->step % PROGRESS_STEPS == 0 || (ops[0] && ops[0]->snapshot_count)))
        options->progress(aligner_operations(differ->aligner, 0), options->context);
    return ok;
}

static bool run(struct differ *differ)
{
    struct aligned aligned;
    enum read_status status;
    while ((status = aligner_next(differ->aligner, &aligned, differ->error)) == READ_ITEM) {
        const struct tape_op *op = aligned.ops[0] ?: aligned.ops[1];
        differ->in_step = aligned.in_step;
        differ->past_partner = aligned.past_partner;
        if (!ledger_catch_up(&differ->ledger))
            return error_no_memory(differ->error);
        if (!(op_is_work(op) ? take_step(differ, &aligned)
                             : add_lone_changes(differ, !aligned.ops[0], op)))
            return false;
        for (int side = 0; side < 2; side++) {
            if (!aligned.ops[side])
                continue;
            note_observation(differ, side, aligned.ops[side]);
            differ_note_reads(differ, side, aligned.ops[side]);
        }
        if (op_is_work(op) && !differ_note_inputs(differ))
            return false;
    }
    return status == READ_END &&
           (ledger_catch_up(&differ->ledger) || error_no_memory(differ->error)) &&
           differ_conclude(differ);
}

bool differ_run(struct diff_process *process, size_t index, const struct diff_options *options,
                bool *quick, struct error *error)
{
    struct differ differ = {.options = options,
                            .process = process,
                            .process_index = index,
                            .aligner = aligner_open(process->views, *quick, error),
                            .ledger = {.views = process->views},
                            .error = error};
    bool ok = differ.aligner && run(&differ);
    *quick = ok && *quick && !aligner_gave_up(differ.aligner);
    aligner_close(differ.aligner);
    ledger_free(&differ.ledger);
    parameter_noise_free(&differ.noise);
    finding_free(differ.unjudged);
    finding_free(differ.fed_by);
    finding_free(differ.trailing);
    finding_free(differ.born_different);
    array_free(&differ.mismatches);
    stored_comparison_free(&differ.values);
    return ok;
}

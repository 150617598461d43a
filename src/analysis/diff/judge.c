/* Whether two aligned operations did the same, and if not, why. */
#include <math.h>

#include "analysis/diff/differ.h"
#include "analysis/history.h"

static bool is_diverged(const struct differ *differ)
{
    return differ->process->first;
}

static struct span span_of(const struct mismatch *mismatch)
{
    return span_hull(mismatch->effects[0].changed, mismatch->effects[1].changed);
}

static int side_of(const struct mismatch *mismatch)
{
    return mismatch->effects[0].allocation ? 0 : 1;
}

static struct doubt *doubt_at(const struct differ *differ, const struct mismatch *mismatch)
{
    int side = side_of(mismatch);
    return ledger_find(&differ->ledger, side, mismatch->effects[side].allocation,
                       span_of(mismatch));
}

static void choose_detail(struct differ *differ, const struct op_pair *pair,
                          const struct mismatch *mismatch, struct finding *finding)
{
    const struct tape_op *op = pair->ops[0];
    struct parameter_difference parameter = finding->parameter;
    if (pair_differs_in_placement(pair, mismatch, &parameter)) {
        finding->detail = DETAIL_PLACEMENT;
        finding->parameter = parameter;
    } else if (differ->rebound) {
        finding->detail = DETAIL_PLACEMENT;
    } else if (op->type == TAPE_OP_COPY && !view_is_device_place(pair->views[0], &op->copy.from)) {
        finding->detail = DETAIL_HOST_BYTES;
    } else if (op->type == TAPE_OP_SET) {
        parameters_differ(pair, (struct tolerance){0}, &finding->detail, &parameter);
    } else if (op->type != TAPE_OP_LAUNCH) {
        return;
    } else if (launches_differ_in_code(pair) || aligner_spans_runtimes(differ->aligner)) {
        finding->detail = DETAIL_CODE;
    } else if (launches_differ_in_attributes(pair)) {
        finding->detail = DETAIL_ATTRIBUTE;
    } else if (parameters_explain(pair, &differ->noise, &parameter, &finding->unknown_bytes)) {
        finding->detail = DETAIL_SCALAR;
        finding->parameter = parameter;
    }
}

static void locate(struct differ *differ, const struct mismatch *mismatch, struct finding *finding)
{
    for (int side = 0; side < 2; side++) {
        finding->allocations[side] = mismatch->effects[side].allocation;
        finding->changed[side] = mismatch->effects[side].changed;
    }
    finding->overlapped = mismatch->overlapped;
    /* A write that an earlier launch made and both recorders missed would show first here. */
    bool one_place = finding->changed[0].begin == finding->changed[1].begin &&
                     finding->changed[0].end == finding->changed[1].end;
    bool may_be_older = mismatch->unread_since && finding_cause(finding) == CAUSE_RESULT &&
                        (!one_place || finding->ops[0]->type != TAPE_OP_LAUNCH);
    finding->certain = !mismatch->overlapped && !mismatch->unread && !may_be_older;
    for (int side = 0; may_be_older && side < 2; side++) {
        uint64_t last = differ->latest_launch[side];
        uint64_t back =
            differ->latest_launch[0] - MIN(mismatch->unread_since, differ->latest_launch[0]);
        finding->windows[side] = (struct launch_window){last > back ? last - back : 1, last};
    }
}

/* The finding for a mismatch, which may be null. */
static struct finding *blame(struct differ *differ, const struct op_pair *pair,
                             const struct mismatch *mismatch)
{
    struct finding *finding = differ_finding(differ, DETAIL_RESULT, pair->ops);
    if (!finding)
        return NULL;
    choose_detail(differ, pair, mismatch, finding);
    finding->certain = true;
    if (mismatch)
        locate(differ, mismatch, finding);
    return finding;
}

static bool report_with_values(struct differ *differ, struct finding *finding)
{
    if (!finding)
        return false;
    struct op_pair pair = diff_pair(differ->process, finding);
    bool ok = stored_compare(&pair, differ->options->types, differ->options->tolerance,
                             &finding->values, differ->error);
    if (stored_first_beyond(&finding->values) && !finding->overlapped) {
        finding->certain = true;
        for (int side = 0; side < 2; side++)
            finding->windows[side].first = finding->windows[side].last;
    }
    differ_report(differ, finding);
    return ok;
}

static bool is_worse(const struct error_point *a, const struct error_point *b)
{
    return !a->beyond != !b->beyond ? a->beyond : a->max_absolute > b->max_absolute;
}

static bool note_growth(struct differ *differ, const struct op_pair *pair)
{
    struct error_point point = {.launch = pair->ops[0]->launch.number,
                                .kernel = view_kernel_name(pair->views[0], pair->ops[0])};
    array_each (buffer, &differ->values.list) {
        point.compared += buffer->differences.compared;
        point.differing += buffer->differences.differing;
        point.beyond += buffer->differences.beyond;
        point.max_absolute = fmax(point.max_absolute, buffer->differences.max_absolute);
        point.max_relative = fmax(point.max_relative, buffer->differences.max_relative);
        point.max_ulps = MAX(point.max_ulps, buffer->differences.max_ulps);
    }
    if (!point.differing)
        return true;
    struct error_point *points = differ->process->growth.items;
    size_t *count = &differ->process->growth.count;
    if (*count && differ->growth_seen++ % ((uint64_t)1 << differ->growth_halvings)) {
        if (*count > 1 && is_worse(&point, &points[*count - 1]))
            points[*count - 1] = point;
        return true;
    }
    if (*count == DIFF_MAX_ERROR_POINTS) {
        /* The first stays: it is where the error began. */
        for (size_t i = 1; i < *count / 2; i++)
            points[i] = points[2 * i + is_worse(&points[2 * i + 1], &points[2 * i])];
        *count /= 2;
        differ->growth_halvings++;
    }
    return array_push(&differ->process->growth, point) || error_no_memory(differ->error);
}

/* What the mismatches of a pair come to, before they go into the ledger. */
struct reading {
    unsigned excuses; /* for all of them */
    bool cleared;     /* stored values, or the source of a copy, say that it is not to blame */
    bool beyond;      /* stored values differ */
};

static const struct mismatch *first_news(const struct differ *differ)
{
    array_each (mismatch, &differ->mismatches)
        if (!mismatch->overwritten)
            return mismatch;
    return NULL;
}

static bool read_mismatches(struct differ *differ, const struct op_pair *pair,
                            struct reading *reading)
{
    const struct tape_op *op = pair->ops[0];
    struct parameter_difference unused;
    if (op->type == TAPE_OP_COPY && !view_is_device_place(pair->views[0], &op->copy.to)) {
        /* A copy delivers what its source holds, into whatever staging memory is free. */
        *reading = (struct reading){EXCUSE_HOST, .cleared = true};
        return true;
    }
    if (op->type == TAPE_OP_COPY && view_is_device_place(pair->views[0], &op->copy.from)) {
        const struct doubt *source =
            differ_doubt_in_reach(differ, 0, op, ~(unsigned)EXCUSE_HOST, true);
        if (source && !pair_differs_in_placement(pair, NULL, &unused)) {
            *reading = (struct reading){source->excuses, .cleared = true};
            return true;
        }
    }
    const struct diff_options *options = differ->options;
    if (!first_news(differ) ||
        (is_diverged(differ) && !options->tolerance.given && !options->visit))
        return true;
    if (!stored_compare(pair, options->types, options->tolerance, &differ->values, differ->error) ||
        (op->type == TAPE_OP_LAUNCH && !note_growth(differ, pair)))
        return false;
    reading->beyond = stored_first_beyond(&differ->values);
    if (reading->beyond || !differ->values.complete)
        return true;
    array_each (buffer, &differ->values.list) {
        reading->excuses |= buffer->differences.differing ? EXCUSE_TOLERATED : 0;
        reading->excuses |=
            buffer->buffers[0].offset != buffer->buffers[1].offset ? EXCUSE_MOVED : 0;
    }
    reading->cleared = true;
    return true;
}

static bool is_definite(const struct differ *differ, const struct mismatch *mismatch,
                        struct reading reading)
{
    if (reading.cleared || reading.excuses || mismatch->overwritten ||
        ledger_is_balanced(&differ->ledger, mismatch->effects[0].allocation))
        return false;
    const struct doubt *doubt = doubt_at(differ, mismatch);
    /* Neither the host's bytes nor close values before it say that its own result is equal. */
    bool stands_alone = doubt && !is_diverged(differ) &&
                        (doubt->excuses == EXCUSE_HOST || doubt->excuses == EXCUSE_TOLERATED);
    bool in_doubt = doubt && !stands_alone && !differ->rebound;
    return !mismatch->overlapped && !mismatch->unread && !in_doubt;
}

/* Of unordered operations that share a doubt, one that was given something else is the suspect. */
static bool prefer_explained(struct differ *differ, const struct op_pair *pair,
                             const struct mismatch *mismatch)
{
    struct doubt *doubt = doubt_at(differ, mismatch);
    if (!doubt || !doubt->suspect || !doubt->suspect->overlapped ||
        doubt->suspect->detail != DETAIL_RESULT)
        return true;
    struct finding *finding = blame(differ, pair, mismatch);
    if (!finding)
        return false;
    if (finding_cause(finding) == CAUSE_RESULT) {
        finding_free(finding);
    } else {
        finding_free(doubt->suspect);
        doubt->suspect = finding;
    }
    return true;
}

static bool put_in_doubt(struct differ *differ, const struct op_pair *pair,
                         const struct mismatch *mismatch, struct reading reading)
{
    const struct effect *a = &mismatch->effects[0], *b = &mismatch->effects[1];
    int side = side_of(mismatch);
    uint32_t allocation = mismatch->effects[side].allocation;
    if (mismatch->overwritten && !doubt_at(differ, mismatch)) {
        ledger_settle(&differ->ledger, side, allocation);
        return true;
    }
    struct doubt added = {.span = span_of(mismatch),
                          .debt = digests_less(a->delta, b->delta),
                          .excuses = reading.excuses,
                          .changed_in = {a->chunks, b->chunks},
                          .matters = !mismatch->overwritten},
                 *doubt;
    if (!differ_doubt(differ, side, allocation, added, &doubt))
        return false;
    if (!doubt && mismatch->overlapped && !reading.cleared && !is_diverged(differ))
        return prefer_explained(differ, pair, mismatch);
    /* If stored values clear the operation, an older write that nothing excuses remains. */
    if (!doubt || mismatch->overwritten || is_diverged(differ) ||
        (reading.cleared && doubt->excuses) || reading.excuses & EXCUSE_GAP)
        return true;
    struct mismatch doubtful = *mismatch;
    doubtful.unread = true;
    doubt->suspect = blame(differ, pair, &doubtful);
    return doubt->suspect;
}

/* Host memory that differs is the cause, if the launch is given it outright or its result differs.
 */
static struct finding *take_host_write(struct differ *differ, const struct op_pair *pair,
                                       bool result_differs)
{
    struct doubt *doubt =
        pair->ops[0]->type == TAPE_OP_LAUNCH && !is_diverged(differ)
            ? differ_doubt_in_reach(differ, 0, pair->ops[0], EXCUSE_HOST, !result_differs)
            : NULL;
    if (!doubt || !doubt->suspect || doubt->suspect->detail != DETAIL_HOST_BYTES ||
        (differ->options->tolerance.given && !result_differs))
        return NULL;
    struct finding *finding = doubt_take_suspect(doubt);
    finding->certain = true;
    for (int side = 0; side < 2; side++)
        finding->windows[side] =
            (struct launch_window){differ->latest_launch[side], differ->latest_launch[side]};
    return finding;
}

static bool report_mismatch(struct differ *differ, const struct op_pair *pair,
                            const struct mismatch *mismatch, bool has_values)
{
    if (is_diverged(differ) ||
        (differ->unjudged && differ->options->tolerance.given && !has_values))
        return true;
    struct finding *finding = take_host_write(differ, pair, true);
    if (finding) {
        differ_report(differ, finding);
        return true;
    }
    finding = blame(differ, pair, mismatch);
    if (finding && differ->options->tolerance.given && !has_values) {
        differ_leave_unjudged(differ, finding, EXCUSE_TOLERATED);
        return true;
    }
    return report_with_values(differ, finding);
}

static bool judge_mismatches(struct differ *differ, const struct op_pair *pair, bool observed,
                             enum step_outcome *outcome)
{
    struct reading reading = {0};
    if (!observed)
        reading.excuses = EXCUSE_GAP;
    else if (!read_mismatches(differ, pair, &reading))
        return false;
    /* What is computed from memory that differed unseen cannot be judged either. */
    if (!reading.cleared && !reading.beyond &&
        differ_doubt_in_reach(differ, 0, pair->ops[0], EXCUSE_GAP, false))
        reading.excuses |= EXCUSE_GAP;
    const struct mismatch *definite = reading.beyond ? first_news(differ) : NULL;
    array_each (mismatch, &differ->mismatches)
        if (!definite && is_definite(differ, mismatch, reading))
            definite = mismatch;
    if (definite && !report_mismatch(differ, pair, definite, reading.beyond))
        return false;
    bool unjudged = definite && !reading.beyond && differ->options->tolerance.given;
    reading.excuses |= unjudged ? EXCUSE_TOLERATED : 0;
    bool in_doubt = false;
    array_each (mismatch, &differ->mismatches) {
        if (is_definite(differ, mismatch, reading) && !doubt_at(differ, mismatch))
            continue;
        if (!put_in_doubt(differ, pair, mismatch, reading))
            return false;
        in_doubt |= !mismatch->overwritten && !reading.cleared && doubt_at(differ, mismatch);
    }
    *outcome = definite && !unjudged                ? STEP_DIFFERENT
               : in_doubt                           ? STEP_IN_DOUBT
               : reading.excuses & EXCUSE_TOLERATED ? STEP_TOLERATED
                                                    : STEP_EQUAL;
    return true;
}

static bool reaches_host(const struct doubt *doubt, const void *context)
{
    const struct op_pair *pair = context;
    const struct finding *suspect = doubt->suspect;
    if (!suspect || suspect->detail != DETAIL_EXTRA_OPERATION)
        return suspect && doubt->excuses & (EXCUSE_BIRTH | EXCUSE_MOVED);
    int side = finding_side(suspect);
    const struct tape_copy *copy = &pair->ops[side]->copy;
    return !(doubt->excuses & ~(unsigned)EXCUSE_HOST) &&
           (doubt->matters ||
            op_is_aimed_at(pair->views[side], suspect->ops[side],
                           view_place_addresses(pair->views[side], &copy->from, copy->extent)));
}

/* A copy to the host leaves no write set to compare, so its source has to speak for it. */
static bool judge_download(struct differ *differ, const struct op_pair *pair)
{
    const struct tape_copy *copy = &pair->ops[0]->copy;
    struct parameter_difference unused;
    bool moved = differ->rebound || pair_differs_in_placement(pair, NULL, &unused);
    struct doubt *doubt = differ_find_in_reach(differ, pair->ops[0], reaches_host, pair);
    if (!moved && !doubt)
        return true;
    if (!stored_compare(pair, differ->options->types, differ->options->tolerance, &differ->values,
                        differ->error))
        return false;
    if (differ->values.list.count && !stored_first_beyond(&differ->values))
        return true;
    if (moved)
        return report_with_values(differ, blame(differ, pair, NULL));
    /* A later write may pay the debt, but cannot take back what the host has got. */
    struct span taken = {copy->from.offset, copy->from.offset + copy->extent.width};
    struct finding *suspect = doubt_take_suspect(doubt);
    bool extra = suspect->detail == DETAIL_EXTRA_OPERATION;
    if (!extra && (!span_contains(taken, doubt->span) || differ->options->tolerance.given)) {
        differ_leave_unjudged(differ, suspect, doubt->excuses);
        return true;
    }
    suspect->certain = suspect->windows[0].first == suspect->windows[0].last;
    differ_report(differ, suspect);
    return true;
}

/* Differences that need no write set: in what the operations were given, or in how they ended. */
static bool judge_calls(struct differ *differ, const struct op_pair *pair, bool *differs)
{
    enum diff_detail detail;
    struct parameter_difference parameter = {.argument = NO_ARGUMENT, .name = ""};
    enum tape_op_status a = pair->ops[0]->status, b = pair->ops[1]->status;
    *differs = parameters_differ(pair, differ->options->tolerance, &detail, &parameter);
    if (!*differs && MIN(a, b) == TAPE_STATUS_OBSERVED && MAX(a, b) == TAPE_STATUS_FAULTED) {
        *differs = true;
        detail = DETAIL_FAULT;
    }
    if (!*differs && !is_diverged(differ) && pair->ops[0]->type == TAPE_OP_LAUNCH &&
        first_news(differ) && differ_tables_differ(differ, pair)) {
        *differs = true;
        detail = DETAIL_PLACEMENT;
    }
    if (!*differs || is_diverged(differ))
        return true;
    struct finding *finding = differ_finding(differ, detail, pair->ops);
    if (!finding)
        return false;
    finding->parameter = parameter;
    if (first_news(differ) && detail != DETAIL_FAULT)
        locate(differ, first_news(differ), finding);
    finding->certain = true;
    finding->overlapped = false;
    return report_with_values(differ, finding);
}

/* What a neighbour's scan saw is more likely the work of a launch that was given another number. */
static bool take_over_blame(struct differ *differ, const struct op_pair *pair)
{
    const struct tape_op *op = pair->ops[0];
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        struct doubt *doubt = scan->flags & TAPE_SCAN_SHARED
                                  ? ledger_find(&differ->ledger, 0, scan->allocation, scan->read)
                                  : NULL;
        struct finding *old = doubt ? doubt->suspect : NULL;
        struct parameter_difference parameter;
        uint32_t unknown_bytes = 0;
        if (!old || !old->overlapped || old->detail != DETAIL_RESULT ||
            !parameters_explain(pair, &differ->noise, &parameter, &unknown_bytes))
            continue;
        struct finding *finding = differ_finding(differ, DETAIL_SCALAR, pair->ops);
        if (!finding)
            return false;
        finding->parameter = parameter;
        finding->overlapped = true;
        finding->certain = false;
        for (int side = 0; side < 2; side++) {
            finding->allocations[side] = old->allocations[side];
            finding->changed[side] = old->changed[side];
            finding->windows[side].first = old->windows[side].first;
        }
        finding_free(old);
        doubt->suspect = finding;
    }
    return true;
}

bool differ_judge_pair(struct differ *differ, const struct op_pair *pair,
                       enum step_outcome *outcome)
{
    const struct tape_op *op = pair->ops[0];
    bool observed =
        op->status == TAPE_STATUS_OBSERVED && pair->ops[1]->status == TAPE_STATUS_OBSERVED;
    if (!differ_match_memory(differ, pair))
        return false;
    if (differ->born_different)
        differ_report(differ, differ->born_different);
    differ->born_different = NULL;
    ledger_apply(&differ->ledger, 0, op);
    ledger_apply(&differ->ledger, 1, pair->ops[1]);
    bool calls_differ, was_diverged = is_diverged(differ);
    *outcome = STEP_EQUAL;
    if (!judge_calls(differ, pair, &calls_differ) ||
        (differ->mismatches.count && !judge_mismatches(differ, pair, observed, outcome)) ||
        (differ->ledger.doubt_count && !is_diverged(differ) && !take_over_blame(differ, pair)))
        return false;
    if (op->type == TAPE_OP_COPY && !is_diverged(differ) &&
        view_is_device_place(pair->views[0], &op->copy.from) &&
        !view_is_device_place(pair->views[0], &op->copy.to) && !judge_download(differ, pair))
        return false;
    struct finding *host_write = take_host_write(differ, pair, false);
    if (host_write)
        differ_report(differ, host_write);
    if (calls_differ || was_diverged != is_diverged(differ))
        *outcome = STEP_DIFFERENT;
    else if (!observed)
        *outcome = STEP_UNOBSERVED;
    return *outcome != STEP_EQUAL || op->type != TAPE_OP_LAUNCH || is_diverged(differ) ||
           parameter_noise_learn(&differ->noise, pair) || error_no_memory(differ->error);
}

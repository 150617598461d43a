/* Which of the differences and doubts is the first, and what the runs come to. */
#include "analysis/diff/differ.h"
#include "analysis/summary.h"

struct finding *differ_finding(struct differ *differ, enum diff_detail detail,
                               const struct tape_op *const ops[2])
{
    struct finding *finding = finding_create(detail, ops);
    if (!finding) {
        error_no_memory(differ->error);
        return NULL;
    }
    finding->step = differ->step - MIN(differ->step, op_is_work(ops[0] ?: ops[1]));
    finding->equal_launches = differ->equal_launches;
    finding->after_gap = differ->has_gap[0] || differ->has_gap[1];
    int known = finding_side(finding);
    struct launch_window window = finding->windows[known];
    if (!ops[!known] && !op_is_work(ops[known]) && window.first) {
        uint64_t shift = differ->latest_launch[!known] - differ->latest_launch[known];
        finding->windows[!known] = (struct launch_window){MAX((int64_t)(window.first + shift), 1),
                                                          MAX((int64_t)(window.last + shift), 1)};
    }
    return finding;
}

void differ_note_reason(struct differ *differ, int side, const char *reason)
{
    if (*differ->process->reason)
        return;
    snprintf(differ->process->reason, sizeof differ->process->reason, "%s", reason);
    differ->process->unobserved_side = side;
}

static struct doubt *find_in(const struct differ *differ, int side, uint32_t allocation,
                             struct span span, doubt_test *test, const void *context)
{
    array_each (doubt, &ledger_holder(&differ->ledger, side, allocation)->doubts)
        if (span_overlaps(doubt->span, span) && test(doubt, context))
            return doubt;
    return NULL;
}

static struct doubt *find_in_reach(const struct differ *differ, int side, const struct tape_op *op,
                                   bool arguments_only, doubt_test *test, const void *context)
{
    if (!differ->ledger.doubt_count)
        return NULL;
    if (op->type == TAPE_OP_COPY) {
        const struct tape_place *from = &op->copy.from;
        return find_in(
            differ, side, from->allocation,
            (struct span){from->offset, from->offset + tape_place_size(from, op->copy.extent)},
            test, context);
    }
    struct doubt *doubt = NULL;
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && !doubt && i < op->launch.pointer_count;
         i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        if (!arguments_only || pointer->flags & TAPE_POINTER_ARGUMENT)
            doubt = find_in(differ, side, pointer->allocation,
                            (struct span){pointer->offset - MIN(pointer->before, pointer->offset),
                                          pointer->offset + pointer->after},
                            test, context);
    }
    return doubt;
}

struct doubt *differ_find_in_reach(const struct differ *differ, const struct tape_op *op,
                                   doubt_test *test, const void *context)
{
    return find_in_reach(differ, 0, op, false, test, context);
}

static bool has_excuse(const struct doubt *doubt, const void *excuses)
{
    return doubt->excuses & *(const unsigned *)excuses;
}

struct doubt *differ_doubt_in_reach(const struct differ *differ, int side, const struct tape_op *op,
                                    unsigned excuses, bool arguments_only)
{
    return find_in_reach(differ, side, op, arguments_only, has_excuse, &excuses);
}

static bool is_this(const struct doubt *doubt, const void *wanted)
{
    return doubt == wanted;
}

/* Whether the first difference is a result that may have been computed from the doubtful place. */
static bool feeds_first(const struct differ *differ, const struct doubt *doubt)
{
    const struct finding *first = differ->process->first;
    return first->detail == DETAIL_RESULT &&
           find_in_reach(differ, 0, first->ops[0], false, is_this, doubt);
}

/* Mismatches that the recorders' shortcuts do not cause, and later reads cannot settle. */
static bool is_likely_origin(const struct doubt *doubt, const void *step)
{
    const struct finding *suspect = doubt->suspect;
    return suspect && !doubt->excuses && suspect->step < *(const uint64_t *)step &&
           (suspect->detail == DETAIL_EXTRA_OPERATION || suspect->overlapped);
}

static void replace(struct finding **place, struct finding *finding)
{
    finding_free(*place);
    *place = finding;
}

void differ_leave_unjudged(struct differ *differ, struct finding *finding, unsigned excuses)
{
    if (differ->unjudged) {
        finding_free(finding);
        return;
    }
    differ->unjudged = finding;
    differ->unjudged_excuses = excuses;
}

void differ_report(struct differ *differ, struct finding *finding)
{
    struct diff_process *process = differ->process;
    if (process->first) {
        finding_free(finding);
        return;
    }
    process->first = finding;
    aligner_note_divergence(differ->aligner);
    struct doubt *origin =
        finding->detail == DETAIL_RESULT
            ? find_in_reach(differ, 0, finding->ops[0], false, is_likely_origin, &finding->step)
            : NULL;
    if (origin)
        replace(&process->first, doubt_take_suspect(origin));
}

/* Of two unordered operations, the scan of either may see what the other was told to write. */
static bool is_explained_by(const struct finding *suspect, const struct finding *later)
{
    for (int side = 0; side < 2; side++)
        if (suspect->overlapped && suspect->detail == DETAIL_RESULT && later->ops[side] &&
            finding_cause(later) != CAUSE_RESULT &&
            op_effect(later->ops[side], suspect->allocations[side]).flags & TAPE_SCAN_SHARED)
            return true;
    return false;
}

static void confirm(struct differ *differ, struct doubt *doubt)
{
    struct diff_process *process = differ->process;
    if (!process->first) {
        differ_report(differ, doubt_take_suspect(doubt));
    } else if (is_explained_by(doubt->suspect, process->first)) {
        finding_free(doubt_take_suspect(doubt));
    } else if (doubt->suspect->step <= process->first->step) {
        if (doubt->suspect->step < process->first->step ||
            !op_is_work(doubt->suspect->ops[0] ?: doubt->suspect->ops[1]))
            replace(&process->first, doubt_take_suspect(doubt));
    } else if (feeds_first(differ, doubt)) {
        /* It was found later, but the first difference read it, so it was there by then. */
        struct finding *write = doubt_take_suspect(doubt);
        for (int side = 0; side < 2; side++)
            write->windows[side].last =
                MIN(write->windows[side].last, process->first->windows[side].last);
        write->step = process->first->step;
        replace(&process->first, write);
    } else if (!process->suspect) {
        process->suspect = doubt_take_suspect(doubt);
    }
}

static bool awaits_reading(const struct doubt *doubt)
{
    return doubt->suspect && !doubt->excuses && !doubt->disturbed &&
           doubt->suspect->detail != DETAIL_EXTRA_OPERATION;
}

void differ_note_reads(struct differ *differ, int side, const struct tape_op *op)
{
    if ((!differ->ledger.doubt_count && op->type != TAPE_OP_SWEEP) || !differ->in_step ||
        differ->options->tolerance.given)
        return;
    uint64_t now = differ->step + 1;
    for (uint32_t i = 0; i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        struct account *own = ledger_account(&differ->ledger, side, scan->allocation);
        if (op->type == TAPE_OP_SWEEP && !scan->flags)
            own->swept_at = now;
        if (!own->partner)
            continue;
        /* The other run's sweep at this step came before the doubt, but saw the same moment. */
        bool both = ledger_account(&differ->ledger, !side, own->partner)->swept_at == now;
        array_each (doubt, &ledger_holder(&differ->ledger, side, scan->allocation)->doubts)
            if (awaits_reading(doubt) && span_overlaps(scan->read, doubt->span) &&
                op_has_read(op, scan->allocation, doubt->span, true) &&
                (doubt_note_read(doubt, side, now) || both))
                confirm(differ, doubt);
    }
}

bool differ_doubt(struct differ *differ, int side, uint32_t allocation, struct doubt added,
                  struct doubt **needs_suspect)
{
    /* What the first difference itself finds there may be an older write that it went on to use. */
    const struct finding *first = differ->process->first;
    added.disturbed = first && first->step + 1 < differ->step &&
                      ledger_find(&differ->ledger, side, allocation, added.span);
    struct doubt *doubt;
    if (!ledger_add(&differ->ledger, side, allocation, added, &doubt))
        return error_no_memory(differ->error);
    *needs_suspect = doubt && !doubt->suspect && !doubt->disturbed ? doubt : NULL;
    struct finding *suspect = doubt && !doubt->disturbed ? doubt->suspect : NULL;
    /* An artefact may have hidden the real difference, so all that joins it is a candidate. */
    for (int run = 0; suspect && finding_cause(suspect) == CAUSE_RESULT && run < 2; run++)
        if (suspect->windows[run].first)
            suspect->windows[run].last =
                MAX(suspect->windows[run].last, differ->latest_launch[run]);
    return true;
}

/* Whether a debt that is still owed at the end says anything about the runs. */
static bool counts_at_end(const struct account *holder, const struct doubt *doubt)
{
    const struct finding *suspect = doubt->suspect;
    if (!suspect || !doubt->matters ||
        suspect->ops[finding_side(suspect)]->type == TAPE_OP_HOST_WRITE)
        return false;
    /* Memory that one run alone has matters only if an aligned operation wrote it. */
    return holder->partner || (suspect->ops[0] && suspect->ops[1]);
}

static struct doubt *earliest_doubt(const struct differ *differ, bool excused)
{
    struct doubt *earliest = NULL;
    for (int side = 0; side < 2; side++)
        array_each (account, &differ->ledger.accounts[side])
            array_each (doubt, &account->doubts)
                if (counts_at_end(account, doubt) &&
                    !(doubt->excuses & ~(unsigned)EXCUSE_HOST) != excused &&
                    (!differ->process->first || feeds_first(differ, doubt)) &&
                    (!earliest || doubt->suspect->step < earliest->suspect->step))
                    earliest = doubt;
    return earliest;
}

static bool is_earlier_and_unexcused(const struct doubt *doubt, const void *step)
{
    return doubt->suspect && doubt->matters && !doubt->excuses &&
           doubt->suspect->step < *(const uint64_t *)step;
}

/* A doubtful result may itself have been computed from a doubtful place. */
static struct doubt *trace_to_origin(const struct differ *differ, struct doubt *doubt)
{
    struct doubt *source;
    while (doubt->suspect->detail == DETAIL_RESULT &&
           (source = find_in_reach(differ, 0, doubt->suspect->ops[0], false,
                                   is_earlier_and_unexcused, &doubt->suspect->step)))
        doubt = source;
    return doubt;
}

/* While the runs are out of step no read confirms a doubt, and an overwrite may then erase it. */
bool differ_note_inputs(struct differ *differ)
{
    const struct finding *first = differ->process->first;
    if (!first || differ->in_step || differ->fed_by || first->step + 1 != differ->step ||
        first->detail != DETAIL_RESULT)
        return true;
    struct doubt *source =
        differ_find_in_reach(differ, first->ops[0], is_earlier_and_unexcused, &first->step);
    if (!source)
        return true;
    differ->fed_by = finding_copy(trace_to_origin(differ, source)->suspect);
    return differ->fed_by || error_no_memory(differ->error);
}

static const char *describe_excuse(const struct differ *differ, unsigned excuses)
{
    const struct view *views = differ->process->views;
    if (excuses & EXCUSE_BIRTH && views[0].process->fill != views[1].process->fill)
        return "the write sets differ, but so do the runs' fills";
    if (excuses & EXCUSE_BIRTH)
        return "the write sets differ in memory that had no fill, and began with different bytes";
    if (excuses & EXCUSE_MOVED)
        return "the write sets differ in memory that the runs use differently, and no values were "
               "stored";
    return "the write sets differ, and no values were stored to apply the tolerance to";
}

static void count_extra_allocations(struct differ *differ)
{
    for (int side = 0; side < 2; side++)
        for (uint32_t id = 1; id < differ->ledger.accounts[side].count; id++)
            differ->process->extras[side].allocations +=
                !ledger_account(&differ->ledger, side, id)->partner &&
                tape_allocation(differ->process->views[side].reader, id)->kind !=
                    TAPE_MEMORY_VARIABLE;
}

/* Both runs were observed to their ends, so what is still owed is a difference. */
static void report_leftovers(struct differ *differ)
{
    struct doubt *owed = earliest_doubt(differ, false);
    if (owed && differ->options->tolerance.given &&
        finding_cause(owed->suspect) != CAUSE_SEQUENCE) {
        owed->excuses |= EXCUSE_TOLERATED;
        owed = NULL;
    }
    if (differ->trailing && !differ->has_gap[!finding_side(differ->trailing)] &&
        (!owed || differ->trailing->step <= owed->suspect->step)) {
        differ_report(differ, differ->trailing);
        differ->trailing = NULL;
    } else if (owed) {
        differ_report(differ, doubt_take_suspect(owed));
    }
}

/* A window that was carried over from the other run's numbers may run past this run's end. */
static void trim_windows(const struct diff_process *process, struct finding *finding)
{
    for (int side = 0; finding && side < 2; side++) {
        struct launch_window *window = &finding->windows[side];
        if (!finding->ops[side] && process->launches[side])
            *window = (struct launch_window){MIN(window->first, process->launches[side]),
                                             MIN(window->last, process->launches[side])};
    }
}

bool differ_conclude(struct differ *differ)
{
    struct diff_process *process = differ->process;
    bool whole = true;
    for (int side = 0; side < 2; side++) {
        char reason[sizeof process->reason];
        process->launches[side] = aligner_launches(differ->aligner, side);
        if (view_describe_unobserved(&process->views[side], reason, sizeof reason)) {
            whole = false;
            differ_note_reason(differ, side, reason);
        }
    }
    if (!ledger_pair_leftovers(&differ->ledger))
        return error_no_memory(differ->error);
    if (!process->first) {
        count_extra_allocations(differ);
        if (whole)
            report_leftovers(differ);
    }
    struct doubt *open = earliest_doubt(differ, false);
    if (process->first) {
        process->verdict = DIFF_DIFFERENT;
        *process->reason = '\0';
        if (differ->unjudged)
            replace(&process->suspect, differ->unjudged);
        else if (open && !process->suspect && open->suspect->step < process->first->step)
            process->suspect = doubt_take_suspect(trace_to_origin(differ, open));
        if (!differ->unjudged && differ->fed_by && differ->fed_by->step < process->first->step &&
            (!process->suspect || differ->fed_by->step < process->suspect->step)) {
            replace(&process->suspect, differ->fed_by);
            differ->fed_by = NULL;
        }
    } else {
        open = open ?: earliest_doubt(differ, true);
        unsigned excuses = differ->unjudged ? differ->unjudged_excuses : open ? open->excuses : 0;
        if ((differ->unjudged || open) && !*process->reason) {
            differ_note_reason(differ, 0, describe_excuse(differ, excuses));
            process->remedy = excuses & EXCUSE_BIRTH ? REMEDY_FILL : REMEDY_VALUES;
        }
        process->first = differ->unjudged ?: open ? doubt_take_suspect(open) : NULL;
        process->verdict = *process->reason ? DIFF_INCONCLUSIVE : DIFF_SAME;
    }
    differ->unjudged = NULL;
    trim_windows(process, process->first);
    trim_windows(process, process->suspect);
    process->equal_launches =
        process->first ? process->first->equal_launches : differ->equal_launches;
    /* A sweep comes after the launches that it puts in doubt. */
    if (process->first && process->first->windows[0].first)
        process->equal_launches =
            MIN(process->equal_launches, process->first->windows[0].first - 1);
    return true;
}

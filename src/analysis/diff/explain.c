#include "analysis/diff/explain.h"

#include "analysis/diff/candidates.h"
#include "analysis/diff/pairing.h"
#include "analysis/history.h"

/* A candidate that nothing earlier explains. */
struct origin {
    struct candidate *candidate;
    bool has_cause; /* it was given something else */
    bool proven;    /* its own outputs differ, or a known difference can have no other source */
    bool reaches_host, sent;
};

struct origins {
    ARRAY(struct origin) list;
};

void explain_note_reason(struct diff_process *process, int side, const char *reason)
{
    if (*process->reason)
        return;
    snprintf(process->reason, sizeof process->reason, "%s", reason);
    process->unobserved_side = side;
}

/* Both runs were observed to their ends, so a mark that is left has been read by both. */
static bool judge_last_mark(struct differ *differ, int side, const struct mark *mark, bool whole)
{
    unsigned unknowns = mark->lineage.unknowns;
    bool paired = marks_holding(&differ->marks, side, mark->allocations[side])->partner;
    uint32_t *since_gap = &differ->process->differs_since_gap;
    if (!side && !*since_gap && paired && unknowns == UNKNOWN_GAP &&
        !imbalance_is_zero(mark->imbalance) &&
        !marks_are_rearranged(&differ->marks, mark->allocations))
        *since_gap = mark->allocations[0];
    struct lineage open = {0};
    bool ok = true;
    lineage_join(&open, &mark->lineage, true);
    if (!lineage_differs(&open) && open.suspect_count) {
        struct candidate *first = open.suspects[0].candidate;
        bool aligned =
            first->finding->ops[0] && first->finding->ops[1] && !(unknowns & UNKNOWN_EXTRA);
        bool by_place =
            !marks_are_rearranged(&differ->marks, mark->allocations) && (paired || aligned);
        bool differs = unknowns & UNKNOWN_FINAL
                           ? paired
                           : by_place && unknowns & UNKNOWNS_OF_READING &&
                                 !(unknowns & ~(UNKNOWNS_OF_READING | UNKNOWN_MIXED));
        /* A write that a recorder had missed, in memory that lies alike and ends unequal. */
        bool is_open = unknowns == (UNKNOWN_UNREAD | UNKNOWN_LEFTOVERS) &&
                       !marks_are_balanced(&differ->marks, side, mark->allocations[side]);
        differ->process->has_late_writes |=
            !by_place && paired && unknowns & (UNKNOWN_UNREAD | UNKNOWN_STRAY);
        if (differs && whole && (unknowns & UNKNOWN_FINAL || !differ->options->tolerance.given)) {
            ok = candidate_confirm(differ, first);
        } else if (differs || (by_place && (is_open || unknowns & UNKNOWNS_UNDECIDED))) {
            first->unknowns |= unknowns;
            candidate_leave_unjudged(differ, first);
        }
    }
    lineage_free(&open);
    return ok;
}

static bool judge_last_marks(struct differ *differ, bool whole)
{
    for (int side = 0; side < 2; side++)
        array_each (region, &differ->marks.maps[side].regions)
            array_each (entry, &region->entries)
                if (!judge_last_mark(differ, side, entry->item, whole))
                    return false;
    return true;
}

static bool add_origin(struct origins *origins, struct origin added)
{
    array_each (origin, &origins->list) {
        if (origin->candidate == added.candidate) {
            origin->proven |= added.proven;
            origin->reaches_host |= added.reaches_host;
            origin->sent |= added.sent;
            return true;
        }
    }
    return array_push(&origins->list, added);
}

/* Without a digest of what the host got, a neighbour's write to the same chunk must not count. */
static bool was_delivered(const struct candidate *copy, const struct candidate *suspect)
{
    int side = finding_side(suspect->finding);
    const struct tape_op *op = suspect->finding->ops[side];
    const struct tape_place *from = &copy->finding->ops[side]->copy.from;
    bool has_bounds = false;
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count; i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        if (pointer->allocation != from->allocation)
            continue;
        has_bounds = true;
        if (from->offset + pointer->before >= pointer->offset &&
            from->offset < pointer->offset + pointer->after)
            return true;
    }
    return !has_bounds;
}

/* Lists the candidate, or in its place the suspects among its inputs that are still standing. */
static bool resolve(struct differ *differ, struct candidate *candidate, struct origins *origins)
{
    bool reaches_host = origin_set_has(&differ->blame.reached_host, candidate->place);
    bool sent = origin_set_has(&differ->blame.sent, candidate->place);
    bool has_cause = cause_find(differ, candidate), explained = false;
    const struct lineage *inputs = &candidate->inputs;
    unsigned standing = 0;
    if (!candidates_join_replacements(inputs))
        return false;
    for (unsigned i = 0; i < inputs->suspect_count; i++)
        standing += !inputs->suspects[i].candidate->acquitted;
    for (unsigned i = 0; i < inputs->suspect_count; i++) {
        struct candidate *suspect = inputs->suspects[i].candidate;
        if (suspect->acquitted || (candidate->assumed && !was_delivered(candidate, suspect)))
            continue;
        bool suspect_has_cause = cause_find(differ, suspect);
        bool is_race =
            candidate->finding->detail == DETAIL_RACE && suspect->unknowns & UNKNOWN_OVERLAPPED;
        if (!suspect_has_cause &&
            (is_race || (has_cause && !(suspect->unknowns & UNKNOWN_LEFTOVERS))))
            continue;
        if (candidate->assumed &&
            suspect->unknowns & ~(UNKNOWNS_OF_READING | UNKNOWN_EXTRA | UNKNOWN_HOST)) {
            candidate_leave_unjudged(differ, suspect);
            continue;
        }
        /* A write that a sweep found later was there by the time that this read it. */
        for (int side = 0; side < 2; side++) {
            struct launch_window *window = &suspect->finding->windows[side];
            uint64_t read_by = candidate->finding->windows[side].last;
            if (suspect->finding->step > candidate->finding->step && read_by >= window->first)
                window->last = suspect->reach[side] = MIN(window->last, read_by);
        }
        suspect->finding->step = MIN(suspect->finding->step, candidate->finding->step);
        if (reaches_host && !suspect->finding->arrival.context)
            suspect->finding->arrival = candidate->finding->arrival;
        bool alone = standing == 1 && inputs->suspects[i].direct && !candidate->rival.stamp.op;
        if (!add_origin(origins,
                        (struct origin){suspect, suspect_has_cause, alone, reaches_host, sent}))
            return false;
        explained = true;
    }
    if (candidate->assumed && !explained && candidate->misdirection.found) {
        candidate->unknowns |= UNKNOWN_PLACEMENT;
        candidate_leave_unjudged(differ, candidate);
    }
    if (candidate->assumed || (explained && !has_cause))
        return true;
    if (inputs->suspect_count && !standing)
        candidate->inputs.unknowns &= ~(UNKNOWNS_OF_READING | UNKNOWN_MIXED | UNKNOWN_HOST);
    bool proven =
        !(candidate->unknowns & ~(UNKNOWN_HOST | UNKNOWN_EXTRA)) && !candidate->beside_others;
    return add_origin(origins, (struct origin){candidate, has_cause, proven, reaches_host, sent});
}

/* The one place that says whether this very operation is to blame. */
static bool is_certain(const struct origin *origin)
{
    const struct candidate *candidate = origin->candidate;
    const struct finding *finding = candidate->finding;
    unsigned inputs = candidate->inputs.unknowns & ~UNKNOWN_TOLERATED;
    /* The host may have made this from a difference that it had got before. */
    if (finding->guessed || (candidate->after_host && finding_cause(finding) != CAUSE_RESULT &&
                             finding_cause(finding) != CAUSE_CODE))
        return false;
    if (inputs & (UNKNOWN_WORKER | UNKNOWN_HANDLES) ||
        (inputs & UNKNOWN_PAIRING && !origin->reaches_host))
        return false;
    if (origin->has_cause)
        return candidate->has_own_cause || !(candidate->unknowns & ~UNKNOWNS_OF_STALE_BYTES);
    if (!origin->proven || candidate->unknowns & ~(UNKNOWNS_OF_RELEVANCE | UNKNOWN_MIXED))
        return false;
    switch (finding->detail) {
    case DETAIL_RESULT:
        return !inputs && !finding->unknown_bytes && !candidate->rival.stamp.op &&
               !candidate->misdirection.sure &&
               (finding->ops[0]->type == TAPE_OP_LAUNCH ||
                finding->ops[0]->type == TAPE_OP_COLLECTIVE);
    case DETAIL_RACE:
    case DETAIL_ORDER:
        return !(inputs & ~(UNKNOWNS_OF_READING | UNKNOWNS_OF_STALE_BYTES | UNKNOWN_MIXED));
    case DETAIL_UNINITIALIZED:
        return false;
    case DETAIL_CODE:
    case DETAIL_ATTRIBUTE:
        return !(inputs & ~UNKNOWN_UNSET) && !candidate->rival.stamp.op;
    default:
        return !(inputs & ~(UNKNOWNS_OF_RELEVANCE | UNKNOWN_UNSET)) ||
               finding_cause(finding) != CAUSE_LAUNCH;
    }
}

/*
 * The launches that may be to blame: back to where the unknowns began, and on to where they ended.
 */
static void widen_windows(const struct diff_process *process, const struct candidate *candidate)
{
    struct finding *finding = candidate->finding;
    uint64_t since = candidate->inputs.since;
    uint64_t back =
        since && since <= finding->launches_before ? finding->launches_before - since : 0;
    for (int side = 0; side < 2; side++) {
        struct launch_window *window = &finding->windows[side];
        const struct tape_op *op = finding->ops[side];
        if (op && op_is_work(op) && !window->first && (since || candidate->reach[side]) &&
            finding_cause(finding) == CAUSE_RESULT)
            window->first = window->last = finding->launches_before;
        if (!window->first)
            continue;
        if (op && op_is_work(op))
            window->first = window->first > back ? window->first - back : 1;
        window->last =
            MIN(MAX(window->last, candidate->reach[side]), MAX(process->launches[side], 1));
        window->first = MIN(window->first, window->last);
    }
}

/* An allocation is noticed at its first use, when only its id is left of the operation. */
static bool fetch_first_contents(struct differ *differ, struct finding *finding)
{
    bool ok = true;
    for (int side = 0; ok && side < 2; side++) {
        const struct view *view = &differ->process->views[side];
        struct tape_op *known = finding->ops[side], *whole = NULL;
        if (!known || known->type != TAPE_OP_ALLOC || view->process->level < TAPE_LEVEL_REPLAY)
            continue;
        struct tape_reader *pass = NULL;
        ok = view_fetch_ops(view, &(struct wanted_op){known->id, &whole}, 1, &pass, differ->error);
        tape_reader_close(pass);
        if (!ok)
            break;
        whole->stack = whole->fault = ""; /* they went with the pass */
        finding->ops[side] = whole;
        free(known);
    }
    return ok;
}

/* The candidate's finding, complete, for the caller to own. Null on failure. */
static struct finding *hand_over(struct differ *differ, const struct origin *origin)
{
    struct candidate *candidate = origin->candidate;
    struct finding *finding = candidate->finding;
    finding->certain = is_certain(origin);
    finding->unknowns = finding->certain ? 0 : candidate->unknowns | candidate->inputs.unknowns;
    finding->reaches_host = origin->reaches_host;
    finding->sent = origin->sent;
    finding->after_host = candidate->after_host;
    finding->overlapped = !origin->has_cause || !finding->certain
                              ? candidate->unknowns & UNKNOWN_OVERLAPPED ||
                                    (candidate->rival.stamp.op && finding->detail != DETAIL_ORDER)
                              : false;
    if (!finding->certain && !candidate->has_own_cause)
        widen_windows(differ->process, candidate);
    if (!fetch_first_contents(differ, finding))
        return NULL;
    struct finding *copy = finding_copy(finding);
    struct op_pair pair = copy ? diff_pair(differ->process, copy) : (struct op_pair){0};
    if (!copy)
        error_no_memory(differ->error);
    else if (pair.ops[0] && pair.ops[1] && pair.ops[0]->type == pair.ops[1]->type &&
             finding_cause(copy) != CAUSE_SEQUENCE &&
             !stored_compare(&pair, differ->options->types, differ->options->tolerance,
                             &copy->values, differ->error)) {
        finding_free(copy);
        return NULL;
    }
    /* That reads the tape again, so only the first finding has it. */
    if (copy && copy->values.list.count && !differ->process->origins.count)
        op_buffer_find_name(pair.views[0], pair.ops[0], &copy->values.list.items[0].buffers[0]);
    return copy;
}

/* The other operation of each race is read again, since only its id was kept. */
static bool fetch_rivals(struct differ *differ, const struct origins *origins)
{
    struct diff_process *process = differ->process;
    struct wanted_op *wanted = calloc(origins->list.count + 1, sizeof *wanted);
    bool ok = wanted || error_no_memory(differ->error);
    for (int side = 0; ok && side < 2; side++) {
        size_t count = 0;
        for (size_t i = 0; ok && i < origins->list.count; i++) {
            const struct candidate *candidate = origins->list.items[i].candidate;
            struct finding *finding = process->origins.items[i];
            if ((finding->detail != DETAIL_RACE && finding->detail != DETAIL_ORDER) ||
                candidate->rival_side != side)
                continue;
            finding->with_side = side;
            if (candidate->has_own_cause)
                ok = (finding->with = tape_op_copy(
                          &(struct tape_op){TAPE_OP_HOST_WRITE, .device = finding->ops[0]->device,
                                            .stack = "", .fault = ""})) ||
                     error_no_memory(differ->error);
            else
                wanted[count++] = (struct wanted_op){candidate->rival.stamp.op, &finding->with};
        }
        ok = ok && view_fetch_ops(&process->views[side], wanted, count,
                                  &process->second_passes[side], differ->error);
    }
    free(wanted);
    return ok;
}

static int by_step(const void *left, const void *right)
{
    const struct finding *a = ((const struct origin *)left)->candidate->finding;
    const struct finding *b = ((const struct origin *)right)->candidate->finding;
    if (a->step != b->step)
        return a->step < b->step ? -1 : 1;
    /* A note comes before the work that it was handed out for. */
    int x = op_is_work(a->ops[finding_side(a)]), y = op_is_work(b->ops[finding_side(b)]);
    return x != y ? x - y : finding_side(a) - finding_side(b);
}

/* Whether it is no finding. It may still keep the runs from being the same. */
static bool set_aside(struct differ *differ, const struct origin *origin)
{
    const struct candidate *candidate = origin->candidate;
    bool has_effect =
        origin->reaches_host ||
        (candidate->place >= 0 && origin_set_has(&differ->blame.spread, candidate->place));
    if (candidate->ignored) {
        differ->process->ignored = true;
        if (has_effect)
            explain_note_reason(differ->process, 0,
                                "what an ignored kernel wrote differs, and other results or the "
                                "host's bytes were computed from it");
        return true;
    }
    if (has_effect || !(candidate->inputs.unknowns & UNKNOWN_HANDLES))
        return false;
    explain_note_reason(differ->process, 0,
                        "all results are equal, but the driver gave the textures other handles, so "
                        "what the host stored them in could not be compared");
    return true;
}

static bool find_origins(struct differ *differ, bool whole, struct origins *origins)
{
    struct blame *blame = &differ->blame;
    if (!pairing_finish(differ) || !judge_last_marks(differ, whole))
        return false;
    array_each (candidate, &blame->confirmed)
        if (!resolve(differ, *candidate, origins))
            return false;
    array_sort(&origins->list, by_step);
    for (size_t i = origins->list.count; i-- > 0;)
        if (set_aside(differ, &origins->list.items[i]))
            array_remove(&origins->list, i);
    struct candidate *trailing = blame->trailing;
    if (!trailing || trailing->ignored || !whole ||
        differ->course.has_gap[!finding_side(trailing->finding)] ||
        (origins->list.count &&
         origins->list.items[0].candidate->finding->step < trailing->finding->step))
        return true;
    origins->list.count = 0;
    return add_origin(origins, (struct origin){trailing, .has_cause = true, .proven = true});
}

static void explain_unjudged(struct differ *differ, unsigned unknowns)
{
    const struct view *views = differ->process->views;
    const char *reason = "the write sets differ in memory that had differed before, and no values "
                         "were stored";
    differ->process->remedy = REMEDY_VALUES;
    if (unknowns & UNKNOWN_NO_VALUES || differ->options->tolerance.given) {
        reason = "the write sets differ, and no values were stored to apply the tolerance to";
    } else if (unknowns & UNKNOWN_GAP) {
        reason = "the write sets differ, in memory that differed already when the window opened";
        differ->process->remedy = REMEDY_NONE;
    } else if (unknowns & (UNKNOWN_PLACEMENT | UNKNOWN_OTHER_BUFFER)) {
        reason = "the runs place their buffers differently, in memory where their bounds are not "
                 "known, and no values were stored";
        differ->process->remedy = REMEDY_BOUNDS;
    } else if (unknowns & UNKNOWN_UNSET) {
        reason = views[0].process->fill != views[1].process->fill
                     ? "the write sets differ, but so do the runs' fills"
                     : "the write sets differ in memory that had no fill, and began with "
                       "different bytes";
        differ->process->remedy = REMEDY_FILL;
    }
    explain_note_reason(differ->process, 0, reason);
}

static bool report(struct differ *differ, const struct origins *origins)
{
    struct diff_process *process = differ->process;
    array_each (origin, &origins->list) {
        struct finding *finding = hand_over(differ, origin);
        if (!finding ||
            !(array_push(&process->origins, finding) || error_no_memory(differ->error))) {
            finding_free(finding);
            return false;
        }
    }
    process->more_origins = differ->blame.overflowed;
    process->first = process->origins.count ? process->origins.items[0] : NULL;
    struct candidate *unjudged = differ->blame.unjudged;
    if (unjudged && (!process->first || unjudged->finding->step < process->first->step)) {
        cause_find(differ, unjudged);
        if (!(process->suspect = hand_over(differ, &(struct origin){.candidate = unjudged})))
            return false;
        if (!process->first && !*process->reason)
            explain_unjudged(differ, unjudged->unknowns | unjudged->inputs.unknowns);
    }
    if (process->first) {
        *process->reason = '\0';
        if (process->first->unknowns & (UNKNOWN_PLACEMENT | UNKNOWN_PACKED))
            process->remedy = REMEDY_BOUNDS;
    }
    process->verdict = process->first     ? DIFF_DIFFERENT
                       : *process->reason ? DIFF_INCONCLUSIVE
                                          : DIFF_SAME;
    return fetch_rivals(differ, origins);
}

/* Where every result is in both runs, what was found may come from pairing the wrong jobs. */
static bool report_unless_shared_out(struct differ *differ, struct origins *origins)
{
    if (differ->course.differs_only_in_sharing && origins->list.count) {
        origins->list.count = 0;
        explain_note_reason(differ->process, 0,
                            "both runs have the same operations with the same results, but share "
                            "them out otherwise among their streams, as a pool of workers does");
    }
    return report(differ, origins);
}

bool explain(struct differ *differ, bool whole)
{
    struct diff_process *process = differ->process;
    struct origins origins = {0};
    bool ok = (find_origins(differ, whole, &origins) || error_no_memory(differ->error)) &&
              report_unless_shared_out(differ, &origins);
    array_free(&origins.list);
    const struct finding *first = process->first ?: process->suspect;
    process->equal_launches = first ? first->equal_launches : differ->course.equal_launches;
    /* A sweep comes after the launches that it calls into question. */
    if (first && first->windows[0].first)
        process->equal_launches = MIN(process->equal_launches, first->windows[0].first - 1);
    return ok;
}

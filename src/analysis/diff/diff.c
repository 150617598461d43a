/* Pairing the processes of two tapes, and choosing the one that differed first. */
#include "analysis/diff/across.h"
#include "analysis/diff/align/keys.h"
#include "analysis/diff/differ.h"
#include "analysis/roll.h"
#include "analysis/summary.h"
#include "base/parallel.h"

enum {
    SIGNATURE_OPERATIONS = 64
};

/* How a process begins, to tell apart those that have no rank and start in any order. */
struct opening {
    uint64_t hashes[ALIKE_IN_EFFECT];
    bool has_work;
    size_t partner;
};

const char *diff_verdict_name(enum diff_verdict verdict)
{
    static const char *const names[] = {"same", "different", "inconclusive"};
    return names[verdict];
}

static enum read_status next_work(struct view *view, const struct tape_op **op, struct error *error)
{
    enum read_status status;
    while ((status = tape_next_op(view->reader, op, error)) == READ_ITEM && !op_is_work(*op))
        ;
    return status;
}

static bool read_opening(const struct tape *tape, size_t index, struct opening *opening,
                         struct error *error)
{
    struct view view;
    struct key_maker maker = {.view = &view};
    enum read_status status = view_open(&view, tape, index, error) ? READ_ITEM : READ_FAILED;
    const struct tape_op *op;
    for (int i = 0; status == READ_ITEM && i < SIGNATURE_OPERATIONS &&
                    (status = next_work(&view, &op, error)) == READ_ITEM;
         i++) {
        struct op_keys keys = keys_of(&maker, op);
        const uint64_t words[] = {keys.name, keys.call, keys.call + keys.portable_effect};
        for (size_t n = 0; n < COUNT_OF(words); n++)
            opening->hashes[n] = map_mix(opening->hashes[n], words[n]);
        opening->has_work = true;
    }
    opening->partner = NO_PROCESS;
    key_maker_free(&maker);
    view_close(&view);
    return status != READ_FAILED;
}

/* Within a rank: first those that begin alike, then any that both have work, in order. */
static void pair_processes(struct tape *const tapes[2], struct opening *const openings[2])
{
    bool single = tape_process_count(tapes[0]) == 1 && tape_process_count(tapes[1]) == 1;
    for (int likeness = ALIKE_IN_EFFECT; likeness >= -1; likeness--) {
        for (size_t i = 0; i < tape_process_count(tapes[0]); i++) {
            struct opening *a = &openings[0][i];
            for (size_t j = 0; j < tape_process_count(tapes[1]) && a->partner == NO_PROCESS; j++) {
                struct opening *b = &openings[1][j];
                bool alike = likeness > 0 ? a->hashes[likeness - 1] == b->hashes[likeness - 1]
                                          : likeness < 0 || a->has_work == b->has_work;
                if (b->partner == NO_PROCESS && alike &&
                    (single ||
                     tape_process(tapes[0], i)->rank == tape_process(tapes[1], j)->rank)) {
                    a->partner = j;
                    b->partner = i;
                }
            }
        }
    }
}

/* A process that only one run has is a difference if it did any work. */
static bool judge_lone(struct diff_process *process, int side, struct error *error)
{
    struct view *view = &process->views[side];
    const struct tape_op *ops[2] = {0};
    enum read_status status;
    while ((status = tape_next_op(view->reader, &ops[side], error)) == READ_ITEM) {
        process->launches[side] += ops[side]->type == TAPE_OP_LAUNCH;
        if (process->first)
            continue;
        if (!op_is_work(ops[side])) {
            if (ops[side]->type == TAPE_OP_GAP)
                op_describe_unobserved(view, ops[side], process->reason, sizeof process->reason);
            continue;
        }
        if (!array_reserve(&process->origins, 1) ||
            !(process->first = finding_create(DETAIL_EXTRA_PROCESS, ops)))
            return error_no_memory(error);
        array_push(&process->origins, process->first);
        process->first->certain = process->has_work = true;
        *process->reason = '\0';
    }
    process->unobserved_side = side;
    process->verdict = process->first     ? DIFF_DIFFERENT
                       : *process->reason ? DIFF_INCONCLUSIVE
                                          : DIFF_SAME;
    return status == READ_END;
}

static uint64_t date_of(const struct diff_process *process)
{
    int side = finding_side(process->first);
    return view_date(&process->views[side], process->first->ops[side]);
}

/*
 * Ranks run one program, so launch counts order them better than their hosts' clocks do. An input
 * may be another rank's result, though, and then only the time tells.
 */
static bool comes_first(const struct diff_process *a, const struct diff_process *b)
{
    if (a->verdict != DIFF_DIFFERENT || b->verdict != DIFF_DIFFERENT)
        return a->verdict == DIFF_DIFFERENT ||
               (a->verdict == DIFF_INCONCLUSIVE && b->verdict == DIFF_SAME);
    if (!a->first->sender != !b->first->sender)
        return b->first->sender;
    bool by_time =
        (finding_cause(a->first) == CAUSE_INPUT) != (finding_cause(b->first) == CAUSE_INPUT) &&
        finding_side(a->first) == finding_side(b->first);
    if (!by_time && a->first->step != b->first->step)
        return a->first->step < b->first->step;
    return date_of(a) < date_of(b);
}

static void close_process(struct diff_process *process)
{
    array_each (origin, &process->origins)
        finding_free(*origin);
    array_free(&process->origins);
    finding_free(process->suspect);
    array_free(&process->growth);
    contributions_free(&process->gave_other);
    contributions_free(&process->gave_unknown);
    for (int side = 0; side < 2; side++) {
        array_each (op, &process->extras[side].listed)
            free(*op);
        array_free(&process->extras[side].listed);
        tape_reader_close(process->second_passes[side]);
        view_close(&process->views[side]);
    }
    *process = (struct diff_process){0};
}

static bool open_process(struct diff_process *process, struct tape *const tapes[2],
                         const size_t indexes[2], struct error *error)
{
    for (int side = 0; side < 2; side++) {
        if (indexes[side] == NO_PROCESS)
            continue;
        if (!view_open(&process->views[side], tapes[side], indexes[side], error))
            return false;
        process->rank = process->views[side].process->rank;
    }
    return true;
}

static bool judge_pair(struct diff_result *result, size_t number, const size_t indexes[2],
                       const struct diff_options *options, struct error *error)
{
    struct diff_process *process = &result->processes[number];
    /* Steps that a visitor has seen cannot be taken back. */
    bool hopeful = !options->visit, quick = hopeful;
    if (!differ_run(process, number, options, &quick, error))
        return false;
    if (quick == hopeful)
        return true;
    close_process(process);
    return open_process(process, result->tapes, indexes, error) &&
           differ_run(process, number, options, &quick, error);
}

/* The processes of both tapes, and which of them pair. */
struct comparison {
    struct diff_result *result;
    struct diff_options options;
    size_t counts[2];
    struct opening *openings; /* A's, then B's */
    size_t (*pairs)[2];
};

static bool is_job(const struct comparison *comparison)
{
    return comparison->counts[0] > 1 || comparison->counts[1] > 1;
}

/* In a job, a damaged log is met again when it is compared, and concerns that rank alone. */
static bool read_nth_opening(size_t index, void *context, struct error *error)
{
    const struct comparison *comparison = context;
    int side = index >= comparison->counts[0];
    return read_opening(comparison->result->tapes[side], index - (side ? comparison->counts[0] : 0),
                        &comparison->openings[index], error) ||
           is_job(comparison);
}

static void leave_inconclusive(struct diff_process *process, int side, const char *reason)
{
    process->verdict = DIFF_INCONCLUSIVE;
    process->unobserved_side = side;
    snprintf(process->reason, sizeof process->reason, "%.319s", reason);
}

static bool judge_nth(size_t number, void *context, struct error *error)
{
    const struct comparison *comparison = context;
    struct diff_result *result = comparison->result;
    struct diff_process *process = &result->processes[number];
    const size_t *indexes = comparison->pairs[number];
    bool lone = indexes[0] == NO_PROCESS || indexes[1] == NO_PROCESS;
    /* Rings are compared from where both have kept everything. */
    for (int side = 0; !lone && side < 2; side++)
        tape_drop_before(result->tapes[side], indexes[side],
                         MAX(tape_first_kept_launch(result->tapes[0], indexes[0]),
                             tape_first_kept_launch(result->tapes[1], indexes[1])));
    struct error cause;
    if (!open_process(process, result->tapes, indexes, error))
        return false;
    if (!(lone ? judge_lone(process, indexes[0] == NO_PROCESS, &cause)
               : judge_pair(result, number, indexes, &comparison->options, &cause))) {
        if (!is_job(comparison))
            return error_set(error, "%s", cause.message);
        close_process(process);
        if (!open_process(process, result->tapes, indexes, error))
            return false;
        leave_inconclusive(process, 0, cause.message);
        process->damaged = true;
    }
    across_keep_first(process);
    for (int side = 0; side < 2; side++)
        if (process->views[side].reader)
            tape_reader_rest(process->views[side].reader);
    return true;
}

static bool judge_all(struct comparison *comparison, struct error *error)
{
    struct diff_result *result = comparison->result;
    const size_t *counts = comparison->counts;
    if (!parallel_each(counts[0] + counts[1], read_nth_opening, comparison, error))
        return false;
    struct opening *const openings[2] = {comparison->openings, comparison->openings + counts[0]};
    pair_processes(result->tapes, openings);
    for (int side = 0; side < 2; side++) {
        for (size_t i = 0; i < counts[side]; i++) {
            if (side && openings[1][i].partner != NO_PROCESS)
                continue;
            comparison->pairs[result->process_count][side] = i;
            comparison->pairs[result->process_count++][!side] = openings[side][i].partner;
        }
    }
    /* A visitor sees the steps in order, and progress is that of one process. */
    if (!comparison->options.visit && result->process_count > 1) {
        comparison->options.progress = NULL;
        return parallel_each(result->process_count, judge_nth, comparison, error);
    }
    for (size_t i = 0; i < result->process_count; i++)
        if (!judge_nth(i, comparison, error))
            return false;
    return true;
}

/* Where a job lacks logs, a process that only the other has may be among them. */
static bool call_roll(struct diff_result *result, int side, struct error *error)
{
    struct roll roll = {0};
    char *absent = result->absent[side];
    bool ok = true, knows_all = true;
    for (size_t i = 0; i < result->process_count; i++)
        knows_all &= !result->processes[i].damaged;
    for (size_t i = 0; knows_all && i < result->process_count; i++)
        ok = ok && roll_add_all(&roll, result->processes[i].views[side].reader, i);
    ok = ok || error_no_memory(error);
    bool lacks =
        ok && roll_describe_absent(&roll, result->tapes[side], absent, sizeof *result->absent);
    roll_free(&roll);
    for (size_t i = 0; lacks && i < result->process_count; i++) {
        struct diff_process *process = &result->processes[i];
        if (process->views[side].reader)
            continue;
        array_each (origin, &process->origins)
            finding_free(*origin);
        process->origins.count = 0;
        process->first = NULL;
        leave_inconclusive(process, side, absent);
    }
    return ok;
}

/* Runs that did nothing, or failed before any launch, are alike in nothing that was asked about. */
static void judge_empty_runs(struct diff_result *result)
{
    bool has_work = false, has_launches = false;
    for (size_t i = 0; i < result->process_count; i++) {
        has_work |= result->processes[i].has_work;
        has_launches |= result->processes[i].equal_launches > 0;
    }
    struct diff_process *process = result->decisive;
    int side = tape_run(result->tapes[0])->exit_status ? 0 : 1;
    int status = tape_run(result->tapes[side])->exit_status;
    if (has_launches || (has_work && !status))
        return;
    process->verdict = DIFF_INCONCLUSIVE;
    process->unobserved_side = side;
    if (status)
        snprintf(process->reason, sizeof process->reason,
                 "%s ended with status %d before any launch that could be compared",
                 tape_path(result->tapes[side]), status);
    else
        snprintf(process->reason, sizeof process->reason,
                 "neither tape holds a launch, a copy or a set");
}

struct finding *diff_first_to_reach_host(const struct diff_process *process)
{
    array_each (origin, &process->origins)
        if ((*origin)->reaches_host)
            return *origin;
    return NULL;
}

bool diff_tapes(struct tape *a, struct tape *b, const struct diff_options *options,
                struct diff_result *result, struct error *error)
{
    const size_t counts[2] = {tape_process_count(a), tape_process_count(b)};
    *result = (struct diff_result){
        .tapes = {a, b},
        .tolerance = options->tolerance,
        .ignore = options->ignore,
        .within_windows = options->within_windows,
        .processes = calloc(counts[0] + counts[1] + 1, sizeof *result->processes)};
    struct comparison comparison = {result,
                                    *options,
                                    {counts[0], counts[1]},
                                    calloc(counts[0] + counts[1] + 1, sizeof *comparison.openings),
                                    calloc(counts[0] + counts[1] + 1, sizeof *comparison.pairs)};
    bool ok = ((result->processes && comparison.openings && comparison.pairs) ||
               error_no_memory(error)) &&
              judge_all(&comparison, error) && call_roll(result, 0, error) &&
              call_roll(result, 1, error);
    free(comparison.openings);
    free(comparison.pairs);
    if (ok)
        across_explain(result);
    for (size_t i = 0; ok && i < result->process_count; i++)
        if (!result->decisive || comes_first(&result->processes[i], result->decisive))
            result->decisive = &result->processes[i];
    for (int side = 0; ok && side < 2; side++)
        if (*result->absent[side] && result->decisive->verdict == DIFF_SAME)
            leave_inconclusive(result->decisive, side, result->absent[side]);
    if (ok && result->decisive && result->decisive->verdict == DIFF_SAME)
        judge_empty_runs(result);
    result->verdict = result->decisive ? result->decisive->verdict : DIFF_INCONCLUSIVE;
    return ok;
}

void diff_result_free(struct diff_result *result)
{
    for (size_t i = 0; i < result->process_count; i++)
        close_process(&result->processes[i]);
    free(result->processes);
    *result = (struct diff_result){0};
}

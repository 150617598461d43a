#include "analysis/drift/drift.h"

#include "analysis/drift/batch.h"
#include "analysis/history.h"
#include "analysis/nan/nan.h"

/* Of the outputs of the run that has fewer, one in this many must be matched. */
#define LEAST_MATCHED_SHARE 3
/* Runs that end this far apart are not close, however they got there. */
#define PARTED 0.25
/* Nor are those whose error has crept to this many times all their rounding. */
#define CREPT 10
#define LAST_SHARE 10
#define SLIGHT 2 /* times what is allowed */

static bool find_launching_process(const struct tape *tape, size_t *process, struct error *error)
{
    size_t launching = 0;
    *process = 0;
    for (size_t i = 0; tape_process_count(tape) > 1 && i < tape_process_count(tape); i++) {
        struct tape_reader *reader = tape_reader_open(tape, i, error);
        const struct tape_op *op = NULL;
        enum read_status status = READ_FAILED;
        while (reader && (status = tape_next_op(reader, &op, error)) == READ_ITEM &&
               op->type != TAPE_OP_LAUNCH)
            ;
        tape_reader_close(reader);
        if (status == READ_FAILED)
            return false;
        *process = op ? i : *process;
        launching += op != NULL;
    }
    return launching <= 1 ||
           error_set(error, "%s has %zu processes that launch: choose one with --rank or --process",
                     tape_path(tape), launching);
}

static bool read_run(struct drift_run *run, const struct tape *tape, size_t process,
                     const struct type_overrides *types, struct error *error)
{
    return (process != EVERY_PROCESS || find_launching_process(tape, &process, error)) &&
           drift_run_read(run, tape, process, types, error) &&
           (run->readings.count || run->view.process->flags & TAPE_HAS_SKETCHES ||
            error_set(error, "%s has no sketches and no stored outputs: record it with --sketch",
                      tape_path(tape)));
}

/* Goes back through the outputs that have no pair. False when memory runs out. */
static bool trace_back(const struct pairs *pairs, struct drift_finding *finding, int side)
{
    const struct drift_run *run = &pairs->runs[side];
    struct launch_window *window = &finding->windows[side];
    uint32_t last = finding->since[side] = finding->pair->nodes[side];
    bool *marks = calloc(last + 1, sizeof *marks);
    if (!marks)
        return false;
    marks[last] = true;
    for (uint32_t i = last + 1; i-- > 0;) {
        const struct node *node = &run->nodes.items[i];
        if (!marks[i])
            continue;
        if (node->launch) {
            finding->since[side] = i;
            *window = (struct launch_window){node->launch, window->last ?: node->launch};
        }
        each_input (input, run, node) {
            const struct node *source = &run->nodes.items[*input];
            const struct reading *reading = node_reading(run, source);
            if (pair_of(pairs, side, *input) || !node_is_read_by(run, *input, node))
                continue;
            /* Masks and other constants follow from nothing, and are made long before. */
            marks[*input] = source->input_count;
            finding->has_unmatched_data |=
                source->is_given && !(reading && reading_is_constant(reading));
        }
    }
    free(marks);
    return true;
}

static bool locate(struct drift *drift, struct drift_finding *finding, struct error *error)
{
    const struct output_pair *pair = finding->pair;
    const struct launch_window *windows = finding->windows;
    if (!pair)
        return true;
    if (!trace_back(&drift->pairs, finding, 0) || !trace_back(&drift->pairs, finding, 1))
        return error_no_memory(error);
    finding->is_slight = pair_jumps(pair) && pair->error < SLIGHT * pair->allowed;
    finding->is_certain = pair->basis != PAIR_BY_ORDER && !finding->is_slight &&
                          !finding->has_unmatched_data && windows[0].first == windows[0].last &&
                          windows[1].first == windows[1].last;
    return true;
}

static bool fetch_operations(struct drift *drift, int side, struct error *error)
{
    struct drift_finding *findings[] = {&drift->first, &drift->first_unequal};
    struct wanted_op wanted[COUNT_OF(findings)];
    size_t count = 0;
    for (size_t i = 0; i < COUNT_OF(findings); i++)
        if (findings[i]->pair)
            wanted[count++] = (struct wanted_op){
                pair_node(&drift->pairs, findings[i]->pair, side)->op, &findings[i]->ops[side]};
    return !count || view_fetch_ops(&drift->pairs.runs[side].view, wanted, count,
                                    &drift->passes[side], error);
}

static bool draw_curve(struct drift *drift)
{
    const struct pairs *pairs = &drift->pairs;
    const struct output_pair *end = pairs->list + pairs->runs[0].nodes.count;
    uint64_t each = divide_up(drift->matched + 1, DRIFT_MOST_POINTS);
    struct drift_point *point = NULL;
    for (const struct output_pair *pair = pairs->list; pair < end; pair++) {
        if (pair != drift->first.pair && !pair_is_counted(pairs, pair))
            continue;
        if (!point || point->outputs == each) {
            if (!array_push(&drift->curve, (struct drift_point){pair, 0}))
                return false;
            point = &drift->curve.items[drift->curve.count - 1];
        }
        point->outputs++;
        if (point->pair != drift->first.pair &&
            (pair == drift->first.pair || pair->error > point->pair->error))
            point->pair = pair;
    }
    return true;
}

static int compare_errors(const void *left, const void *right)
{
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(double *errors, size_t count)
{
    qsort(errors, count, sizeof *errors, compare_errors);
    return count ? errors[count / 2] : 0;
}

/* Medians over the last outputs. */
struct ending {
    double error, accumulated;
};

static bool survey(struct drift *drift, struct ending *ending)
{
    const struct pairs *pairs = &drift->pairs;
    size_t count = pairs->runs[0].nodes.count;
    double *errors = calloc(2 * count + 1, sizeof *errors);
    for (const struct output_pair *pair = pairs->list; errors && pair < pairs->list + count;
         pair++) {
        if (!pair->basis)
            continue;
        if (!drift->first.pair && pair_jumps(pair))
            drift->first.pair = pair;
        if (!drift->first_unequal.pair && !pair->is_equal)
            drift->first_unequal.pair = pair;
        if (!pair_is_counted(pairs, pair))
            continue;
        errors[count + drift->matched] = pair->accumulated;
        errors[drift->matched++] = pair->error;
        drift->largest_error = MAX(drift->largest_error, pair->error);
        drift->by_rows |=
            pair_reading(pairs, pair, 0)->of.is_part || pair_reading(pairs, pair, 1)->of.is_part;
    }
    if (!errors)
        return false;
    size_t last = divide_up(drift->matched, LAST_SHARE);
    ending->error = median_of(errors + drift->matched - last, last);
    ending->accumulated = median_of(errors + count + drift->matched - last, last);
    drift->typical_error = median_of(errors, drift->matched);
    free(errors);
    return true;
}

#define DOUBT(drift, ...) (snprintf((drift)->reason, sizeof(drift)->reason, __VA_ARGS__), true)

/* Reasons why not even a jump can be trusted. */
static bool cannot_compare(struct drift *drift)
{
    for (int side = 0; side < 2; side++) {
        const struct drift_run *run = &drift->pairs.runs[side];
        if (!drift->tallies[side].sketched && drift->tallies[side].unsketched)
            return DOUBT(drift,
                         "no output of %s has a known type: give one with record --sketch-type",
                         tape_path(run->view.tape));
    }
    return drift->batch_ratio &&
           DOUBT(drift,
                 "the outputs of %s are %s times the size of the other's, as in a larger batch",
                 tape_path(drift->pairs.runs[drift->larger_side].view.tape),
                 text_count(drift->batch_ratio).text);
}

/* Work apart from all that was matched is tuning, unless the other run has much of it too. */
static uint64_t count_comparable(const struct drift *drift, int side)
{
    const struct drift_tally *own = &drift->tallies[side], *other = &drift->tallies[!side];
    return own->sketched - (other->apart * LEAST_MATCHED_SHARE < other->sketched ? own->apart : 0);
}

static bool cannot_call_close(struct drift *drift, const struct coverage *coverage,
                              struct ending ending)
{
    uint64_t fewer = MIN(count_comparable(drift, 0), count_comparable(drift, 1));
    for (int side = 0; side < 2; side++)
        if (*drift->pairs.runs[side].unobserved)
            return DOUBT(drift, "%s", drift->pairs.runs[side].unobserved);
    for (size_t i = 0; i < drift->pairs.runs[0].nodes.count; i++) {
        const struct output_pair *pair = pair_of(&drift->pairs, 0, i);
        if (pair && pair->is_unjudged)
            return DOUBT(drift,
                         "the error rises to %.2g at launch %s of A, whose inputs may have "
                         "brought it from outside the recorded window",
                         pair->error,
                         text_count(pair_reading(&drift->pairs, pair, 0)->launch).text);
    }
    if (drift->matched * LEAST_MATCHED_SHARE < drift->mixed)
        return DOUBT(drift,
                     "%s outputs depend on the size of the batch, and only %s could be compared: "
                     "record one step",
                     text_count(drift->mixed).text, text_count(drift->matched).text);
    if (!drift->matched || drift->matched * LEAST_MATCHED_SHARE < fewer)
        return DOUBT(drift, "too few outputs were matched: %s of %s",
                     text_count(drift->matched).text, text_count(fewer).text);
    if (coverage->open_results[0] && coverage->open_results[1])
        return DOUBT(drift,
                     "what was matched is close, but the results of launch %s in A and of "
                     "launch %s in B match nothing",
                     text_count(coverage->open_results[0]).text,
                     text_count(coverage->open_results[1]).text);
    /* One run may report more than the other, but not something else. */
    for (int side = 0; side < 2; side++)
        if (coverage->further_results[side] && coverage->has_lone_result[!side])
            return DOUBT(drift,
                         "what was matched is close, but the runs have other results: that of "
                         "launch %s in %c matches nothing",
                         text_count(coverage->further_results[side]).text, "AB"[side]);
    return ending.error > MIN(PARTED, CREPT * ending.accumulated) &&
           DOUBT(drift,
                 "the error never jumps, but grows to %.2g. A small slip that repeats does "
                 "that, and so does a computation that magnifies rounding",
                 ending.error);
}

static enum drift_verdict decide(struct drift *drift, const struct coverage *coverage,
                                 struct ending ending)
{
    if (cannot_compare(drift)) {
        drift->first.pair = drift->first_unequal.pair = NULL;
        return DRIFT_INCONCLUSIVE;
    }
    if (drift->first.pair)
        return DRIFT_DRIFTS;
    if (cannot_call_close(drift, coverage, ending))
        return DRIFT_INCONCLUSIVE;
    return drift->first_unequal.pair || drift->tallies[0].unmatched || drift->tallies[1].unmatched
               ? DRIFT_CLOSE
               : DRIFT_IDENTICAL;
}

/* The sketch may have been taken by a later launch than the one that made the output. */
static bool measure_if_stored(struct drift *drift, struct error *error)
{
    struct drift_finding *first = &drift->first;
    struct view views[2] = {0};
    struct sketched_array arrays[2] = {0};
    bool ok = true;
    if (!first->pair || !first->ops[0]->snapshot_count || !first->ops[1]->snapshot_count)
        return true;
    for (int side = 0; ok && side < 2; side++) {
        const struct view *view = &drift->pairs.runs[side].view;
        const struct reading *reading = pair_reading(&drift->pairs, first->pair, side);
        arrays[side] = (struct sketched_array){.view = &views[side], .sketch = &reading->of};
        ok = view_open(&views[side], view->tape, view->index, error) &&
             view_seek_launch(&views[side], reading->launch, &arrays[side].op, error);
    }
    ok = ok && arrays_compare(arrays, &first->truth, error);
    view_close(&views[0]);
    view_close(&views[1]);
    return ok;
}

bool drift_tapes(const struct tape *a, const struct tape *b, const struct drift_options *options,
                 struct drift *drift, struct error *error)
{
    *drift = (struct drift){0};
    struct pairs *pairs = &drift->pairs;
    if (!read_run(&pairs->runs[0], a, options->processes[0], options->types, error) ||
        !read_run(&pairs->runs[1], b, options->processes[1], options->types, error))
        return false;
    struct coverage coverage = {0};
    struct ending ending;
    if (!pairs_match(pairs) || !batch_leave_out_mixtures(pairs) ||
        !judge_pairs(pairs, &drift->passing) || !survey(drift, &ending) ||
        !coverage_find(pairs, &coverage))
        return error_no_memory(error);
    memcpy(drift->tallies, coverage.tallies, sizeof drift->tallies);
    drift->mixed = MAX(coverage.tallies[0].mixed, coverage.tallies[1].mixed);
    drift->batch_ratio = drift->by_rows ? 0 : coverage.batch_ratio;
    drift->larger_side = coverage.larger_side;
    drift->verdict = decide(drift, &coverage, ending);
    return (draw_curve(drift) || error_no_memory(error)) && locate(drift, &drift->first, error) &&
           locate(drift, &drift->first_unequal, error) && fetch_operations(drift, 0, error) &&
           fetch_operations(drift, 1, error) && measure_if_stored(drift, error);
}

void drift_free(struct drift *drift)
{
    for (int side = 0; side < 2; side++) {
        free(drift->first.ops[side]);
        free(drift->first_unequal.ops[side]);
        tape_reader_close(drift->passes[side]);
    }
    array_free(&drift->curve);
    pairs_free(&drift->pairs);
}

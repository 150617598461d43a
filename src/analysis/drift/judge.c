#include "analysis/drift/judge.h"

#include <math.h>

/* How many times the error of its inputs and types a sound operation may have. */
#define GAIN 6.0
#define FEW_ELEMENTS_GAIN 30.0
/* An f32 sum of many terms is off by a few times this, in whatever order it is taken. */
#define SUMMING 4e-6
#define F32_OPERATION 2e-7 /* the error that a few roundings add */
/* An output with a norm this much below all its inputs' is what a cancellation left. */
#define CANCELLED 64.0
/* Up to this many times what explains it, an error is no sign of a slip. */
#define QUIET 2.5
#define HOPS_TO_SETTLE 3
#define MOST_ROUNDS 6
#define NOTHING (-1.0f)

/* What a node hands on to those that it feeds. */
struct legacy {
    float error, rounding; /* its own if it has a pair, and else the largest of its inputs' */
    uint64_t needed;       /* when the other run has first used all that it follows from */
    bool has_nans;         /* in one run only */
    bool is_rooted;        /* it follows from outputs that were paired by content */
    float settled; /* the error of the pairs that it feeds, at their least within a few hops */
};

struct judge {
    struct pairs *pairs;
    struct legacy *legacies[2];
    float *later;
    struct map lookalikes; /* by both sites and the size */
    uint64_t passing;
};

/* The typical relative error of rounding to each type. */
static double rounding_of(const struct reading *reading)
{
    static const double errors[SKETCH_TYPES] = {[SKETCH_BF16] = 1.7e-3,
                                                [SKETCH_F16] = 2.1e-4,
                                                [SKETCH_F8_E4M3] = 2.7e-2,
                                                [SKETCH_F8_E5M2] = 5.3e-2};
    return reading ? errors[reading->of.type] : 0;
}

static bool differs_in_nans(const struct pairs *pairs, const struct output_pair *pair)
{
    return !pair_reading(pairs, pair, 0)->of.sketch.totals.nans !=
           !pair_reading(pairs, pair, 1)->of.sketch.totals.nans;
}

static struct legacy inherit(const struct judge *judge, int side, const struct node *node)
{
    const struct drift_run *run = &judge->pairs->runs[side];
    struct legacy sum = {.error = node->is_from_unseen ? LARGEST_ERROR : 0,
                         .rounding = (float)rounding_of(node_reading(run, node))};
    each_input (input, run, node) {
        const struct legacy *from = &judge->legacies[side][*input];
        sum.error = MAX(sum.error, from->error);
        sum.rounding = MAX(sum.rounding, from->rounding);
        sum.needed = MAX(sum.needed, from->needed);
        sum.has_nans |= from->has_nans;
        sum.is_rooted |= from->is_rooted;
    }
    return sum;
}

static void hand_down(struct judge *judge, int side)
{
    const struct pairs *pairs = judge->pairs;
    const struct drift_run *run = &pairs->runs[side];
    for (uint32_t i = 0; i < run->nodes.count; i++) {
        const struct output_pair *pair = pair_of(pairs, side, i);
        struct legacy *legacy = &judge->legacies[side][i];
        *legacy = inherit(judge, side, &run->nodes.items[i]);
        if (!pair)
            continue;
        legacy->error = (float)pair->error;
        legacy->rounding = (float)MAX(rounding_of(pair_reading(pairs, pair, 0)),
                                      rounding_of(pair_reading(pairs, pair, 1)));
        legacy->needed = pair_node(pairs, pair, !side)->first_use;
        legacy->has_nans = differs_in_nans(pairs, pair);
        legacy->is_rooted |=
            pair->basis == PAIR_BY_CONTENT && !reading_is_constant(pair_reading(pairs, pair, side));
    }
}

/* A scalar, such as a loss, averages any error away, so it cannot show that one has gone. */
static void look_ahead(struct judge *judge, int side)
{
    const struct pairs *pairs = judge->pairs;
    const struct drift_run *run = &pairs->runs[side];
    struct legacy *legacies = judge->legacies[side];
    for (size_t i = 0; i < run->nodes.count; i++)
        legacies[i].settled = NOTHING;
    for (int hop = 0; hop < HOPS_TO_SETTLE; hop++) {
        for (size_t i = 0; i < run->nodes.count; i++) {
            judge->later[i] = legacies[i].settled;
            legacies[i].settled = NOTHING;
        }
        for (uint32_t i = (uint32_t)run->nodes.count; i-- > 0;) {
            const struct output_pair *pair = pair_of(pairs, side, i);
            float shown = legacies[i].settled, later = judge->later[i];
            if (pair && pair_reading(pairs, pair, side)->of.count >= FEW_ELEMENTS)
                shown = later < 0 || run->nodes.items[i].sent ? (float)pair->error
                                                              : fminf((float)pair->error, later);
            each_input (input, run, &run->nodes.items[i])
                if (node_is_read_by(run, *input, &run->nodes.items[i]))
                    legacies[*input].settled = MAX(legacies[*input].settled, shown);
        }
    }
}

static bool is_named(const struct pairs *pairs, const struct output_pair *pair,
                     const char *const *words)
{
    for (int side = 0; side < 2; side++) {
        const struct tape_context *context =
            tape_context(pairs->runs[side].view.reader, pair_node(pairs, pair, side)->context);
        for (const char *const *word = words; context && *word; word++)
            if (strstr(context->operator_name, *word))
                return true;
    }
    return false;
}

/* An error e tips a share e of such choices, each by a whole element: an error of the root of e. */
static bool makes_choices(const struct pairs *pairs, const struct output_pair *pair)
{
    static const char *const operators[] = {"threshold_backward",
                                            "relu_backward",
                                            "hardtanh_backward",
                                            "max_pool",
                                            "::sign",
                                            "::sgn",
                                            "::round",
                                            "::floor",
                                            "::ceil",
                                            "::trunc",
                                            NULL};
    return pair_reading(pairs, pair, 0)->of.type >= SKETCH_I64 ||
           pair_reading(pairs, pair, 1)->of.type >= SKETCH_I64 || is_named(pairs, pair, operators);
}

/* Adam divides each gradient by its own size, so one that is all rounding becomes a full step. */
static bool magnifies_noise(const struct pairs *pairs, const struct output_pair *pair)
{
    static const char *const operators[] = {"addcdiv", "_fused_adam", NULL};
    return is_named(pairs, pair, operators);
}

/* An exponential turns its input's absolute error into a relative one. */
static bool takes_exponentials(const struct pairs *pairs, const struct output_pair *pair)
{
    static const char *const operators[] = {"softmax", "::exp", NULL};
    return is_named(pairs, pair, operators);
}

/* By how much the operation may magnify an error, beyond what any may; or 0. */
static double sensitivity_of(const struct pairs *pairs, const struct output_pair *pair, int side)
{
    const struct drift_run *run = &pairs->runs[side];
    const struct node *node = pair_node(pairs, pair, side);
    double least = INFINITY, largest = 0;
    each_input (input, run, node) {
        const struct reading *reading = node_reading(run, &run->nodes.items[*input]);
        if (!reading || reading->norm == 0)
            continue;
        least = MIN(least, reading->norm);
        largest = MAX(largest, sketch_largest_magnitude(&reading->of.sketch.totals));
    }
    double norm = MAX(node_reading(&pairs->runs[0], pair_node(pairs, pair, 0))->norm,
                      node_reading(&pairs->runs[1], pair_node(pairs, pair, 1))->norm);
    double shrinkage = isfinite(least) && norm > 0 ? least / norm : 0;
    return MAX(shrinkage > CANCELLED ? shrinkage : 0,
               takes_exponentials(pairs, pair) ? largest : 0);
}

/* What a pair's inputs and types bring with them, from both runs. */
struct grounds {
    double explained;
    bool is_premature; /* one run has yet to use something that the other's output includes */
    bool is_rooted;
};

static struct grounds weigh(const struct judge *judge, struct output_pair *pair)
{
    const struct pairs *pairs = judge->pairs;
    const struct node *a = pair_node(pairs, pair, 0), *b = pair_node(pairs, pair, 1);
    struct legacy in_a = inherit(judge, 0, a), in_b = inherit(judge, 1, b);
    pair->input_error = MAX(in_a.error, in_b.error);
    double explained = pair->input_error + MAX(in_a.rounding, in_b.rounding) + SUMMING;
    bool is_few = pair_reading(pairs, pair, 0)->of.count < FEW_ELEMENTS;
    pair->allowed = explained * (is_few ? FEW_ELEMENTS_GAIN : GAIN);
    pair->is_sensitive = pair->error > pair->allowed;
    if (pair->is_sensitive) {
        for (int side = 0; side < 2; side++)
            pair->allowed = fmax(pair->allowed, explained * sensitivity_of(pairs, pair, side));
        if (makes_choices(pairs, pair) && explained > SUMMING)
            pair->allowed = MAX(pair->allowed, GAIN * sqrt(explained));
        if (magnifies_noise(pairs, pair) && pair->input_error > 0)
            pair->allowed = LARGEST_ERROR;
    }
    pair->allowed = MIN(pair->allowed, LARGEST_ERROR);
    /* The sums leave NaNs out, but one that only one run makes is as far apart as can be. */
    if (differs_in_nans(pairs, pair) && !in_a.has_nans && !in_b.has_nans) {
        pair->error = LARGEST_ERROR;
        pair->allowed = MIN(pair->allowed, ERROR_OF_STRANGERS);
    }
    return (struct grounds){explained, in_a.needed > b->op || in_b.needed > a->op,
                            in_a.is_rooted && in_b.is_rooted};
}

static bool are_close(double a, double b, double error)
{
    return fabs(a - b) <= MAX(a, b) * error;
}

/* The same values in another order, as when one run keeps a matrix transposed. */
static bool is_rearranged(const struct pairs *pairs, const struct output_pair *pair, double error)
{
    const struct reading *a = pair_reading(pairs, pair, 0), *b = pair_reading(pairs, pair, 1);
    return pair->error > ERROR_OF_STRANGERS && !differs_in_nans(pairs, pair) &&
           a->of.count >= FEW_ELEMENTS && are_close(a->norm, b->norm, error) &&
           are_close(sketch_largest_magnitude(&a->of.sketch.totals),
                     sketch_largest_magnitude(&b->of.sketch.totals), QUIET * error);
}

static uint64_t kind_of(const struct pairs *pairs, const struct output_pair *pair)
{
    return map_mix(map_mix(pair_node(pairs, pair, 0)->site, pair_node(pairs, pair, 1)->site),
                   pair_reading(pairs, pair, 0)->of.count);
}

/*
 * A fused run splits its work elsewhere, so an output may resemble one of the other run and lack a
 * bias that comes next. A slip differs from that in that its error goes on into what follows.
 */
static bool only_looks_alike(struct judge *judge, const struct output_pair *pair,
                             struct grounds grounds)
{
    const struct pairs *pairs = judge->pairs;
    bool shares_site = pair_shares_site(pairs, pair);
    double settled =
        MAX(judge->legacies[0][pair->nodes[0]].settled, judge->legacies[1][pair->nodes[1]].settled);
    if (pair->basis == PAIR_BY_ORDER && !grounds.is_rooted)
        return true;
    if (pair->error <= QUIET * grounds.explained ||
        (pair_node(pairs, pair, 0)->sent && pair_node(pairs, pair, 1)->sent))
        return false;
    if (!shares_site && (grounds.is_premature || map_get(&judge->lookalikes, kind_of(pairs, pair))))
        return true;
    if (!pair_jumps(pair))
        return false;
    if (is_rearranged(pairs, pair, grounds.explained) ||
        (settled < 0 && pair->basis == PAIR_BY_ORDER))
        return true;
    bool passes = settled >= 0 &&
                  (shares_site ? settled <= QUIET * grounds.explained && settled < pair->error / 16
                               : settled <= pair->allowed && settled < pair->error / 3);
    judge->passing += passes;
    return passes;
}

static bool run_round(struct judge *judge, bool may_dissolve)
{
    struct pairs *pairs = judge->pairs;
    struct output_pair *end = pairs->list + pairs->runs[0].nodes.count;
    bool dissolved = false;
    for (int side = 0; side < 2; side++) {
        hand_down(judge, side);
        look_ahead(judge, side);
    }
    for (struct output_pair *pair = pairs->list; pair < end; pair++) {
        if (!pair->basis)
            continue;
        struct grounds grounds = weigh(judge, pair);
        if (!may_dissolve || !only_looks_alike(judge, pair, grounds))
            continue;
        map_put(&judge->lookalikes, kind_of(pairs, pair), true);
        pair_dissolve(pairs, pair);
        dissolved = true;
    }
    return dissolved;
}

static void accumulate(struct pairs *pairs, float *sums)
{
    const struct drift_run *run = &pairs->runs[0];
    for (uint32_t i = 0; i < run->nodes.count; i++) {
        const struct node *node = &run->nodes.items[i];
        struct output_pair *pair = pair_of(pairs, 0, i);
        double before = node->is_from_unseen ? LARGEST_ERROR : SUMMING;
        double own = MAX(rounding_of(node_reading(run, node)),
                         rounding_of(pair ? pair_reading(pairs, pair, 1) : NULL));
        each_input (input, run, node)
            before = MAX(before, sums[*input]);
        sums[i] =
            (float)fmax(before + own + F32_OPERATION, pair && pair->is_sensitive ? pair->error : 0);
        if (pair)
            pair->accumulated = sums[i];
    }
}

bool judge_pairs(struct pairs *pairs, uint64_t *passing)
{
    size_t counts[2] = {pairs->runs[0].nodes.count + 1, pairs->runs[1].nodes.count + 1};
    struct judge judge = {.pairs = pairs,
                          .legacies = {calloc(counts[0], sizeof(struct legacy)),
                                       calloc(counts[1], sizeof(struct legacy))},
                          .later = calloc(MAX(counts[0], counts[1]), sizeof *judge.later)};
    bool ok = judge.legacies[0] && judge.legacies[1] && judge.later;
    for (int round = 1; ok && run_round(&judge, round < MOST_ROUNDS); round++)
        ;
    if (ok)
        accumulate(pairs, judge.later);
    *passing = judge.passing;
    free(judge.legacies[0]);
    free(judge.legacies[1]);
    free(judge.later);
    map_free(&judge.lookalikes);
    return ok;
}

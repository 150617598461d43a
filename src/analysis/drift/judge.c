#include "analysis/drift/judge.h"

#include <math.h>

#include "analysis/drift/allowance.h"

#define F32_OPERATION 2e-7 /* the error that a few roundings add */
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
    bool is_unseen;        /* it follows from unrecorded work, with no pair in between */
    bool is_rooted;        /* it follows from outputs that were paired by content */
    float settled; /* the error of the pairs that it feeds, at their least within a few hops */
};

struct judge {
    struct pairs *pairs;
    struct legacy *legacies[2];
    float *later;
    struct map lookalikes;    /* by kind, with modules */
    struct map agreements[2]; /* by kind: how many pairs disagree, and how many agree */
    struct passing *passing;
};

static bool differs_in_nans(const struct pairs *pairs, const struct output_pair *pair)
{
    return !pair_reading(pairs, pair, 0)->of.sketch.totals.nans !=
           !pair_reading(pairs, pair, 1)->of.sketch.totals.nans;
}

static struct legacy inherit(const struct judge *judge, int side, const struct node *node)
{
    const struct drift_run *run = &judge->pairs->runs[side];
    struct legacy sum = {.is_unseen = node->is_from_unseen,
                         .rounding = (float)reading_rounding(node_reading(run, node))};
    each_input (input, run, node) {
        const struct legacy *from = &judge->legacies[side][*input];
        sum.error = MAX(sum.error, from->error);
        sum.rounding = MAX(sum.rounding, from->rounding);
        sum.needed = MAX(sum.needed, from->needed);
        sum.has_nans |= from->has_nans;
        sum.is_unseen |= from->is_unseen;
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
        legacy->rounding = (float)MAX(reading_rounding(pair_reading(pairs, pair, 0)),
                                      reading_rounding(pair_reading(pairs, pair, 1)));
        legacy->needed = pair_node(pairs, pair, !side)->first_use;
        legacy->is_unseen = false;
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

/* What a pair's inputs and types bring with them, from both runs. */
struct grounds {
    double explained;
    double explained_by_both; /* what the inputs explain even in the run where they are closer */
    bool is_premature; /* one run has yet to use something that the other's output includes */
    bool is_rooted;
};

static struct grounds weigh(const struct judge *judge, struct output_pair *pair)
{
    const struct pairs *pairs = judge->pairs;
    const struct node *a = pair_node(pairs, pair, 0), *b = pair_node(pairs, pair, 1);
    struct legacy in_a = inherit(judge, 0, a), in_b = inherit(judge, 1, b);
    pair->input_error = MAX(in_a.error, in_b.error);
    double inherited = pair->input_error + MAX(in_a.rounding, in_b.rounding);
    allowance_set(pairs, pair, inherited);
    /* The sums leave NaNs out, but one that only one run makes is as far apart as can be. */
    if (differs_in_nans(pairs, pair) && !in_a.has_nans && !in_b.has_nans) {
        pair->error = LARGEST_ERROR;
        pair->allowed = MIN(pair->allowed, ERROR_OF_STRANGERS);
    }
    bool is_unseen = (in_a.is_unseen || in_b.is_unseen) && pair_jumps(pair);
    pair->is_unjudged = is_unseen && !a->is_given;
    pair->allowed = is_unseen ? LARGEST_ERROR : pair->allowed;
    return (struct grounds){
        inherited + SUMMING_ERROR, inherited + SUMMING_ERROR - fabsf(in_a.error - in_b.error),
        in_a.needed > b->op || in_b.needed > a->op, in_a.is_rooted && in_b.is_rooted};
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

/* What a pair has in common with those of other steps; without modules, of other layers too. */
static uint64_t kind_of(const struct pairs *pairs, const struct output_pair *pair,
                        bool with_modules)
{
    const struct node *a = pair_node(pairs, pair, 0), *b = pair_node(pairs, pair, 1);
    uint64_t key = map_mix(0, pair_reading(pairs, pair, 0)->of.count);
    return with_modules ? map_mix(map_mix(key, a->site), b->site)
                        : map_mix(map_mix(key, a->operator_key), b->operator_key);
}

/* Whether its two operators compute the same, by their names or by how their other outputs agree.
 */
static bool is_trusted(const struct judge *judge, const struct output_pair *pair)
{
    uint64_t kind = kind_of(judge->pairs, pair, false);
    return pair_shares_site(judge->pairs, pair) ||
           map_get(&judge->agreements[true], kind) > map_get(&judge->agreements[false], kind);
}

static void count_agreements(struct judge *judge)
{
    struct pairs *pairs = judge->pairs;
    for (struct output_pair *pair = pairs->list; pair < pairs->list + pairs->runs[0].nodes.count;
         pair++) {
        if (!pair->basis || pair_shares_site(pairs, pair))
            continue;
        struct grounds grounds = weigh(judge, pair);
        struct map *counts = &judge->agreements[pair->error <= QUIET * grounds.explained];
        uint64_t kind = kind_of(pairs, pair, false);
        map_put(counts, kind, map_get(counts, kind) + 1);
    }
}

/* Kernels are handed buffers that they do not write, and leave counters that nothing reads. */
static bool is_scratch(const struct pairs *pairs, const struct output_pair *pair, int side)
{
    const struct node *node = pair_node(pairs, pair, side);
    const struct tape_sketch *sketch = &pair_reading(pairs, pair, side)->of;
    return node->may_be_leftovers ||
           (pair->basis != PAIR_BY_CONTENT && !node->first_use && !node->sent &&
            sketch->count < FEW_ELEMENTS && sketch->type >= SKETCH_I64);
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
    /* An error that the other run has yet to make explains nothing. */
    bool is_out_of_turn = grounds.is_premature && !shares_site;
    if (pair->error <= QUIET * (is_out_of_turn ? grounds.explained_by_both : grounds.explained) ||
        (pair_node(pairs, pair, 0)->sent && pair_node(pairs, pair, 1)->sent))
        return false;
    if (is_scratch(pairs, pair, 0) || is_scratch(pairs, pair, 1))
        return true;
    if (!shares_site &&
        (grounds.is_premature || map_get(&judge->lookalikes, kind_of(pairs, pair, true))))
        return true;
    if (!pair_jumps(pair))
        return false;
    if (is_rearranged(pairs, pair, grounds.explained) ||
        (settled < 0 && pair->basis == PAIR_BY_ORDER))
        return true;
    bool passes =
        settled >= 0 && (is_trusted(judge, pair)
                             ? settled <= QUIET * grounds.explained && settled < pair->error / 16
                             : settled <= pair->allowed && settled < pair->error / 3);
    if (passes && !judge->passing->count++)
        judge->passing->first = *pair;
    return passes;
}

static bool run_round(struct judge *judge, int round)
{
    struct pairs *pairs = judge->pairs;
    struct output_pair *end = pairs->list + pairs->runs[0].nodes.count;
    bool dissolved = false;
    for (int side = 0; side < 2; side++) {
        hand_down(judge, side);
        look_ahead(judge, side);
    }
    if (round == 1)
        count_agreements(judge);
    for (struct output_pair *pair = pairs->list; pair < end; pair++) {
        if (!pair->basis)
            continue;
        struct grounds grounds = weigh(judge, pair);
        if (round == MOST_ROUNDS || !only_looks_alike(judge, pair, grounds))
            continue;
        map_put(&judge->lookalikes, kind_of(pairs, pair, true), true);
        pair_dissolve(pairs, pair);
        dissolved = true;
    }
    return dissolved;
}

/* Whether the operation read this node, and the other run's did not read its partner. */
static bool is_lone_input(const struct pairs *pairs, const struct output_pair *user, int side,
                          uint32_t node)
{
    const struct drift_run *run = &pairs->runs[side];
    const struct output_pair *pair = pair_of(pairs, side, node);
    each_input (other, &pairs->runs[!side], pair_node(pairs, user, !side))
        if (pair && *other == pair->nodes[!side])
            return false;
    return run->nodes.items[node].reading_count && !run->nodes.items[node].is_given &&
           node_is_read_by(run, node, pair_node(pairs, user, side));
}

/* With the nearest of what B's operation had instead; or no pair, if any of those will do for it.
 */
static struct output_pair pair_lone_input(const struct judge *judge, const struct output_pair *user,
                                          uint32_t a)
{
    const struct pairs *pairs = judge->pairs;
    const struct drift_run *runs = pairs->runs;
    struct output_pair best = {0};
    each_input (b, &runs[1], pair_node(pairs, user, 1)) {
        uint32_t in_a = runs[0].nodes.items[a].first_reading;
        uint32_t in_b = runs[1].nodes.items[*b].first_reading;
        if (!is_lone_input(pairs, user, 1, *b) ||
            runs[0].readings.items[in_a].of.count != runs[1].readings.items[in_b].of.count)
            continue;
        struct output_pair pair = pair_measure(pairs, in_a, in_b, PAIR_BY_ORDER);
        double explained = weigh(judge, &pair).explained;
        if (!pair_jumps(&pair) || is_rearranged(pairs, &pair, explained))
            return (struct output_pair){0};
        bool are_strangers = pair.error > ERROR_OF_STRANGERS && user->error < ERROR_OF_STRANGERS;
        if (!are_strangers && !(pair_of(pairs, 0, a) && pair_of(pairs, 1, *b)) &&
            (!best.basis || pair.error < best.error))
            best = pair;
    }
    return best;
}

/*
 * Where one run leaves out a step, its output matches what the other had before that step, and the
 * error first shows in the next operator. That is the same in both runs, so what it was given in
 * each is the true pair. True if the first jump was moved to such a pair.
 */
static bool move_jump_to_inputs(struct judge *judge)
{
    struct pairs *pairs = judge->pairs;
    struct output_pair *jump = pairs->list, *end = jump + pairs->runs[0].nodes.count, best = {0};
    while (jump < end && !pair_jumps(jump))
        jump++;
    if (jump == end || !pair_shares_site(pairs, jump))
        return false;
    each_input (a, &pairs->runs[0], pair_node(pairs, jump, 0))
        if (!best.basis && is_lone_input(pairs, jump, 0, *a))
            best = pair_lone_input(judge, jump, *a);
    if (best.basis)
        pair_join(pairs, best);
    return best.basis;
}

static void accumulate(struct pairs *pairs, float *sums)
{
    const struct drift_run *run = &pairs->runs[0];
    for (uint32_t i = 0; i < run->nodes.count; i++) {
        const struct node *node = &run->nodes.items[i];
        struct output_pair *pair = pair_of(pairs, 0, i);
        double before = node->is_from_unseen ? LARGEST_ERROR : SUMMING_ERROR;
        double own = MAX(reading_rounding(node_reading(run, node)),
                         reading_rounding(pair ? pair_reading(pairs, pair, 1) : NULL));
        each_input (input, run, node)
            before = MAX(before, sums[*input]);
        sums[i] =
            (float)fmax(before + own + F32_OPERATION, pair && pair->is_sensitive ? pair->error : 0);
        if (pair)
            pair->accumulated = sums[i];
    }
}

bool judge_pairs(struct pairs *pairs, struct passing *passing)
{
    size_t counts[2] = {pairs->runs[0].nodes.count + 1, pairs->runs[1].nodes.count + 1};
    struct judge judge = {.pairs = pairs,
                          .passing = passing,
                          .legacies = {calloc(counts[0], sizeof(struct legacy)),
                                       calloc(counts[1], sizeof(struct legacy))},
                          .later = calloc(MAX(counts[0], counts[1]), sizeof *judge.later)};
    bool ok = judge.legacies[0] && judge.legacies[1] && judge.later;
    for (int round = 1; ok && run_round(&judge, round); round++)
        ;
    if (ok && move_jump_to_inputs(&judge))
        run_round(&judge, MOST_ROUNDS);
    if (ok)
        accumulate(pairs, judge.later);
    free(judge.legacies[0]);
    free(judge.legacies[1]);
    free(judge.later);
    map_free(&judge.lookalikes);
    map_free(&judge.agreements[0]);
    map_free(&judge.agreements[1]);
    return ok;
}

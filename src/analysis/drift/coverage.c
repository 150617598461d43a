#include "analysis/drift/coverage.h"

#define REPEAT_SLACK 4         /* times the error of the pair */
#define MOST_REPEATS_SOUGHT 64 /* each takes a pass over the pairs */

static bool is_counted(const struct drift_run *run, const struct node *node)
{
    return !node->is_given && node->reading_count && !reading_is_constant(node_reading(run, node));
}

bool pair_is_counted(const struct pairs *pairs, const struct output_pair *pair)
{
    return pair->basis && (is_counted(&pairs->runs[0], pair_node(pairs, pair, 0)) ||
                           is_counted(&pairs->runs[1], pair_node(pairs, pair, 1)));
}

static bool list_sent(const struct drift_run *run, struct map *digests)
{
    array_each (node, &run->nodes)
        if (node->sent && !map_put(digests, node->sent, true))
            return false;
    return true;
}

/* What reaches the host, or ends the run. */
static bool is_result(const struct drift_run *run, const struct node *node, const struct node *last)
{
    return node->sent || node->is_staged || (node == last && is_counted(run, node));
}

static const struct node *last_output(const struct drift_run *run)
{
    for (size_t i = run->nodes.count; i-- > 0;)
        if (is_counted(run, &run->nodes.items[i]) && !run->nodes.items[i].mixes_rows)
            return &run->nodes.items[i];
    return NULL;
}

/* A tuner tries a kernel on the real inputs first, and a trial's output may have taken the pair. */
static bool repeats_a_matched_output(const struct pairs *pairs, int side, const struct node *node)
{
    const struct reading *reading = node_reading(&pairs->runs[side], node);
    for (size_t i = 0; reading && i < pairs->runs[0].nodes.count; i++) {
        const struct output_pair *pair = pair_of(pairs, 0, i);
        if (!pair || pair_node(pairs, pair, side)->site != node->site ||
            pair_reading(pairs, pair, side)->of.count != reading->of.count)
            continue;
        uint32_t readings[2] = {pair->readings[0], pair->readings[1]};
        readings[side] = node->first_reading;
        if (pair_measure(pairs, readings[0], readings[1], PAIR_BY_CONTENT).error <=
            MIN(pair->allowed, REPEAT_SLACK * pair->error))
            return true;
    }
    return false;
}

/* Whether each node is matched, or follows from one that is. To free(); or null. */
static bool *find_descendants(const struct pairs *pairs, int side)
{
    const struct drift_run *run = &pairs->runs[side];
    bool *descends = calloc(run->nodes.count + 1, sizeof *descends);
    for (uint32_t i = 0; descends && i < run->nodes.count; i++) {
        const struct output_pair *pair = pair_of(pairs, side, i);
        descends[i] = pair && !reading_is_constant(pair_reading(pairs, pair, side));
        each_input (input, run, &run->nodes.items[i])
            descends[i] |= descends[*input] && node_is_read_by(run, *input, &run->nodes.items[i]);
    }
    return descends;
}

/* A result needs no sketch if the other run sends the host the very same bytes. */
static bool tally(const struct pairs *pairs, int side, struct coverage *coverage)
{
    const struct drift_run *run = &pairs->runs[side];
    struct drift_tally *counts = &coverage->tallies[side];
    bool *is_checked = calloc(run->nodes.count + 1, sizeof *is_checked);
    bool *descends = find_descendants(pairs, side);
    struct map sent_too = {0};
    unsigned sought = 0;
    const struct drift_run *other = &pairs->runs[!side];
    const struct node *last = last_output(run), *others_last = last_output(other);
    bool ok = is_checked && descends && list_sent(other, &sent_too);
    for (uint32_t i = (uint32_t)run->nodes.count; ok && i-- > 0;) {
        const struct node *node = &run->nodes.items[i];
        if (node->mixes_rows) {
            counts->mixed += is_counted(run, node);
            continue;
        }
        const struct output_pair *pair = pair_of(pairs, side, i);
        bool is_matched = pair, counts_here = is_counted(run, node);
        bool is_sent_too = node->sent && map_get(&sent_too, node->sent);
        is_checked[i] |= is_matched || is_sent_too;
        if (!is_checked[i] && is_result(run, node, last) && sought++ < MOST_REPEATS_SOUGHT)
            is_checked[i] = repeats_a_matched_output(pairs, side, node);
        each_input (input, run, node)
            is_checked[*input] |= is_checked[i] && node_is_read_by(run, *input, node);
        if (is_result(run, node, last) && !node->is_given && !is_checked[i] && node->launch) {
            coverage->open_results[side] = node->launch;
            coverage->further_results[side] =
                descends[i] ? node->launch : coverage->further_results[side];
        }
        coverage->has_lone_result[side] |=
            is_result(run, node, last) && !is_sent_too && (node->launch || node->is_given) &&
            !(pair && is_result(other, pair_node(pairs, pair, !side), others_last));
        counts->sketched += counts_here;
        counts->unmatched += counts_here && !is_matched;
        counts->unchecked += counts_here && !is_checked[i];
        counts->apart += counts_here && !is_checked[i] && !descends[i];
        counts->unsketched += !node->is_given && node->launch && !node->reading_count;
    }
    /* Its true result may be among those that were left out. */
    coverage->has_lone_result[side] &= !counts->mixed;
    map_free(&sent_too);
    free(is_checked);
    free(descends);
    return ok;
}

/* The size of each site's first output that follows from anything. */
static bool list_sizes(const struct drift_run *run, struct map *sizes)
{
    array_each (node, &run->nodes)
        if (is_counted(run, node) && node->input_count && !map_get(sizes, node->site) &&
            !map_put(sizes, node->site, node_reading(run, node)->of.count))
            return false;
    return true;
}

/* Weights and their gradients keep their sizes, so a third of the sites is enough. */
static bool find_batch_ratio(const struct pairs *pairs, struct coverage *coverage)
{
    struct map sizes[2] = {0}, votes = {0};
    bool ok = list_sizes(&pairs->runs[0], &sizes[0]) && list_sizes(&pairs->runs[1], &sizes[1]);
    uint64_t shared = 0, most = 0;
    for (struct map_entry *site = NULL; ok && (site = map_next(&sizes[0], site));) {
        uint64_t a = site->value, b = map_get(&sizes[1], site->key);
        shared += b != 0;
        if (!b || a == b || MAX(a, b) % MIN(a, b))
            continue;
        uint64_t ratio = MAX(a, b) / MIN(a, b), key = 2 * ratio + (b > a);
        uint64_t count = map_get(&votes, key) + 1;
        ok = map_put(&votes, key, count);
        if (count > most) {
            most = count;
            coverage->batch_ratio = ratio;
            coverage->larger_side = b > a;
        }
    }
    coverage->batch_ratio = 3 * most > shared ? coverage->batch_ratio : 0;
    map_free(&sizes[0]);
    map_free(&sizes[1]);
    map_free(&votes);
    return ok;
}

bool coverage_find(const struct pairs *pairs, struct coverage *coverage)
{
    return tally(pairs, 0, coverage) && tally(pairs, 1, coverage) &&
           find_batch_ratio(pairs, coverage);
}

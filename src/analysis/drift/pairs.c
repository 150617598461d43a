/*
 * Outputs are paired by content first. Each of A's looks at a bounded number of B's: those with its
 * digest, those whose sums have its signs, and those of its size near the latest pair. What is left
 * over between those pairs is then paired by site and by order.
 */
#include "analysis/drift/pairs.h"

#include <math.h>

/* Errors within this factor are the same, for all that an estimate can tell. */
#define TIE 1.5
#define FEW_ELEMENTS_ERROR 1e-4
#define SIGN_BANDS 3
#define SIGNS_IN_BAND 21
#define NEIGHBOURS_BY_KEY 4
#define NEIGHBOURS_BY_SIZE 16
#define MOST_CANDIDATES (2 * 2 * (NEIGHBOURS_BY_SIZE + (2 + SIGN_BANDS) * NEIGHBOURS_BY_KEY))

enum key_kind {
    KEY_DIGEST,
    KEY_SIZE,
    KEY_SITE,
    KEY_SIGNS,
    CONTENT_KEYS = KEY_SIGNS + SIGN_BANDS,
};

struct entry {
    uint64_t key;
    uint32_t node, reading;
};

/* B's readings by key, and then in order. */
struct index {
    ARRAY(struct entry) entries;
    struct map ranges; /* by key: its first entry, above its count */
};

struct matcher {
    struct pairs *pairs;
    const struct drift_run *a, *b;
    struct index indexes[CONTENT_KEYS];
    float *nearest;  /* for each node of B, the least error that any of A's had with it */
    uint32_t cursor; /* the node of B after the latest pair */
    struct output_pair candidates[MOST_CANDIDATES];
    uint32_t candidate_count;
};

static void index_free(struct index *index)
{
    array_free(&index->entries);
    map_free(&index->ranges);
}

/* Groups the entries by key, and keeps their order within each. */
static bool index_finish(struct index *index)
{
    struct entry *grouped = malloc((index->entries.count + 1) * sizeof *grouped);
    bool ok = grouped;
    array_each (entry, &index->entries)
        ok = ok && map_put(&index->ranges, entry->key, map_get(&index->ranges, entry->key) + 1);
    uint64_t end = 0;
    for (struct map_entry *range = NULL; ok && (range = map_next(&index->ranges, range));)
        range->value |= (end += range->value) << 32;
    for (size_t i = index->entries.count; ok && i-- > 0;) {
        const struct entry *entry = &index->entries.items[i];
        uint64_t range = map_get(&index->ranges, entry->key) - ((uint64_t)1 << 32);
        grouped[range >> 32] = *entry;
        ok = map_put(&index->ranges, entry->key, range);
    }
    free(index->entries.items);
    index->entries.items = grouped;
    return ok;
}

/* The entries with this key. `*next` becomes the first of them from the node on. */
static struct span index_find(const struct index *index, uint64_t key, uint32_t node,
                              uint64_t *next)
{
    uint64_t range = map_get(&index->ranges, key);
    struct span found = {range >> 32, (range >> 32) + (uint32_t)range};
    *next = found.begin;
    for (uint64_t end = found.end; *next < end;) {
        uint64_t middle = (*next + end) / 2;
        if (index->entries.items[middle].node < node)
            *next = middle + 1;
        else
            end = middle;
    }
    return found;
}

static uint64_t key_with_size(uint64_t key, const struct reading *reading)
{
    return map_mix(map_mix(0, reading->of.count), key);
}

static uint64_t content_key(const struct drift_run *run, const struct reading *reading,
                            enum key_kind kind)
{
    uint64_t key = kind == KEY_DIGEST ? reading->of.sketch.totals.digest
                   : kind == KEY_SITE ? run->nodes.items[reading->node].site
                                      : 0;
    for (uint32_t i = 0; kind >= KEY_SIGNS && i < SIGNS_IN_BAND; i++)
        key = 2 * key + (reading->of.sketch.sums[(kind - KEY_SIGNS) * SIGNS_IN_BAND + i] > 0);
    return key_with_size(key, reading);
}

static bool index_contents(struct matcher *matcher, enum key_kind kind)
{
    const struct drift_run *b = matcher->b;
    struct index *index = &matcher->indexes[kind];
    if (!array_reserve(&index->entries, b->readings.count))
        return false;
    array_each (node, &b->nodes)
        for (uint32_t i = node->first_reading; i < node->first_reading + node->reading_count; i++)
            index->entries.items[index->entries.count++] = (struct entry){
                content_key(b, &b->readings.items[i], kind), b->readings.items[i].node, i};
    return index_finish(index);
}

struct output_pair pair_measure(const struct pairs *pairs, uint32_t in_a, uint32_t in_b,
                                enum pair_basis basis)
{
    const struct reading *a = &pairs->runs[0].readings.items[in_a];
    const struct reading *b = &pairs->runs[1].readings.items[in_b];
    struct output_pair pair = {
        .basis = basis, .nodes = {a->node, b->node}, .readings = {in_a, in_b}};
    pair.is_equal = a->of.sketch.totals.digest == b->of.sketch.totals.digest;
    double distance = pair.is_equal ? 0 : sketch_distance(&a->of.sketch, &b->of.sketch);
    pair.error = distance == 0 ? 0 : fmin(distance / MAX(a->norm, b->norm), LARGEST_ERROR);
    return pair;
}

/* Most candidates are unrelated, which their norms or a few of their sums show. */
static bool may_be_within(const struct reading *a, const struct reading *b, double error)
{
    double limit = error * MAX(a->norm, b->norm), squares = 0;
    for (int i = 0; i < SKETCH_SUMS / 4; i++) {
        double difference = (double)a->of.sketch.sums[i] - b->of.sketch.sums[i];
        squares += difference * difference;
    }
    return a->of.count == b->of.count && fabs(a->norm - b->norm) <= limit &&
           squares <= limit * limit;
}

static void consider(struct matcher *matcher, uint32_t in_a, uint32_t in_b)
{
    const struct reading *a = &matcher->a->readings.items[in_a];
    const struct reading *b = &matcher->b->readings.items[in_b];
    if (!may_be_within(a, b, ERROR_OF_STRANGERS))
        return;
    struct output_pair pair = pair_measure(matcher->pairs, in_a, in_b, PAIR_BY_CONTENT);
    bool tells_little = a->of.count < FEW_ELEMENTS || reading_is_constant(a);
    if (pair.error >= (tells_little ? FEW_ELEMENTS_ERROR : ERROR_OF_STRANGERS) ||
        matcher->candidate_count == MOST_CANDIDATES)
        return;
    matcher->nearest[b->node] = fminf(matcher->nearest[b->node], (float)pair.error);
    matcher->candidates[matcher->candidate_count++] = pair;
}

static void gather(struct matcher *matcher, const struct node *node, enum key_kind kind)
{
    const struct index *index = &matcher->indexes[kind];
    uint64_t reach = kind == KEY_SIZE ? NEIGHBOURS_BY_SIZE : NEIGHBOURS_BY_KEY, next;
    for (uint32_t i = node->first_reading; i < node->first_reading + node->reading_count; i++) {
        uint64_t key = content_key(matcher->a, &matcher->a->readings.items[i], kind);
        struct span found = index_find(index, key, matcher->cursor, &next);
        found = span_intersect(found, (struct span){next - MIN(next, reach), next + reach});
        for (uint64_t at = found.begin; at < found.end; at++)
            consider(matcher, i, index->entries.items[at].reading);
    }
}

static bool is_available(const struct pairs *pairs, const struct output_pair *candidate)
{
    const struct output_pair *holder = pair_of(pairs, 1, candidate->nodes[1]);
    return !holder || candidate->error * TIE < holder->error ||
           (candidate->error <= holder->error * TIE && pair_shares_site(pairs, candidate) &&
            !pair_shares_site(pairs, holder));
}

/* Among equally close outputs: one from the same site, of the same sort, and next in order. */
static uint64_t cost_of(const struct matcher *matcher, const struct output_pair *candidate)
{
    const struct pairs *pairs = matcher->pairs;
    uint64_t node = candidate->nodes[1], cursor = matcher->cursor;
    bool other_sort =
        pair_node(pairs, candidate, 0)->is_given != pair_node(pairs, candidate, 1)->is_given;
    return (uint64_t)other_sort << 41 | (uint64_t)!pair_shares_site(pairs, candidate) << 40 |
           (node >= cursor ? node - cursor : 4 * (cursor - node));
}

static const struct output_pair *choose(const struct matcher *matcher)
{
    const struct output_pair *end = matcher->candidates + matcher->candidate_count, *best = NULL;
    double least = LARGEST_ERROR;
    for (const struct output_pair *candidate = matcher->candidates; candidate < end; candidate++)
        least = MIN(least, candidate->error);
    for (const struct output_pair *candidate = matcher->candidates; candidate < end; candidate++)
        if (candidate->error <= least * TIE && is_available(matcher->pairs, candidate) &&
            (!best || cost_of(matcher, candidate) < cost_of(matcher, best)))
            best = candidate;
    return best;
}

void pair_join(struct pairs *pairs, struct output_pair pair)
{
    for (int side = 0; side < 2; side++) {
        struct output_pair *holder = pair_of(pairs, side, pair.nodes[side]);
        if (holder)
            pair_dissolve(pairs, holder);
    }
    pairs->list[pair.nodes[0]] = pair;
    pairs->partners[pair.nodes[1]] = pair.nodes[0];
}

/* Whether the pair tells where in B the run has got to. */
static bool is_landmark(const struct pairs *pairs, const struct output_pair *pair)
{
    const struct reading *reading = pair && pair->basis ? pair_reading(pairs, pair, 0) : NULL;
    return reading && !pair_node(pairs, pair, 0)->is_given &&
           !pair_node(pairs, pair, 1)->is_given && reading->of.count >= FEW_ELEMENTS &&
           !reading_is_constant(reading);
}

static void match_contents(struct matcher *matcher)
{
    struct pairs *pairs = matcher->pairs;
    array_each (node, &matcher->a->nodes) {
        matcher->candidate_count = 0;
        gather(matcher, node, KEY_DIGEST);
        bool has_equal = matcher->candidate_count;
        for (enum key_kind kind = KEY_SIZE; !has_equal && kind < CONTENT_KEYS; kind++)
            gather(matcher, node, kind);
        const struct output_pair *best = choose(matcher);
        if (best)
            pair_join(pairs, *best);
        if (is_landmark(pairs, best))
            matcher->cursor = best->nodes[1] + 1;
    }
    /* One that is far closer to another output was only what was left over. */
    for (struct output_pair *pair = pairs->list; pair < pairs->list + matcher->a->nodes.count;
         pair++)
        if (pair->basis && pair->error > TIE * TIE * matcher->nearest[pair->nodes[1]] &&
            !pair_shares_site(pairs, pair))
            pair_dissolve(pairs, pair);
}

/* Each gives the keys by which the nodes of one run may be paired. 0 leaves a node out. */
typedef void key_maker(const struct pairs *pairs, int side, uint64_t *keys);

static void keys_of_sites(const struct pairs *pairs, int side, uint64_t *keys)
{
    array_each (node, &pairs->runs[side].nodes)
        *keys++ = node->site ? map_mix(map_mix(0, node->is_given), node->site) : 0;
}

static void keys_of_results(const struct pairs *pairs, int side, uint64_t *keys)
{
    array_each (node, &pairs->runs[side].nodes)
        *keys++ = node->sent != 0;
}

/* A few bits stand for each pair that an output follows from. Of a chain, only the end is kept. */
static void keys_of_ancestors(const struct pairs *pairs, int side, uint64_t *keys)
{
    const struct drift_run *run = &pairs->runs[side];
    for (uint32_t i = 0; i < run->nodes.count; i++) {
        const struct output_pair *pair = pair_of(pairs, side, i);
        keys[i] = 0;
        for (int bit = 0; pair && bit < 3; bit++)
            keys[i] |= (uint64_t)1 << (map_mix(0, 3 * (uint64_t)pair->nodes[0] + bit) >> 58);
        each_input (input, run, &run->nodes.items[i])
            keys[i] |=
                pair || !node_is_read_by(run, *input, &run->nodes.items[i]) ? 0 : keys[*input];
    }
    for (uint32_t i = 0; i < run->nodes.count; i++)
        each_input (input, run, &run->nodes.items[i])
            keys[*input] = keys[*input] == keys[i] ? 0 : keys[*input];
}

static bool index_leftovers(const struct matcher *matcher, const uint64_t *keys,
                            struct index *index)
{
    bool ok = true;
    for (uint32_t n = 0; n < matcher->b->nodes.count; n++) {
        const struct node *node = &matcher->b->nodes.items[n];
        for (uint32_t i = node->first_reading; keys[n] && !pair_of(matcher->pairs, 1, n) &&
                                               i < node->first_reading + node->reading_count;
             i++) {
            uint64_t key = key_with_size(keys[n], &matcher->b->readings.items[i]);
            ok = ok && array_push(&index->entries, (struct entry){key, n, i});
        }
    }
    return ok && index_finish(index);
}

/* With the first free output of B among these nodes that has the same key and size. */
static void match_leftover(struct matcher *matcher, const struct index *index,
                           const struct node *node, uint64_t key, struct span among,
                           enum pair_basis basis)
{
    for (uint32_t i = node->first_reading; i < node->first_reading + node->reading_count; i++) {
        uint64_t next, sized = key_with_size(key, &matcher->a->readings.items[i]);
        struct span found = index_find(index, sized, (uint32_t)among.begin, &next);
        for (uint64_t at = next; at < MIN(found.end, next + NEIGHBOURS_BY_SIZE); at++) {
            const struct entry *entry = &index->entries.items[at];
            if (entry->node < among.end && !pair_of(matcher->pairs, 1, entry->node)) {
                pair_join(matcher->pairs, pair_measure(matcher->pairs, i, entry->reading, basis));
                return;
            }
        }
    }
}

static void match_between_landmarks(struct matcher *matcher, const struct index *index,
                                    const uint64_t *keys, enum pair_basis basis)
{
    struct pairs *pairs = matcher->pairs;
    size_t count = matcher->a->nodes.count, landmark = 0;
    uint32_t cursor = 0;
    for (size_t i = 0; i < count; i++) {
        while (landmark < count && (landmark < i || !is_landmark(pairs, &pairs->list[landmark])))
            landmark++;
        struct span among = {cursor, landmark < count ? pairs->list[landmark].nodes[1] : NO_NODE};
        if (keys[i] && !pairs->list[i].basis)
            match_leftover(matcher, index, &matcher->a->nodes.items[i], keys[i], among, basis);
        const struct output_pair *pair = &pairs->list[i];
        if (pair->basis == basis || is_landmark(pairs, pair))
            cursor = pair->nodes[1] + 1;
    }
}

static bool match_leftovers(struct matcher *matcher, key_maker *make_keys, enum pair_basis basis)
{
    uint64_t *keys =
        calloc(MAX(matcher->a->nodes.count, matcher->b->nodes.count) + 1, sizeof *keys);
    struct index index = {0};
    if (keys)
        make_keys(matcher->pairs, 1, keys);
    bool ok = keys && index_leftovers(matcher, keys, &index);
    if (ok) {
        make_keys(matcher->pairs, 0, keys);
        match_between_landmarks(matcher, &index, keys, basis);
    }
    index_free(&index);
    free(keys);
    return ok;
}

bool pairs_match(struct pairs *pairs)
{
    struct matcher matcher = {.pairs = pairs, .a = &pairs->runs[0], .b = &pairs->runs[1]};
    size_t in_b = matcher.b->nodes.count;
    pairs->list = calloc(matcher.a->nodes.count + 1, sizeof *pairs->list);
    pairs->partners = calloc(in_b + 1, sizeof *pairs->partners);
    matcher.nearest = calloc(in_b + 1, sizeof *matcher.nearest);
    bool ok = pairs->list && pairs->partners && matcher.nearest;
    for (size_t i = 0; ok && i < in_b; i++) {
        pairs->partners[i] = NO_NODE;
        matcher.nearest[i] = LARGEST_ERROR;
    }
    for (enum key_kind kind = 0; ok && kind < CONTENT_KEYS; kind++)
        ok = index_contents(&matcher, kind);
    if (ok)
        match_contents(&matcher);
    for (enum key_kind kind = 0; kind < CONTENT_KEYS; kind++)
        index_free(&matcher.indexes[kind]);
    free(matcher.nearest);
    return ok && match_leftovers(&matcher, keys_of_sites, PAIR_BY_SITE) &&
           match_leftovers(&matcher, keys_of_results, PAIR_BY_ORDER) &&
           match_leftovers(&matcher, keys_of_ancestors, PAIR_BY_ORDER);
}

void pairs_free(struct pairs *pairs)
{
    drift_run_free(&pairs->runs[0]);
    drift_run_free(&pairs->runs[1]);
    free(pairs->list);
    free(pairs->partners);
}

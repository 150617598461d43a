/* The outputs of two runs that stand for one another. Side 0 is A, and side 1 is B. */
#pragma once

#include "analysis/drift/run.h"

/* Unrelated arrays are 1 to 1.4 apart. */
#define ERROR_OF_STRANGERS 0.5
#define LARGEST_ERROR 2.0
/* With fewer elements, arrays can be close by chance. */
#define FEW_ELEMENTS 16

enum pair_basis {
    PAIR_NONE,
    PAIR_BY_CONTENT,
    PAIR_BY_SITE,  /* far apart, but from the same operator at the same point of the run */
    PAIR_BY_ORDER, /* far apart, but of one size, at the same point, and fed or used alike */
};

struct output_pair {
    enum pair_basis basis;
    uint32_t nodes[2], readings[2];
    double error; /* the norm of the difference, over the larger norm */
    bool is_equal;

    /* Set by judge_pairs. */
    double input_error, allowed;
    double accumulated; /* the rounding of all the operations that lead to it, added up */
    bool is_unjudged;   /* it would be a jump, but has an input from outside the recording */
    bool is_sensitive;  /* it needs the allowance of an operation that magnifies errors */
};

struct pairs {
    struct drift_run runs[2];
    struct output_pair *list; /* one for each node of A */
    uint32_t *partners;       /* for each node of B: its node of A, or NO_NODE */
};

static inline struct output_pair *pair_of(const struct pairs *pairs, int side, uint32_t node)
{
    node = side ? pairs->partners[node] : node;
    return node != NO_NODE && pairs->list[node].basis ? &pairs->list[node] : NULL;
}

static inline const struct node *pair_node(const struct pairs *pairs,
                                           const struct output_pair *pair, int side)
{
    return &pairs->runs[side].nodes.items[pair->nodes[side]];
}

static inline const struct reading *pair_reading(const struct pairs *pairs,
                                                 const struct output_pair *pair, int side)
{
    return &pairs->runs[side].readings.items[pair->readings[side]];
}

static inline bool pair_shares_site(const struct pairs *pairs, const struct output_pair *pair)
{
    return pair_node(pairs, pair, 0)->site == pair_node(pairs, pair, 1)->site;
}

static inline void pair_dissolve(struct pairs *pairs, struct output_pair *pair)
{
    pairs->partners[pair->nodes[1]] = NO_NODE;
    pair->basis = PAIR_NONE;
}

/* Of a reading in each run. It is no pair until it is joined. */
struct output_pair pair_measure(const struct pairs *pairs, uint32_t in_a, uint32_t in_b,
                                enum pair_basis basis);
/* Its nodes leave the pairs that they were in. */
void pair_join(struct pairs *pairs, struct output_pair pair);

/* Pairs the nodes of runs that have been read. False when memory runs out. */
bool pairs_match(struct pairs *pairs);
void pairs_free(struct pairs *pairs);

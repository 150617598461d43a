/* Compares two runs that may launch other kernels, and finds where their error jumps. */
#pragma once

#include "analysis/drift/arrays.h"
#include "analysis/drift/coverage.h"
#include "analysis/drift/judge.h"

enum drift_verdict {
    DRIFT_IDENTICAL,
    DRIFT_CLOSE,
    DRIFT_DRIFTS,
    DRIFT_INCONCLUSIVE,
};

struct drift_finding {
    const struct output_pair *pair; /* null if there is none */
    struct tape_op *ops[2];         /* that made the outputs, or that first had given data */
    /* From the last outputs that agreed: the launches in which the error may have arisen. */
    struct launch_window windows[2];
    uint32_t since[2];       /* the nodes that begin them */
    bool has_unmatched_data; /* they were given some, which may be what differs */
    bool is_slight;          /* a sound operation that is very sensitive could do as much */
    bool is_certain;         /* these very operations are to blame */
    struct true_error truth;
};

/* A stretch of the run, by its worst pair. */
struct drift_point {
    const struct output_pair *pair;
    uint64_t outputs;
};

#define DRIFT_MOST_POINTS 2000

struct drift {
    enum drift_verdict verdict;
    char reason[768]; /* why it is inconclusive, as a clause */
    struct pairs pairs;
    struct drift_tally tallies[2];
    uint64_t matched, mixed;
    struct passing passing;
    double largest_error, typical_error; /* the median */
    bool by_rows;
    /* Where one run's outputs are a multiple of the other's in size, and no rows were chosen. */
    uint64_t batch_ratio;
    int larger_side;
    struct drift_finding first, first_unequal;
    ARRAY(struct drift_point) curve; /* in A's order */
    struct tape_reader *passes[2];
};

struct drift_options {
    size_t processes[2]; /* EVERY_PROCESS for the one that launches */
    const struct type_overrides *types;
};

/* Free the result after a failure too. */
bool drift_tapes(const struct tape *a, const struct tape *b, const struct drift_options *options,
                 struct drift *drift, struct error *error);
void drift_free(struct drift *drift);

/* Where two runs differ, and why. In every pair, index 0 is A and 1 is B. */
#pragma once

#include "analysis/diff/finding.h"
#include "base/selector.h"
#include "flow/exchange.h"

enum diff_verdict {
    DIFF_SAME,
    DIFF_DIFFERENT,
    DIFF_INCONCLUSIVE,
};

const char *diff_verdict_name(enum diff_verdict verdict);

/* The largest errors in what one launch wrote, where both runs stored it. */
struct error_point {
    uint64_t launch;    /* in A */
    const char *kernel; /* lasts as long as the result */
    uint64_t compared, differing, beyond;
    double max_absolute, max_relative;
    uint64_t max_ulps;
};

enum step_outcome {
    STEP_EQUAL,
    STEP_TOLERATED,
    STEP_UNKNOWN, /* the write sets differ, perhaps only in what the recorders read */
    STEP_DIFFERENT,
    STEP_EXTRA, /* only one run has it */
    STEP_UNOBSERVED,
};

/* One aligned launch, copy or set. It lasts for the visit only. */
struct diff_step {
    size_t process; /* in diff_result.processes */
    uint64_t step;  /* as in a finding */
    struct op_pair pair;
    enum step_outcome outcome;
};

struct diff_options {
    struct tolerance tolerance;
    const struct type_overrides *types; /* may be null */
    const struct selector *ignore;      /* targets the kernels whose own differences do not count */
    bool within_windows;                /* what lies outside the recorded windows does not count */
    /* Sees every step, in A's order. */
    void (*visit)(const struct diff_step *step, void *context);
    /* Called now and then with the operations read so far. */
    void (*progress)(uint64_t operations, void *context);
    void *context;
};

#define DIFF_MAX_EXTRAS 20
#define DIFF_MAX_ORIGINS 256
#define DIFF_MAX_ERROR_POINTS 4096

/* What only one run did, up to the first difference. */
struct diff_extras {
    uint64_t launches, transfers, allocations;
    uint64_t collectives;           /* which count as transfers too */
    ARRAY(struct tape_op *) listed; /* the first DIFF_MAX_EXTRAS launches, copies and sets */
};

/* What another recording needs, to decide a mismatch that could not be judged. */
enum diff_remedy {
    REMEDY_NONE,
    REMEDY_VALUES,
    REMEDY_FILL,
    REMEDY_BOUNDS, /* buffers that are allocations of their own; failing that, values */
};

/* One process of each run. */
struct diff_process {
    struct view views[2]; /* `reader` is null where a run has no such process */
    int32_t rank;
    enum diff_verdict verdict;
    ARRAY(struct finding *) origins; /* those that no earlier difference explains, in order */
    bool more_origins;               /* than there was room for */
    struct finding *first;           /* of the origins; null unless the runs differ */
    struct finding *suspect;         /* a mismatch before that which could not be judged, or null */
    bool ignored;                    /* a kernel that is ignored did differ */
    bool
        has_late_writes; /* in a pool whose buffers lie otherwise, so that they were not compared */
    bool has_work;
    bool damaged;     /* one of its logs could not be read to the end, so nothing is known of it */
    char reason[320]; /* why it is inconclusive */
    int unobserved_side; /* the run that the reason is about */
    enum diff_remedy remedy;
    uint32_t differs_since_gap; /* the first allocation of A that a gap left unequal for good */
    uint64_t launches[2];
    uint64_t equal_launches;     /* before the first difference */
    uint64_t tolerated_launches; /* of those, the ones that are equal only within the tolerance */
    struct diff_extras extras[2];
    /* Launches whose values differ at all. Past the limit, neighbours give way to the worse one. */
    ARRAY(struct error_point) growth;
    struct contributions gave_other, gave_unknown; /* to collectives, in A's terms */
    struct tape_reader *second_passes[2]; /* for the strings of the races' other operations */
};

struct diff_result {
    enum diff_verdict verdict;
    struct tape *tapes[2];
    struct tolerance tolerance;
    struct diff_process *processes;
    size_t process_count;
    /* The one that differed first, else an inconclusive one, else the first. Null with none. */
    struct diff_process *decisive;
    char absent[2][320]; /* which logs each job lacks, or "" */
    const struct selector *ignore;
    bool within_windows;
};

/* The tapes must outlive the result. Free it after a failure too. */
bool diff_tapes(struct tape *a, struct tape *b, const struct diff_options *options,
                struct diff_result *result, struct error *error);
void diff_result_free(struct diff_result *result);

/* The first origin whose difference reaches the host, or null. */
struct finding *diff_first_to_reach_host(const struct diff_process *process);

/* The operations of a finding, for stored_walk. */
static inline struct op_pair diff_pair(struct diff_process *process, const struct finding *finding)
{
    return (struct op_pair){{&process->views[0], &process->views[1]},
                            {finding->ops[0], finding->ops[1]}};
}

/* Whether the host waited after each operation in either run. */
static inline bool diff_is_serialized(const struct diff_process *process)
{
    const struct tape_process *a = process->views[0].process, *b = process->views[1].process;
    return a && b && (a->flags | b->flags) & TAPE_SERIALIZED &&
           !((a->flags | b->flags) & TAPE_IMPORTED);
}

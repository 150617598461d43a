/*
 * A diff over one process of each run. The aligner pairs operations; label.c says of each pair's
 * inputs and outputs whether they are equal, different or unknown; trace.c carries that into the
 * marks, and names candidates; explain.c decides among those at the end.
 */
#pragma once

#include "analysis/diff/align/align.h"
#include "analysis/diff/marks.h"
#include "analysis/diff/parameters.h"

/* What the runs have been seen to do, up to the present step. */
struct course {
    uint64_t step;
    uint64_t launches[2]; /* the latest numbers */
    uint64_t equal_launches;
    bool has_gap[2];
    uint64_t blind_since; /* A's first launch after something that is not followed, or 0 */
    uint64_t swept_at;    /* A's latest launch when all memory was last read */
    bool by_value, has_order, spans_runtimes;
    bool is_shared_out;           /* the present step, as the aligner says */
    bool differs_only_in_sharing; /* at the end, likewise */
    struct map habits;            /* by kernel and pointer */
    struct map written; /* by kernel: a bit for each pointer that it was seen to write through */
    struct map extra_since; /* by extra_key: the step, from 1, at which such work was first extra */
    struct map issuers[2];  /* of a serialized run, by stream: the thread that last used it */
    struct parameter_noise noise;
};

enum habit {
    HABIT_WRITES = 1, /* both runs have written the same through it */
    HABIT_UNUSED = 2, /* it has led to other bytes, and the results were equal */
};

static inline uint64_t habit_key(const struct tape_op *op, uint32_t position)
{
    return (uint64_t)op->launch.kernel << 32 | position;
}

static inline uint64_t extra_key(uint64_t name, int side)
{
    return map_mix(name, (uint64_t)side);
}

/* The candidates, and what has come of them. */
struct blame {
    struct map index;
    ARRAY(struct candidate *) confirmed; /* at most DIFF_MAX_ORIGINS */
    bool overflowed;
    struct origin_set reached_host;
    struct origin_set sent;     /* to other ranks */
    struct origin_set spread;   /* a kernel that is not ignored computed something else from them */
    struct candidate *unjudged; /* the first mismatch that nothing on the tapes can decide */
    struct candidate *trailing; /* the first extra operation since the latest pair */
};

struct differ {
    const struct diff_options *options;
    struct diff_process *process;
    struct error *error;
    struct course course;
    struct marks marks;
    struct blame blame;
};

/* `quick` is as for the aligner, and is cleared if that gave up. */
bool differ_run(struct diff_process *process, size_t index, const struct diff_options *options,
                bool *quick, struct error *error);

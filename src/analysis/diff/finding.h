/* One difference between two runs. In every pair, index 0 is A and 1 is B. */
#pragma once

#include "analysis/diff/unknown.h"
#include "analysis/values/stored.h"

enum diff_cause {
    CAUSE_INPUT,
    CAUSE_LAUNCH,
    CAUSE_CODE,
    CAUSE_SEQUENCE,
    CAUSE_RESULT,
};

/* What was seen. Each implies a cause. */
enum diff_detail {
    DETAIL_HOST_BYTES,        /* input: a copy, a set, first contents, or memory the host wrote */
    DETAIL_SHAPE,             /* launch */
    DETAIL_ATTRIBUTE,         /* launch: a setting of the runtime's, and another result */
    DETAIL_SCALAR,            /* launch: `parameter` says which */
    DETAIL_PLACEMENT,         /* launch: a pointer leads to another offset */
    DETAIL_OTHER_BUFFER,      /* launch: a pointer leads to another buffer, with other contents */
    DETAIL_SEED,              /* launch: a scalar that seeds a generator */
    DETAIL_CODE,              /* code */
    DETAIL_OTHER_OPERATION,   /* sequence */
    DETAIL_EXTRA_OPERATION,   /* sequence: one run only, and memory differs afterwards */
    DETAIL_ORDER,             /* sequence: `with` writes its input first in only one run */
    DETAIL_ENDS_EARLY,        /* sequence: the operation is the other run's next */
    DETAIL_EXTRA_PROCESS,     /* sequence: the operation is its first */
    DETAIL_RESULT,            /* result */
    DETAIL_UNEXPLAINED_WRITE, /* result: a sweep found it */
    DETAIL_RACE,              /* result: `with` is an operation that nothing orders with it */
    DETAIL_UNINITIALIZED,     /* result: it can read bytes that nothing wrote, and those differ */
    DETAIL_FAULT,             /* result: the device failed in one run only */
    DETAIL_RECEIVED,          /* input: a collective to which `sender` gave other bytes */
};

/* Bytes of a launch's parameter block that differ. */
struct parameter_difference {
    int argument;
    const char *name; /* of the argument or member, or "" */
    uint32_t position;
    enum code_scalar scalar;
    uint64_t values[2];
    bool declared; /* otherwise the bytes merely look like a number */
};

/* The operation of A through which a difference first reached the host. */
struct arrival {
    uint64_t step;
    uint32_t context;
};

struct finding {
    enum diff_detail detail;
    struct tape_op *ops[2]; /* one is null where only one run has it */
    uint64_t step;          /* operations aligned before it */
    uint64_t equal_launches;
    uint64_t launches_before; /* A's latest number, which is its own if it is a launch */

    /* Memory differs in any case. This says that this very operation is to blame. */
    bool certain;
    /* The launches that may be to blame, in each run's numbers; one launch if `certain`. */
    struct launch_window windows[2];
    bool overlapped;   /* an unordered operation could reach the same memory */
    bool after_gap;    /* something unobserved came before it */
    bool after_host;   /* the host had got a difference by then, and may have made this from it */
    bool guessed;      /* its cause rests on bytes whose meaning is not declared */
    unsigned unknowns; /* what stands in the way of certainty */
    bool reaches_host;
    struct arrival arrival;
    bool sent; /* what it made went to another rank */
    struct diff_process *sender;
    struct tape_op *
        with; /* of a race or another order, in run `with_side`; a HOST_WRITE for the host itself */
    int with_side;

    uint32_t allocations[2]; /* where the write sets differ; 0 if that is not the difference */
    struct span changed[2];
    struct parameter_difference parameter; /* with a cause of CAUSE_LAUNCH */
    uint32_t unknown_bytes; /* parameter bytes that differ too, and may or may not be padding */
    struct stored_comparison values; /* empty unless both runs stored them */
};

enum diff_cause finding_cause(const struct finding *finding);
const char *diff_cause_name(enum diff_cause cause);
const char *diff_detail_name(enum diff_detail detail);

/* 0 unless only B has the operation. */
static inline int finding_side(const struct finding *finding)
{
    return finding->ops[0] ? 0 : 1;
}

/* A finding with copies of these operations. Null when memory runs out. */
struct finding *finding_create(enum diff_detail detail, const struct tape_op *const ops[2]);
/* Without its stored values and `with`. Null when memory runs out. */
struct finding *finding_copy(const struct finding *finding);
void finding_free(struct finding *finding);

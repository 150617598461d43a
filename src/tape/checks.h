/* What `record --audit` learned of an operation by running it again. Values are on disk. */
#pragma once

#include <string.h>

#include "base/error.h"
#include "tape/events.h"

enum tape_check_kind {
    TAPE_CHECK_NONDETERMINISTIC,
    TAPE_CHECK_UNINITIALIZED,
    TAPE_CHECK_OUT_OF_BOUNDS,
    TAPE_CHECK_RACE,
};

#define TAPE_CHECK_KINDS 4
#define TAPE_ALL_CHECKS ((1u << TAPE_CHECK_KINDS) - 1)
/* A process's flags have a bit for each kind that it was checked for, from this one on. */
#define TAPE_FIRST_CHECK_FLAG 16

enum tape_flaw_kind {
    TAPE_FLAW_VARIES,
    TAPE_FLAW_WORKSPACE_VARIES, /* a later ruling tells whether a result depends on it */
    TAPE_FLAW_READS_UNSET,
    TAPE_FLAW_READS_OUTSIDE,
    TAPE_FLAW_WRITES_OUTSIDE,
    TAPE_FLAW_FAILS_ON_UNSET, /* with other bytes there, it faulted or did not end */
    TAPE_FLAW_SOURCE_CHANGED, /* the host wrote an upload's source before it had waited for it */
};

enum tape_victim {
    TAPE_VICTIM_NONE,
    TAPE_VICTIM_PADDING,
    TAPE_VICTIM_FREE_BLOCK,
    TAPE_VICTIM_TENSOR,
    TAPE_VICTIM_ALLOCATION,
};

struct tape_flaw {
    enum tape_flaw_kind kind;
    bool certain;
    uint32_t pointer; /* the launch's that it concerns, from 1; or 0 */
    /* From the first byte concerned to the last. Padding may lie past the allocation's end. */
    uint32_t allocation;
    uint64_t offset, size;

    uint32_t results;            /* how many different ones the runs gave */
    struct tape_blob samples[2]; /* two results, from `offset` on */

    enum tape_victim victim;
    bool is_beside;    /* the bytes lie near the pointer's buffer, and the next two tell where */
    uint64_t distance; /* to the nearest of them */
    bool below;        /* the bytes lie before that buffer */
};

enum tape_ruling_kind {
    TAPE_RULING_RACE,      /* nothing orders the two operations */
    TAPE_RULING_WORKSPACE, /* the other left a workspace that varies */
};

enum tape_proof {
    TAPE_PROOF_LACKING,
    TAPE_PROOF_DEPENDS,
    TAPE_PROOF_INDEPENDENT,
};

/* Whether an earlier operation and this one really use the same bytes. */
struct tape_ruling {
    enum tape_ruling_kind kind;
    uint64_t with;
    enum tape_proof proof;
};

struct tape_check {
    uint64_t op;
    uint32_t runs;        /* with the program's own; 0 where the operation was only ruled on */
    const char *obstacle; /* why it was not run again, or "" */
    const struct tape_flaw *flaws;
    uint32_t flaw_count;
    const struct tape_ruling *rulings;
    uint32_t ruling_count;
};

static inline uint32_t tape_checks_of(const struct tape_process *process)
{
    return process->flags >> TAPE_FIRST_CHECK_FLAG & TAPE_ALL_CHECKS;
}

/* Each outermost range of such a name is audited afresh, and has findings of its own. */
static inline bool tape_range_is_test(const char *name)
{
    return strncmp(name, "test:", strlen("test:")) == 0;
}

/* "nondeterministic", "uninitialized", "out_of_bounds" or "race". */
const char *tape_check_name(enum tape_check_kind kind);
/* "all", or names with commas or spaces between, as a bit for each kind. */
bool tape_checks_parse(const char *text, uint32_t *checks, struct error *error);

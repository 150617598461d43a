/* One job's ranks, checked against each other. */
#pragma once

#include "analysis/view.h"
#include "base/array.h"

#define RANKS_MAX_FINDINGS 64

enum ranks_check {
    RANKS_ORDER,   /* ranks asked for different things in one collective */
    RANKS_REPLICA, /* bytes that must be equal on several ranks are not */
    RANKS_STUCK,   /* a collective never ended */
};

const char *ranks_check_name(enum ranks_check check);

/* An operation of one process. The search keeps its id, and fetches it in the end. */
struct ranks_op {
    size_t process;
    uint64_t id; /* 0: none */
    struct view view;
    struct tape_op *op;
};

enum attendance {
    ATTENDANCE_WAITS,
    ATTENDANCE_FINISHED, /* or was aborted */
    ATTENDANCE_BEHIND,   /* it has issued the collective, behind other work that has not ended */
    ATTENDANCE_ABSENT,   /* it never issued it */
    ATTENDANCE_UNKNOWN,  /* it may have done so unrecorded */
    ATTENDANCES
};

struct process_list {
    ARRAY(size_t) list;
};

struct ranks_finding {
    enum ranks_check check;
    size_t process;        /* the one to blame; if none is, one of those concerned */
    bool certain;          /* that process is the odd one, and does not merely disagree */
    struct ranks_op where; /* with RANKS_STUCK, in a process that issued the collective */
    /* The same in a process that disagrees; with RANKS_STUCK, the blamed one's latest work. */
    struct ranks_op other;
    uint32_t agreeing, compared; /* ranks that are as `other` is, and all that were compared */
    uint64_t step;

    /* Of a parameter: its tensor in the view of `where`, and when it came to differ. */
    uint64_t parameter_key; /* 0 for a collective */
    uint32_t tensor;
    struct launch_window window;

    /* With RANKS_STUCK. */
    struct process_list attendance[ATTENDANCES];
    uint32_t without_log;
    struct ranks_op slip; /* the blamed one's first collective in another step than the others' */
    uint64_t usual_step;
};

struct ranks_result {
    const struct tape *tape;
    ARRAY(struct ranks_finding) findings;
    bool more_findings;
    ARRAY(char *) unchecked; /* why not all could be checked, as clauses */
    uint64_t collectives;    /* each rank's share counts */
    uint64_t parameters;     /* that are replicated, on the rank with most */
    uint64_t steps;          /* after which they were compared */
};

/* The tape must outlive the result. Free it after a failure too. */
bool ranks_check(const struct tape *tape, struct ranks_result *result, struct error *error);
void ranks_result_free(struct ranks_result *result);
/* The device of the process that the finding blames, or null. */
const struct tape_device *ranks_finding_device(const struct ranks_finding *finding);

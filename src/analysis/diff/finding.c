#include "analysis/diff/finding.h"

static const struct {
    const char *name;
    enum diff_cause cause;
} details[] = {
    [DETAIL_HOST_BYTES] = {"host_bytes", CAUSE_INPUT},
    [DETAIL_SHAPE] = {"shape", CAUSE_LAUNCH},
    [DETAIL_ATTRIBUTE] = {"attribute", CAUSE_LAUNCH},
    [DETAIL_SCALAR] = {"scalar", CAUSE_LAUNCH},
    [DETAIL_PLACEMENT] = {"placement", CAUSE_LAUNCH},
    [DETAIL_OTHER_BUFFER] = {"other_buffer", CAUSE_LAUNCH},
    [DETAIL_SEED] = {"seed", CAUSE_LAUNCH},
    [DETAIL_CODE] = {"code", CAUSE_CODE},
    [DETAIL_OTHER_OPERATION] = {"other_operation", CAUSE_SEQUENCE},
    [DETAIL_EXTRA_OPERATION] = {"extra_operation", CAUSE_SEQUENCE},
    [DETAIL_ORDER] = {"order", CAUSE_SEQUENCE},
    [DETAIL_ENDS_EARLY] = {"ends_early", CAUSE_SEQUENCE},
    [DETAIL_EXTRA_PROCESS] = {"extra_process", CAUSE_SEQUENCE},
    [DETAIL_RESULT] = {"result", CAUSE_RESULT},
    [DETAIL_UNEXPLAINED_WRITE] = {"unexplained_write", CAUSE_RESULT},
    [DETAIL_RACE] = {"race", CAUSE_RESULT},
    [DETAIL_UNINITIALIZED] = {"uninitialized", CAUSE_RESULT},
    [DETAIL_FAULT] = {"fault", CAUSE_RESULT},
    [DETAIL_RECEIVED] = {"received", CAUSE_INPUT},
};

enum diff_cause finding_cause(const struct finding *finding)
{
    return details[finding->detail].cause;
}

const char *diff_cause_name(enum diff_cause cause)
{
    static const char *const names[] = {
        [CAUSE_INPUT] = "input",       [CAUSE_LAUNCH] = "launch", [CAUSE_CODE] = "code",
        [CAUSE_SEQUENCE] = "sequence", [CAUSE_RESULT] = "result",
    };
    return names[cause];
}

const char *diff_detail_name(enum diff_detail detail)
{
    return details[detail].name;
}

struct finding *finding_create(enum diff_detail detail, const struct tape_op *const ops[2])
{
    struct finding *finding = calloc(1, sizeof *finding);
    if (!finding)
        return NULL;
    finding->detail = detail;
    finding->parameter = (struct parameter_difference){.argument = NO_ARGUMENT, .name = ""};
    for (int side = 0; side < 2; side++) {
        if (!ops[side])
            continue;
        struct tape_op op = *ops[side];
        /* A sweep lists all memory, and may give rise to many findings. */
        if (op.type == TAPE_OP_SWEEP) {
            op.scan_count = 0;
            finding->windows[side] =
                (struct launch_window){op.sweep.first_launch, op.sweep.last_launch};
        } else if (op.type == TAPE_OP_LAUNCH) {
            finding->windows[side] = (struct launch_window){op.launch.number, op.launch.number};
        }
        finding->ops[side] = tape_op_copy(&op);
        if (!finding->ops[side]) {
            finding_free(finding);
            return NULL;
        }
    }
    return finding;
}

struct finding *finding_copy(const struct finding *finding)
{
    struct finding *copy = finding_create(
        finding->detail, (const struct tape_op *[]){finding->ops[0], finding->ops[1]});
    if (copy) {
        struct finding whole = *finding;
        memcpy(whole.ops, copy->ops, sizeof whole.ops);
        whole.values = copy->values;
        whole.with = NULL;
        *copy = whole;
    }
    return copy;
}

void finding_free(struct finding *finding)
{
    if (!finding)
        return;
    free(finding->ops[0]);
    free(finding->ops[1]);
    free(finding->with);
    stored_comparison_free(&finding->values);
    free(finding);
}

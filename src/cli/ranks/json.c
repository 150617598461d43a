#include "cli/common/op.h"
#include "cli/ranks/report.h"

static json_t *op_in_process(struct ranks_op *located)
{
    json_t *object = op_json_identity(&located->view, located->op);
    process_put_json(object, &located->view);
    return object;
}

static json_t *ranks_json(const struct tape *tape, const struct process_list *processes)
{
    json_t *ranks = json_array();
    array_each (process, &processes->list) {
        int32_t rank = tape_process(tape, *process)->rank;
        json_array_append_new(ranks, rank == TAPE_NO_RANK ? json_null() : json_integer(rank));
    }
    return ranks;
}

static void put_stuck(json_t *object, const struct tape *tape, struct ranks_finding *finding)
{
    static const char *const keys[ATTENDANCES] = {"waiting", "finished", "behind", "absent",
                                                  "unknown"};
    for (size_t i = 0; i < ATTENDANCES; i++)
        json_put(object, keys[i], ranks_json(tape, &finding->attendance[i]));
    json_put(object, "without_log", json_count(finding->without_log));
    json_put(object, "issued_by", json_object());
    process_put_json(json_object_get(object, "issued_by"), &finding->where.view);
    if (finding->other.op)
        json_put(object, "last", op_in_process(&finding->other));
    if (finding->slip.op) {
        json_put(object, "slip", op_in_process(&finding->slip));
        json_put(json_object_get(object, "slip"), "usual_step", json_count(finding->usual_step));
    }
}

static json_t *finding_json(const struct tape *tape, struct ranks_finding *finding)
{
    json_t *object = op_json_identity(&finding->where.view, finding->where.op);
    const struct tape_process *process = tape_process(tape, finding->process);
    const struct tape_device *device = ranks_finding_device(finding);
    json_put(object, "check", json_string(ranks_check_name(finding->check)));
    process_put_json(object, &(struct view){tape, finding->process, .process = process});
    json_put(object, "host", json_text(process->host));
    if (device) {
        json_put(object, "device", json_count(device->ordinal));
        json_put(object, "device_name", json_text(device->name));
    }
    json_put(object, "certain", json_boolean(finding->certain));
    if (finding->check == RANKS_STUCK) {
        put_stuck(object, tape, finding);
        return object;
    }
    json_put(object, "with", op_in_process(&finding->other));
    json_put(object, "agreeing", json_count(finding->agreeing));
    json_put(object, "compared", json_count(finding->compared));
    const struct tape_tensor *tensor = tape_tensor(finding->where.view.reader, finding->tensor);
    if (tensor)
        json_put(object, "tensor", json_text(tensor->name));
    if (finding->window.first)
        json_put(object, "window", window_json(finding->window));
    return object;
}

json_t *report_ranks_json(struct ranks_result *result)
{
    json_t *object = json_object(), *findings = json_array(), *unchecked = json_array();
    json_put(object, "verdict",
             json_string(result->findings.count    ? "found"
                         : result->unchecked.count ? "inconclusive"
                                                   : "none"));
    array_each (finding, &result->findings)
        json_array_append_new(findings, finding_json(result->tape, finding));
    array_each (reason, &result->unchecked)
        json_array_append_new(unchecked, json_text(*reason));
    json_put(object, "findings", findings);
    if (result->more_findings)
        json_put(object, "more_findings", json_true());
    json_put(object, "unchecked", unchecked);
    json_put(object, "processes", json_count(tape_process_count(result->tape)));
    json_put(object, "collectives", json_count(result->collectives));
    json_put(object, "parameters", json_count(result->parameters));
    json_put(object, "steps", json_count(result->steps));
    return object;
}

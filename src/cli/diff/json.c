#include "analysis/diff/advice.h"
#include "cli/common/op.h"
#include "cli/common/report.h"

static const char *const sides[2] = {"a", "b"};

enum exit_status report_diff_status(const struct diff_result *result)
{
    return result->verdict == DIFF_SAME        ? EXIT_SAME
           : result->verdict == DIFF_DIFFERENT ? EXIT_DIFFERENT
                                               : EXIT_INCONCLUSIVE;
}

static json_t *comparison_json(const struct buffer_comparison *buffer)
{
    json_t *object = json_object();
    struct op_buffer typed = buffer_comparison_subject(buffer);
    buffer_put_json(object, &typed);
    differences_put_json(object, buffer, sides);
    return object;
}

static void put_values(json_t *object, const struct stored_comparison *values)
{
    const struct buffer_comparison *first = stored_first_beyond(values);
    if (!first)
        return;
    json_t *details = comparison_json(first), *buffers = json_array();
    json_object_update_missing(object, details);
    json_object_update_missing(object, json_array_get(json_object_get(details, "elements"), 0));
    json_decref(details);
    array_each (buffer, &values->list)
        if (buffer->differences.differing)
            json_array_append_new(buffers, comparison_json(buffer));
    json_put(object, "buffers", buffers);
}

static json_t *parameter_json(const struct finding *finding)
{
    const struct parameter_difference *parameter = &finding->parameter;
    enum code_scalar scalar = finding->detail == DETAIL_SCALAR || finding->detail == DETAIL_SEED
                                  ? parameter->scalar
                                  : CODE_U64;
    json_t *object = json_object();
    json_put(object, "argument", json_integer(parameter->argument));
    json_put_text(object, "name", parameter->name);
    json_put(object, "position", json_count(parameter->position));
    json_put(object, "declared", json_boolean(parameter->declared));
    for (int side = 0; side < 2; side++)
        json_put(object, sides[side], value_json(scalar, parameter->values[side]));
    return object;
}

static json_t *finding_json(struct diff_process *process, const struct finding *finding)
{
    int side = finding_side(finding);
    json_t *object = op_json_identity(&process->views[side], finding->ops[side]);
    json_put(object, "cause", json_string(diff_cause_name(finding_cause(finding))));
    json_put(object, "detail", json_string(diff_detail_name(finding->detail)));
    json_put(object, "certain", json_boolean(finding->certain));
    json_put(object, "overlapped", json_boolean(finding->overlapped));
    json_put(object, "after_gap", json_boolean(finding->after_gap));
    json_put(object, "reaches_host", json_boolean(finding->reaches_host));
    struct tape_op arrival = {.step = finding->arrival.step, .context = finding->arrival.context};
    json_t *arrives = finding->reaches_host ? op_context_json(&process->views[0], &arrival) : NULL;
    if (arrives)
        json_put(object, "arrival", arrives);
    json_put_text(object, "advice", diff_advice(process, finding) ?: "");
    if (finding->with) {
        json_t *with = op_json_identity(&process->views[finding->with_side], finding->with);
        json_put(with, "run", json_string(sides[finding->with_side]));
        json_put(object, "with", with);
    }
    if (finding->sender) {
        json_put(object, "from", json_object());
        process_put_json(json_object_get(object, "from"), &finding->sender->views[0]);
    }
    process_put_json(object, &process->views[side]);
    if (finding->ops[0] && finding->ops[1])
        json_put(object, "in_b", op_json_identity(&process->views[1], finding->ops[1]));
    else
        json_put(object, "only_in", json_string(sides[side]));
    struct launch_window window = finding->windows[finding->windows[0].first ? 0 : side];
    if (window.first)
        json_put(object, "window", window_json(window));
    for (int run = 0; run < 2; run++)
        json_put_text(object, "fault", finding->ops[run] ? finding->ops[run]->fault : "");
    if (finding->parameter.argument != NO_ARGUMENT) {
        json_put(object, "parameter", parameter_json(finding));
        if (!stored_first_beyond(&finding->values))
            json_put(object, "argument", json_integer(finding->parameter.argument));
    }
    put_values(object, &finding->values);
    int located = finding->allocations[side] ? side : !side;
    if (finding->allocations[located] && !json_object_get(object, "allocation"))
        json_put(object, "allocation", json_count(finding->allocations[located]));
    struct span changed = span_hull(finding->changed[0], finding->changed[1]);
    if (!span_is_empty(changed))
        json_put(object, "changed",
                 json_pack("[oo]", json_count(changed.begin), json_count(changed.end)));
    if (finding->unknown_bytes)
        json_put(object, "unknown_bytes", json_count(finding->unknown_bytes));
    return object;
}

static json_t *extras_json(struct diff_process *process)
{
    json_t *both = json_object();
    for (int side = 0; side < 2; side++) {
        const struct diff_extras *extras = &process->extras[side];
        json_t *object = json_object(), *listed = json_array();
        json_put(object, "launches", json_count(extras->launches));
        json_put(object, "transfers", json_count(extras->transfers));
        json_put(object, "allocations", json_count(extras->allocations));
        array_each (op, &extras->listed)
            json_array_append_new(listed, op_json_identity(&process->views[side], *op));
        json_put(object, "operations", listed);
        json_put(both, sides[side], object);
    }
    return both;
}

static json_t *growth_json(const struct diff_process *process)
{
    json_t *points = json_array();
    array_each (point, &process->growth) {
        json_t *object = json_object();
        json_put(object, "launch", json_count(point->launch));
        json_put(object, "kernel", json_text(point->kernel));
        json_put(object, "compared", json_count(point->compared));
        json_put(object, "differing", json_count(point->differing));
        json_put(object, "beyond_tolerance", json_count(point->beyond));
        json_put(object, "max_absolute", json_number(point->max_absolute));
        json_put(object, "max_relative", json_number(point->max_relative));
        json_put(object, "max_ulps", json_count(point->max_ulps));
        json_array_append_new(points, object);
    }
    return points;
}

static json_t *process_json(struct diff_process *process)
{
    json_t *object = json_pack("{ss}", "verdict", diff_verdict_name(process->verdict));
    process_put_json(object, &process->views[process->views[0].reader ? 0 : 1]);
    json_put_text(object, "reason", process->reason);
    json_t *origins = json_array();
    array_each (origin, &process->origins)
        json_array_append_new(origins, finding_json(process, *origin));
    if (process->first)
        json_put(object, "first", json_incref(json_array_get(origins, 0)));
    json_put(object, "origins", origins);
    if (process->more_origins)
        json_put(object, "more_origins", json_true());
    if (process->has_late_writes)
        json_put(object, "late_writes", json_true());
    if (process->differs_since_gap)
        json_put(object, "differs_since_gap", json_count(process->differs_since_gap));
    if (process->suspect)
        json_put(object, "suspect", finding_json(process, process->suspect));
    json_put(object, "launches",
             json_pack("{soso}", "a", json_count(process->launches[0]), "b",
                       json_count(process->launches[1])));
    json_put(object, "equal_launches", json_count(process->equal_launches));
    json_put(object, "tolerated_launches", json_count(process->tolerated_launches));
    return object;
}

json_t *report_diff_json(struct diff_result *result)
{
    struct diff_process *process = result->decisive;
    if (!process)
        return json_pack("{ssss}", "verdict", diff_verdict_name(result->verdict), "reason",
                         "neither run made a GPU call");
    json_t *object = process_json(process);
    json_put(object, "extras", extras_json(process));
    json_put(object, "growth", growth_json(process));
    json_put(object, "serialized", json_boolean(diff_is_serialized(process)));
    json_put_text(object, "absent", result->absent[!*result->absent[0]]);
    if (result->within_windows)
        json_put(object, "within_windows", json_true());
    if (process->ignored)
        json_put(object, "ignored", json_true());
    if (result->tolerance.given)
        json_put(object, "tolerance",
                 json_pack("{sfsf}", "rtol", result->tolerance.relative, "atol",
                           result->tolerance.absolute));
    if (result->process_count > 1) {
        json_t *all = json_array();
        for (size_t i = 0; i < result->process_count; i++)
            json_array_append_new(all, process_json(&result->processes[i]));
        json_put(object, "processes", all);
    }
    return object;
}

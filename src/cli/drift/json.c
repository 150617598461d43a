#include "cli/common/op.h"
#include "cli/drift/report.h"

enum exit_status report_drift_status(const struct drift *drift)
{
    return drift->verdict == DRIFT_DRIFTS         ? EXIT_DIFFERENT
           : drift->verdict == DRIFT_INCONCLUSIVE ? EXIT_INCONCLUSIVE
                                                  : EXIT_SAME;
}

static json_t *counts_json(const uint64_t *counts, uint32_t count)
{
    json_t *list = json_array();
    for (uint32_t i = 0; i < count; i++)
        json_array_append_new(list, json_count(counts[i]));
    return list;
}

static json_t *output_json(struct drift *drift, const struct drift_finding *finding, int side)
{
    struct view *view = &drift->pairs.runs[side].view;
    const struct reading *reading = pair_reading(&drift->pairs, finding->pair, side);
    const struct tape_tensor *tensor = tape_tensor(view->reader, reading->tensor);
    const struct sketch_totals *totals = &reading->of.sketch.totals;
    json_t *object = op_json_identity(view, finding->ops[side]);
    process_put_json(object, view);
    json_put_text(object, "element_type", sketch_type_name(reading->of.type));
    json_put(object, "elements", json_count(reading->of.count));
    if (tensor) {
        json_put(object, "shape", counts_json(tensor->shape, tensor->rank));
        json_put_text(object, "tensor", tensor->name);
    }
    if (reading->of.is_part)
        json_put(object, "first_element", json_count(reading->of.first));
    json_put(object, "given",
             json_boolean(pair_node(&drift->pairs, finding->pair, side)->is_given));
    json_put(object, "norm", json_number(reading->norm));
    json_put(object, "largest", json_number(sketch_largest_magnitude(totals)));
    json_put(object, "nans", json_count(totals->nans));
    json_put(object, "infinities", json_count(totals->infinities));
    if (finding->windows[side].first)
        json_put(object, "window", window_json(finding->windows[side]));
    struct tape_op since = drift_outline(drift, side, finding->since[side]);
    json_t *context = since.id != finding->ops[side]->id ? op_context_json(view, &since) : NULL;
    if (context)
        json_put(object, "since", context);
    return object;
}

static void put_errors(json_t *object, const struct output_pair *pair)
{
    json_put(object, "error", json_number(pair->error));
    json_put(object, "input_error", json_number(pair->input_error));
    json_put(object, "allowed", json_number(pair->allowed));
}

static void put_truth(json_t *object, const struct drift *drift,
                      const struct drift_finding *finding)
{
    json_t *worst = json_array();
    for (uint32_t i = 0; i < finding->truth.worst_count; i++) {
        const struct element_error *element = &finding->truth.worst[i];
        uint64_t index[TENSOR_MAX_RANK];
        uint32_t rank = drift_element_index(drift, finding, element, index);
        json_t *item = json_object();
        json_put(item, "index", counts_json(index, rank));
        json_put(item, "a", json_number(element->values[0]));
        json_put(item, "b", json_number(element->values[1]));
        json_array_append_new(worst, item);
    }
    json_put(object, "true_error", json_number(finding->truth.error));
    json_put(object, "differing", json_count(finding->truth.differing));
    json_put(object, "worst", worst);
}

static json_t *finding_json(struct drift *drift, const struct drift_finding *finding)
{
    json_t *object = output_json(drift, finding, 0);
    json_put(object, "in_b", output_json(drift, finding, 1));
    put_errors(object, finding->pair);
    json_put(object, "certain", json_boolean(finding->is_certain));
    if (finding->truth.is_known)
        put_truth(object, drift, finding);
    return object;
}

static json_t *point_json(struct drift *drift, const struct drift_point *point)
{
    struct view *view = &drift->pairs.runs[0].view;
    struct tape_op op = drift_outline(drift, 0, point->pair->nodes[0]);
    const struct tape_context *context = view_context(view, &op);
    json_t *object = json_object();
    json_put(object, "launch", json_count(pair_reading(&drift->pairs, point->pair, 0)->launch));
    json_put(object, "launch_b", json_count(pair_reading(&drift->pairs, point->pair, 1)->launch));
    put_errors(object, point->pair);
    json_put(object, "outputs", json_count(point->outputs));
    if (op.type == TAPE_OP_LAUNCH)
        json_put_text(object, "kernel", view_kernel_name(view, &op));
    if (op.step)
        json_put(object, "step", json_count(op.step));
    json_put_text(object, "phase", phase_name(context->phase));
    json_put_text(object, "module", context->module);
    json_put_text(object, "operator", context->operator_name);
    if (point->pair == drift->first.pair)
        json_put(object, "jump", json_true());
    return object;
}

static json_t *sides_json(uint64_t a, uint64_t b)
{
    json_t *object = json_object();
    json_put(object, "a", json_count(a));
    json_put(object, "b", json_count(b));
    return object;
}

json_t *report_drift_json(struct drift *drift)
{
    static const char *const verdicts[] = {"identical", "close", "drifts", "inconclusive"};
    const struct drift_tally *a = &drift->tallies[0], *b = &drift->tallies[1];
    json_t *object = json_object(), *curve = json_array();
    json_put_text(object, "verdict", verdicts[drift->verdict]);
    json_put_text(object, "reason", drift->reason);
    json_put(object, "matched", json_count(drift->matched));
    json_put(object, "unmatched", json_count(a->unmatched + b->unmatched));
    json_put(object, "outputs", sides_json(a->sketched, b->sketched));
    json_put(object, "unchecked", sides_json(a->unchecked, b->unchecked));
    json_put(object, "unsketched", sides_json(a->unsketched, b->unsketched));
    json_put(object, "passing", json_count(drift->passing.count));
    json_put(object, "mixed", json_count(drift->mixed));
    json_put(object, "by_rows", json_boolean(drift->by_rows));
    json_put(object, "typical_error", json_number(drift->typical_error));
    json_put(object, "largest_error", json_number(drift->largest_error));
    if (drift->first.pair)
        json_put(object, "first", finding_json(drift, &drift->first));
    if (drift->first_unequal.pair)
        json_put(object, "first_unequal", finding_json(drift, &drift->first_unequal));
    array_each (point, &drift->curve)
        json_array_append_new(curve, point_json(drift, point));
    json_put(object, "curve", curve);
    return object;
}

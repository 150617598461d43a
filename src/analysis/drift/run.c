#include "analysis/drift/run.h"

#include <math.h>

#include "analysis/drift/arrays.h"
#include "analysis/summary.h"
#include "flow/flow.h"
#include "tape/checksum.h"

#define MOST_WRITERS 64 /* of one buffer */
#define MOST_NODES (UINT32_MAX / 4)

struct builder {
    struct drift_run *run;
    const struct type_overrides *types;
    struct flow *flow;
    ARRAY(uint32_t) made;   /* by operation: its first output */
    struct map given;       /* by writer and place: 1 more than the node */
    struct map texts;       /* their keys, by address */
    struct sketch_list own; /* of the operation at hand, from its stored values */
    bool failed;

    /* The operation and the access at hand. */
    const struct flow_step *step;
    const struct tape_sketch *sketches;
    uint32_t sketch_count;
    struct area area;
    uint32_t writers;
};

/* Texts lie in the tape once, so their addresses stand for them. */
static uint64_t key_of_text(struct builder *builder, const char *text)
{
    uint64_t key = map_get(&builder->texts, (uintptr_t)text);
    if (!key) {
        key = checksum_of(bytes_of_text(text), 0) | 1;
        builder->failed |= !map_put(&builder->texts, (uintptr_t)text, key);
    }
    return key;
}

static void set_site(struct builder *builder, const struct tape_op *op, struct node *node)
{
    const struct view *view = &builder->run->view;
    const struct tape_context *context = view_context(view, op);
    node->launch = op->launch.number;
    node->kernel = op->launch.kernel;
    node->operator_key = key_of_text(builder, *context->operator_name ? context->operator_name
                                                                      : view_symbol(view, op));
    node->site = map_mix(map_mix(node->operator_key, key_of_text(builder, context->module)),
                         context->phase) |
                 1;
}

static uint32_t add_node(struct builder *builder, struct area area)
{
    const struct tape_op *op = builder->step->op;
    struct drift_run *run = builder->run;
    struct node node = {.op = op->id, .step = op->step, .context = op->context, .area = area};
    if (op->type == TAPE_OP_LAUNCH)
        set_site(builder, op, &node);
    builder->failed |= run->nodes.count == MOST_NODES || !array_push(&run->nodes, node);
    return builder->failed ? NO_NODE : (uint32_t)run->nodes.count - 1;
}

/* Several pointers may be the same, and the sketch is then that of one of them. */
static void add_readings(struct builder *builder, uint32_t number, const struct access *access)
{
    struct drift_run *run = builder->run;
    struct node *node = &run->nodes.items[number];
    const struct tape_op *op = builder->step->op;
    if (node->reading_count)
        return;
    node->first_reading = (uint32_t)run->readings.count;
    for (uint32_t i = 0; i < builder->sketch_count && !builder->failed; i++) {
        const struct tape_sketch *sketch = &builder->sketches[i];
        const struct tape_pointer *pointer = &op->launch.pointers[sketch->pointer];
        double norm = sketch_norm(&sketch->sketch.totals);
        if (pointer->allocation != access->allocation || pointer->offset != access->offset ||
            sketch->is_part != (node->reading_count > 0) || !isfinite(norm))
            continue;
        run->has_rows |= sketch->is_part;
        builder->failed |=
            !array_push(&run->readings, (struct reading){number, pointer->tensor, op->launch.number,
                                                         norm, *sketch});
        node->reading_count += !builder->failed;
    }
}

static void add_input(struct builder *builder, uint32_t node)
{
    builder->failed |= node == NO_NODE || !array_push(&builder->run->inputs, node);
}

static uint32_t find_given(struct builder *builder, struct stamp writer)
{
    uint64_t key =
        map_mix(map_mix(map_mix(0, writer.op), builder->area.region), builder->area.span.begin);
    uint32_t node = (uint32_t)map_get(&builder->given, key) - 1;
    if (node != NO_NODE || (node = add_node(builder, builder->area)) == NO_NODE)
        return node;
    builder->run->nodes.items[node].is_given = true;
    builder->run->nodes.items[node].is_from_unseen = writer.type == TAPE_OP_SWEEP;
    builder->failed |= !map_put(&builder->given, key, node + 1);
    return node;
}

static bool add_writer(struct flow_writer writer, void *context)
{
    struct builder *builder = context;
    const struct drift_run *run = builder->run;
    uint64_t op = writer.stamp.op;
    size_t inputs = run->inputs.count;
    for (size_t i = op < builder->made.count ? builder->made.items[op] : NO_NODE;
         i < run->nodes.count && run->nodes.items[i].op == op; i++)
        if (area_overlaps(run->nodes.items[i].area, builder->area))
            add_input(builder, (uint32_t)i);
    if (run->inputs.count == inputs)
        add_input(builder, find_given(builder, writer.stamp));
    return !builder->failed && ++builder->writers < MOST_WRITERS;
}

/* A buffer may hold many arrays. One ends with its tensor, or else at the launch's next pointer. */
static struct area area_of(const struct builder *builder, const struct access *access)
{
    const struct flow_step *step = builder->step;
    size_t index = (size_t)(access - step->accesses);
    if (step->op->type != TAPE_OP_LAUNCH || index >= step->op->launch.pointer_count)
        return flow_own_area(step, access);
    struct access unbounded = *access;
    struct area area = access->area;
    struct sketch_shape shape;
    uint32_t tensor = step->op->launch.pointers[index].tensor;
    unbounded.tight = false;
    if (!sketch_shape_of_tensor(tape_tensor(builder->run->view.reader, tensor), &shape))
        return flow_own_area(step, &unbounded);
    area.span = span_intersect(
        area.span, (struct span){access->start, access->start + sketch_shape_extent(&shape)});
    return area;
}

static bool is_written(const struct access *access, struct area area)
{
    return access->fresh || access->role == ACCESS_DESTINATION ||
           (access->writes && (access->measured || span_overlaps(access->changed, area.span)));
}

static void add_inputs(struct builder *builder, const struct access *access)
{
    struct drift_run *run = builder->run;
    size_t first = run->inputs.count;
    builder->area = area_of(builder, access);
    builder->writers = 0;
    flow_each_writer(builder->flow, builder->area, add_writer, builder);
    bool writes = is_written(access, builder->area);
    if (run->inputs.count == first + 1 && !writes)
        add_readings(builder, run->inputs.items[first], access);
    for (size_t i = first; writes && i < run->inputs.count; i++) {
        struct node *replaced = &run->nodes.items[run->inputs.items[i]];
        if (replaced->first_use || replaced->sent || replaced->is_given)
            replaced->spent_at = builder->step->op->id;
    }
}

static void add_output(struct builder *builder, const struct access *access, size_t first_input)
{
    struct drift_run *run = builder->run;
    struct area area = area_of(builder, access);
    if (!is_written(access, area))
        return;
    for (size_t i = builder->made.items[builder->step->op->id]; i < run->nodes.count; i++)
        if (area_equals(run->nodes.items[i].area, area))
            return;
    uint32_t node = add_node(builder, area);
    if (node == NO_NODE)
        return;
    run->nodes.items[node].first_input = (uint32_t)first_input;
    run->nodes.items[node].input_count = (uint32_t)(run->inputs.count - first_input);
    run->nodes.items[node].may_be_leftovers = access->fresh && !access->writes;
    add_readings(builder, node, access);
}

static void note_uses(struct builder *builder, size_t first_input, bool to_host)
{
    struct drift_run *run = builder->run;
    const struct tape_op *op = builder->step->op;
    for (size_t i = first_input; i < run->inputs.count; i++) {
        struct node *input = &run->nodes.items[run->inputs.items[i]];
        if (to_host)
            input->sent = op->value_count ? op->values->digest | 1
                                          : map_mix(map_mix(0, (uintptr_t)run), op->id);
        else
            input->first_use = input->first_use ?: op->id;
    }
}

/* Uploads and sets make no node. What they leave becomes given data when it is first used. */
static void add_step(struct builder *builder)
{
    const struct flow_step *step = builder->step;
    const struct tape_op *op = step->op;
    struct drift_run *run = builder->run;
    bool is_copy = op->type == TAPE_OP_COPY;
    if (op->type != TAPE_OP_LAUNCH && op->type != TAPE_OP_COLLECTIVE &&
        !(is_copy && view_is_device_place(&run->view, &op->copy.from)))
        return;
    bool to_host = is_copy && !view_is_device_place(&run->view, &op->copy.to);
    const struct access *end = step->accesses + step->access_count;
    size_t first_input = run->inputs.count;
    for (const struct access *access = step->accesses; access < end; access++)
        if (!access->fresh && (access->role <= ACCESS_INDIRECT || access->role == ACCESS_SOURCE))
            add_inputs(builder, access);
    note_uses(builder, first_input, to_host);
    while (!builder->failed && builder->made.count <= op->id)
        builder->failed = !array_push(&builder->made, NO_NODE);
    if (to_host || builder->failed)
        return;
    builder->made.items[op->id] = (uint32_t)run->nodes.count;
    for (const struct access *access = step->accesses; access < end; access++)
        if (access->role <= ACCESS_DESTINATION)
            add_output(builder, access, first_input);
}

static bool take_step(struct builder *builder, struct error *error)
{
    struct drift_run *run = builder->run;
    const struct tape_op *op = builder->step->op;
    if (op->type == TAPE_OP_GAP && op->gap.kind == TAPE_GAP_PAUSED)
        run->has_window = true;
    else if (!*run->unobserved)
        op_describe_unobserved(&run->view, op, run->unobserved, sizeof run->unobserved);
    run->launches += op->type == TAPE_OP_LAUNCH;
    builder->sketches = op->sketches;
    builder->sketch_count = op->sketch_count;
    if (!(run->view.process->flags & TAPE_HAS_SKETCHES)) {
        if (!arrays_sketch_stored(&run->view, op, builder->types, &builder->own, error))
            return false;
        builder->sketches = builder->own.list.items;
        builder->sketch_count = (uint32_t)builder->own.list.count;
    }
    add_step(builder);
    return !builder->failed || error_no_memory(error);
}

static void note_staging(struct drift_run *run)
{
    for (size_t i = run->nodes.count; i-- > 0;) {
        const struct node *node = &run->nodes.items[i];
        each_input (input, run, node)
            run->nodes.items[*input].is_staged |= !node->launch && (node->sent || node->is_staged);
    }
}

bool drift_run_read(struct drift_run *run, const struct tape *tape, size_t process,
                    const struct type_overrides *types, struct error *error)
{
    if (!view_open(&run->view, tape, process, error))
        return false;
    struct builder builder = {.run = run, .types = types};
    builder.flow = flow_open(run->view.reader, run->view.process, true);
    enum read_status status = READ_ITEM;
    bool ok = builder.flow || error_no_memory(error);
    while (ok && (status = flow_next(builder.flow, &builder.step, error)) == READ_ITEM)
        ok = take_step(&builder, error);
    if (!*run->unobserved)
        view_describe_unobserved(&run->view, run->unobserved, sizeof run->unobserved);
    note_staging(run);
    flow_close(builder.flow);
    array_free(&builder.made);
    array_free(&builder.own.list);
    map_free(&builder.given);
    map_free(&builder.texts);
    return ok && status == READ_END;
}

void drift_run_free(struct drift_run *run)
{
    array_free(&run->nodes);
    array_free(&run->inputs);
    array_free(&run->readings);
    view_close(&run->view);
}

bool reading_is_constant(const struct reading *reading)
{
    double largest = sketch_largest_magnitude(&reading->of.sketch.totals);
    double root = reading->norm / sqrt(reading->of.count);
    return largest == 0 || (reading->of.count > 1 && root > largest * (1 - 1e-5));
}

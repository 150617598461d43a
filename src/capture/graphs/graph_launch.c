/* One execution of a graph, as a twin with scans. */
#include "capture/audit/audit.h"
#include "capture/flight/overlap.h"
#include "capture/flight/pending.h"
#include "capture/flight/streams.h"
#include "capture/graphs/execution.h"
#include "capture/plan/links.h"
#include "capture/process/window.h"
#include "capture/store/catch.h"
#include "capture/work/operation.h"
#include "capture/work/state.h"
#include "capture/work/sweep.h"

static bool plan_nodes(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    execution->op_count = 0;
    for (uint32_t i = execution->part->first; i < execution->part->end; i++) {
        if (!graph_node_is_recorded(&graph->nodes[i]))
            continue;
        struct capture_op *op =
            operation_plan(execution->stream, &graph->nodes[i].work, execution->details[i], true);
        if (!op)
            return error_no_memory(&execution->error);
        op->tape.graph = graph->id;
        op->tape.node = i + 1;
        pending_hold_ranges(op);
        /* The nodes after it must know what a table that it uploads or builds points to. */
        if (op->upload.size)
            links_note_upload(op);
        if (op->kernel && device_is_read(graph->device))
            links_note_launch(op);
        execution->ops[execution->op_count++] = execution->by_node[i] = op;
    }
    return true;
}

static void discard_plans(struct execution *execution)
{
    while (execution->op_count)
        pending_discard(execution->ops[--execution->op_count]);
}

/* A twin's scans have only so many slots, fill no mirror, and let the host do nothing between. */
static bool plans_fit(const struct execution *execution)
{
    uint64_t slots = 0;
    for (size_t i = 0; i < execution->op_count; i++) {
        slots += execution->ops[i]->reads.count + 1 +
                 scanner_watch_slots(execution->ops[i]->watched_pieces);
        if (catch_needs_host(execution->ops[i]))
            return false;
        array_each (read, &execution->ops[i]->reads)
            if (read->range.region->image.handle)
                return false;
    }
    return slots <= (uint64_t)2 * SCANNER_MAX_RANGES;
}

/* Without the lock. */
static bool update_twin(struct capture_graph *graph, const struct graph_part *part)
{
    bool current = part->twin && !part->is_outdated;
    for (uint32_t i = part->first; i < part->end; i++) {
        current = current &&
                  (!graph->nodes[i].changed || graph->api->update(graph->owner, part->twin, i));
        graph->nodes[i].changed = false;
    }
    return current;
}

static bool can_scan_early(const struct capture_graph *graph, const struct capture_op *op)
{
    uint64_t chunks = 0, blocks = graph->device->device->early_scan_blocks;
    array_each (read, &op->reads)
        chunks += divide_up(span_size(read->range.span), DIGEST_CHUNK_SIZE);
    return !graph->ancestors && blocks && chunks <= 2 * blocks;
}

/* Scans shrink as lessons are learned. Either form of one is right for any size, only slower. */
static bool is_worth_rebuilding(const struct execution *execution)
{
    const struct capture_graph *graph = execution->graph;
    uint64_t executions = ++execution->part->executions;
    if (executions < 4 || executions & (executions - 1))
        return false;
    size_t misfits = 0;
    for (size_t i = 0; i < execution->op_count; i++) {
        const struct capture_op *op = execution->ops[i];
        misfits += can_scan_early(graph, op) != graph->nodes[op->tape.node - 1].scanned_early;
    }
    return misfits > execution->op_count / 16;
}

static struct capture_node_scan describe_scan(const struct execution *execution, uint32_t node)
{
    struct capture_graph *graph = execution->graph;
    const struct device *device = graph->device->device;
    bool early = graph->nodes[node].scanned_early = can_scan_early(graph, execution->by_node[node]);
    return (struct capture_node_scan){graph_table_job(&execution->part->table, node),
                                      early ? device->early_scan_blocks : device->scan_blocks,
                                      !graph->ancestors && device->early_scan_blocks, early};
}

/* Without the lock. */
static bool build_twin(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    struct graph_part *part = execution->part;
    uint32_t count = part->end - part->first;
    struct capture_node_scan *scans = calloc(count, sizeof *scans);
    if (!scans)
        return error_no_memory(&execution->error);
    for (uint32_t i = part->first; i < part->end; i++)
        if (execution->by_node[i])
            scans[i - part->first] = describe_scan(execution, i);
    if (part->twin)
        graph->api->destroy(graph->owner, part->twin);
    part->twin = graph->api->build(graph->owner, part->first, count, scans, &execution->error);
    part->is_outdated = false;
    free(scans);
    return part->twin != NULL;
}

static bool prepare_twin(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    struct graph_part *part = execution->part;
    uint32_t more_ranges = 0;
    for (size_t i = 0; i < execution->op_count; i++)
        more_ranges += graph_table_more_ranges(execution->ops[i]);
    if (!part->table.region.size || more_ranges > part->table.more_ranges) {
        graph_table_retire(graph->device, &part->table, graph->last_use);
        part->table = (struct graph_table){.first_node = part->first,
                                           .node_count = part->end - part->first,
                                           .more_ranges = 2 * more_ranges + 64};
        part->is_outdated = true;
        if (!graph_table_create(graph->device, &part->table, &execution->error))
            return false;
    }
    part->is_outdated |= is_worth_rebuilding(execution);
    recorder_unlock();
    bool ready = update_twin(graph, part) || build_twin(execution);
    recorder_lock();
    return ready;
}

static void mark_parallel_nodes(const struct execution *execution, uint32_t node)
{
    const uint64_t *ancestors = graph_ancestors_of(execution->graph, node);
    for (uint32_t first = 0; first < node; first += 64) {
        for (uint64_t others = ~ancestors[first / 64]; others; others &= others - 1) {
            uint32_t other = first + (uint32_t)__builtin_ctzll(others);
            if (other < node && execution->by_node[other])
                overlap_mark_pair(execution->by_node[node], execution->by_node[other]);
        }
    }
}

static bool issue_nodes(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    bool all_scanned = true;
    for (size_t i = 0; i < execution->op_count; i++) {
        struct capture_op *op = execution->ops[i];
        pending_issue(op, true);
        audit_pass(op, &graph->nodes[op->tape.node - 1].work);
        catch_before(op, false);
        all_scanned &= op->has_job;
        uint32_t before = graph->nodes[op->tape.node - 1].latest_dependency;
        op->follows[0] = before > execution->part->first && execution->by_node[before - 1]
                             ? execution->by_node[before - 1]->tape.id
                             : execution->ops[0]->follows[0];
        if (graph->ancestors && all_scanned)
            mark_parallel_nodes(execution, op->tape.node - 1);
    }
    return all_scanned || error_set(&execution->error, "no room for its scans");
}

/* The table must not be rewritten under an execution that another stream has yet to run. */
static bool wait_for_last_execution(struct execution *execution)
{
    struct precedent last = execution->graph->last_use;
    return !stream_may_overtake(execution->stream, last) ||
           pending_wait(last.stream, last.op, recorder->options.patience) ||
           error_set(&execution->error, "it was still running on another stream");
}

static bool launch_twin(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    if (execution->op_count && !graph_table_write(&execution->part->table, execution->ops,
                                                  execution->op_count, &execution->error))
        return false;
    recorder_unlock();
    bool launched = graph->api->launch(graph->owner, execution->part->twin,
                                       execution->stream->queue, &execution->error);
    recorder_lock();
    return launched;
}

/* Where no twin runs, the launches are still listed. */
static bool run_planned(struct execution *execution, bool may_launch)
{
    struct capture_stream *stream = execution->stream;
    bool ready = may_launch && device_is_read(stream->device) &&
                 wait_for_last_execution(execution) && prepare_twin(execution);
    sweep_before_ops(execution->ops, execution->op_count);
    bool launched = issue_nodes(execution) && ready && launch_twin(execution);
    uint64_t last = execution->op_count ? execution->ops[execution->op_count - 1]->tape.id : 0;
    for (size_t i = 0; i < execution->op_count; i++) {
        if (!launched)
            pending_cancel(execution->ops[i], TAPE_STATUS_UNOBSERVED);
        pending_let_go(execution->ops[i]);
    }
    if (launched && last)
        execution->graph->last_use = (struct precedent){stream, last};
    if (recorder->finished || !launched)
        pending_wait(stream, last, launched ? recorder->options.patience : 0);
    return launched;
}

static bool run_parts(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    bool reads = device_is_read(execution->stream->device);
    uint32_t launched = 0;
    for (uint32_t i = 0; i < graph->part_count; i++) {
        struct graph_part *part = execution->part = &graph->parts[i];
        bool on_course = launched == part->first;
        if (!plan_nodes(execution)) {
            discard_plans(execution);
            break;
        }
        if (reads && on_course && !plans_fit(execution)) {
            discard_plans(execution);
            return execution_run_stepwise(execution, launched);
        }
        if (run_planned(execution, on_course))
            launched = part->end;
    }
    if (launched == graph->node_count)
        return launched > 0;
    if (reads && !execution->stream->device->unreadable)
        execution_note_gap(execution);
    if (!launched)
        return false;
    recorder_unlock();
    bool finished = execution_run_nodes(execution, launched, graph->node_count - launched);
    recorder_lock();
    return finished || execution_give_up_at(execution, launched);
}

static bool run(struct execution *execution)
{
    struct capture_graph *graph = execution->graph;
    struct capture_stream *stream = execution->stream;
    uint64_t launches = 0;
    for (uint32_t i = 0; i < graph->node_count; i++)
        launches += graph->nodes[i].work.type == TAPE_OP_LAUNCH;
    pending_collect_all();
    pending_wait_for_lessons(stream);
    state_before_work(stream, launches);
    window_reach_launches(objects_last_launch() + 1, launches);
    bool recording = sweep_before_work(stream);
    bool stepwise = graph->node_count > GRAPH_MAX_TWIN_NODES ||
                    (recording && audit_wants_execution(++graph->executions));
    for (uint32_t i = 0; i < graph->node_count; i++) {
        operation_number(&execution->details[i], stream->device, &graph->nodes[i].work);
        stepwise |= operation_needs_host(&graph->nodes[i].work, execution->details[i]);
    }
    order_note_unrecorded_work(&stream->order);
    if (!recording)
        return false;
    return stepwise && device_is_read(stream->device) ? execution_run_stepwise(execution, 0)
                                                      : run_parts(execution);
}

/* Without the lock. A node that no stream captured has the context of this launch. */
static void find_contexts(struct execution *execution)
{
    struct context_tensor tensors[CONTEXT_MOST_TENSORS];
    for (uint32_t i = 0; i < execution->graph->node_count; i++) {
        struct graph_node *node = &execution->graph->nodes[i];
        struct operation_details *details = &execution->details[i];
        details->captured = node->captured;
        if (node->captured) {
            details->context = node->captured->context;
        } else if (graph_node_is_recorded(node)) {
            details->context = context_ask(&node->work, tensors, true);
            buffer_clear(&node->tensors);
            buffer_append(&node->tensors, tensors, details->context.tensor_count * sizeof *tensors);
            details->context.tensors = (const struct context_tensor *)node->tensors.data;
            details->context.tensor_count = node->tensors.size / sizeof *tensors;
        }
    }
}

bool capture_graph_launch(struct capture_graph *graph, struct capture_stream *stream)
{
    if (!graph || !stream || graph->device->gone || stream->device->gone || recorder->stopped)
        return false;
    size_t count = graph->node_count + 1;
    struct execution execution = {graph, stream,
                                  .details = calloc(count, sizeof *execution.details),
                                  .by_node = calloc(count, sizeof *execution.by_node),
                                  .ops = calloc(count, sizeof *execution.ops)};
    pthread_mutex_lock(&graph->lock);
    if (execution.details && !graph->broken)
        find_contexts(&execution);
    stream_enter(stream);
    bool followed = !graph->broken && stream->device == graph->device && execution.details &&
                    execution.by_node && execution.ops;
    bool launched = followed && run(&execution);
    if (!followed) {
        error_format(&execution.error, "its nodes could not be read, or it ran in another context");
        execution_note_gap(&execution);
    }
    stream_leave(stream);
    pthread_mutex_unlock(&graph->lock);
    free(execution.details);
    free(execution.by_node);
    free(execution.ops);
    return launched;
}

#include "capture/graphs/execution.h"

#include "capture/flight/pending.h"
#include "capture/memory/gap.h"

void execution_note_gap(struct execution *execution)
{
    error_prefix(&execution->error, "a graph was not followed");
    gap_write(execution->stream, TAPE_GAP_UNFOLLOWED, execution->error.message);
    execution->stream->device->sweep.after_gap = true;
}

/* Without the lock. */
bool execution_run_nodes(struct execution *execution, uint32_t first, uint32_t count)
{
    struct capture_graph *graph = execution->graph;
    void *part = graph->api->build(graph->owner, first, count, NULL, &execution->error);
    bool launched =
        part && graph->api->launch(graph->owner, part, execution->stream->queue, &execution->error);
    if (part)
        graph->api->destroy(graph->owner, part);
    return launched;
}

/* After a fault the program's own launch would not have failed, but its next wait. */
bool execution_give_up_at(struct execution *execution, uint32_t node)
{
    if (node == 0 || !execution->stream->device->unreadable)
        execution_note_gap(execution);
    if (node > 0 && !execution->stream->device->unreadable)
        recorder_warn("only part of a graph could be launched: %s", execution->error.message);
    return node > 0;
}

struct node_run {
    struct execution *execution;
    void *executable;
};

/* Without the lock. */
static bool launch_node(void *untyped)
{
    struct node_run *run = untyped;
    struct capture_graph *graph = run->execution->graph;
    return graph->api->launch(graph->owner, run->executable, run->execution->stream->queue,
                              &run->execution->error);
}

static bool descends(const struct capture_graph *graph, uint32_t node, uint32_t ancestor)
{
    return graph_ancestors_of(graph, node)[ancestor / 64] >> ancestor % 64 & 1;
}

/* Without the lock. */
static bool run_alone(struct execution *execution, uint32_t node, void *queue)
{
    struct capture_graph *graph = execution->graph;
    void *executable = graph->api->build(graph->owner, node, 1, NULL, &execution->error);
    bool launched =
        executable && graph->api->launch(graph->owner, executable, queue, &execution->error);
    if (executable)
        graph->api->destroy(graph->owner, executable);
    return launched;
}

/* A node that does not end may be waiting for another branch, so those run beside it, unobserved.
 */
static bool release_waiter(struct execution *execution, uint32_t waiter)
{
    struct capture_graph *graph = execution->graph;
    struct device *device = graph->device->device;
    void *beside = graph->device->own_stream->queue;
    recorder_unlock();
    bool launched = true;
    for (uint32_t i = waiter + 1; launched && i < graph->node_count; i++)
        launched = descends(graph, i, waiter) || run_alone(execution, i, beside);
    uint64_t start = clock_now();
    while (device->api->poll(device, beside, &execution->error) == DEVICE_QUEUE_BUSY &&
           clock_now() - start < recorder->options.patience)
        clock_sleep(MILLISECOND);
    for (uint32_t i = waiter + 1; launched && i < graph->node_count; i++)
        launched = !descends(graph, i, waiter) || run_alone(execution, i, execution->stream->queue);
    recorder_lock();
    if (!launched)
        return execution_give_up_at(execution, waiter + 1);
    error_format(&execution->error,
                 "one of its branches seemed to wait for another; see --patience");
    execution_note_gap(execution);
    return true;
}

bool execution_run_stepwise(struct execution *execution, uint32_t first)
{
    struct capture_graph *graph = execution->graph;
    if (graph->ancestors)
        recorder_note("a graph's parallel branches ran one after another");
    for (uint32_t i = first; i < graph->node_count; i++) {
        struct capture_op *op = NULL;
        struct node_run run = {execution, NULL};
        execution->details[i].rerun = (struct capture_rerun){launch_node, .context = &run};
        if (graph_node_is_recorded(&graph->nodes[i]))
            op = operation_begin(execution->stream, &graph->nodes[i].work, execution->details[i],
                                 graph->id, i + 1);
        uint64_t id = op && op->kernel && graph->ancestors ? op->tape.id : 0;
        if (id)
            op->patience /= PATIENCE_SHARE_OF_A_WAITER;
        recorder_unlock();
        run.executable = graph->api->build(graph->owner, i, 1, NULL, &execution->error);
        bool launched = run.executable && launch_node(&run);
        if (op)
            operation_end(op, launched ? CAPTURE_ACCEPTED : CAPTURE_REFUSED);
        if (run.executable)
            graph->api->destroy(graph->owner, run.executable);
        recorder_lock();
        if (!launched)
            return execution_give_up_at(execution, i);
        if (id && !execution->stream->gated &&
            !pending_wait(execution->stream, id,
                          recorder->options.patience / PATIENCE_SHARE_OF_A_WAITER) &&
            execution->stream->stalled_at == id)
            return release_waiter(execution, i);
    }
    return true;
}

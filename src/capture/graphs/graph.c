/* Keeps a graph's nodes, and the order between them. */
#include "capture/graphs/graph_state.h"
#include "capture/plan/parameters.h"

#define FIRST_PART_NODES 16

static uint32_t last_id;
FORGET_AT_FORK(last_id)

static bool keep_work(struct graph_node *node, const struct capture_work *work)
{
    node->work = *work;
    node->work.blocking = false;
    buffer_clear(&node->details);
    if (work->type == TAPE_OP_LAUNCH) {
        struct capture_launch *launch = &node->work.launch;
        if (!launch->kernel)
            return false;
        parameters_pack(&node->parameters, &work->launch);
        buffer_append(&node->details, launch->attributes,
                      launch->attribute_count * sizeof *launch->attributes);
        launch->arguments = NULL;
        launch->packed = buffer_bytes(&node->parameters);
        launch->attributes = (const struct tape_attribute *)node->details.data;
        launch->indirect_count = launch->bounds_count = 0;
    } else if (work->type == TAPE_OP_SET) {
        buffer_append(&node->details, work->set.pattern.data, work->set.pattern.size);
        node->work.set.pattern = buffer_bytes(&node->details);
    }
    return !node->parameters.failed && !node->details.failed;
}

static bool is_chain(const struct capture_node *nodes, uint32_t count)
{
    for (uint32_t i = 1; i < count; i++) {
        bool follows = false;
        for (uint32_t j = 0; j < nodes[i].dependency_count; j++)
            follows |= nodes[i].dependencies[j] == i - 1;
        if (!follows)
            return false;
    }
    return true;
}

static bool keep_order(struct capture_graph *graph, const struct capture_node *nodes)
{
    size_t words = divide_up(graph->node_count, 64);
    if (graph->node_count <= GRAPH_MAX_TWIN_NODES && !is_chain(nodes, graph->node_count) &&
        !(graph->ancestors = calloc(graph->node_count, words * sizeof *graph->ancestors)))
        return false;
    for (uint32_t i = 0; i < graph->node_count; i++) {
        for (uint32_t j = 0; j < nodes[i].dependency_count; j++) {
            uint32_t before = nodes[i].dependencies[j];
            const struct graph_node *other = &graph->nodes[before];
            uint32_t recorded =
                graph_node_is_recorded(other) ? before + 1 : other->latest_dependency;
            graph->nodes[i].latest_dependency = MAX(graph->nodes[i].latest_dependency, recorded);
            if (!graph->ancestors)
                continue;
            for (size_t word = 0; word < words; word++)
                graph_ancestors_of(graph, i)[word] |= graph_ancestors_of(graph, before)[word];
            graph_ancestors_of(graph, i)[before / 64] |= (uint64_t)1 << before % 64;
        }
    }
    return true;
}

/*
 * Planning a node takes about half as long as running it, so a long chain is cut into parts that
 * double: the device starts early, and the host stays ahead. Branches may wait for each other, and
 * stay together.
 */
static void cut_into_parts(struct capture_graph *graph)
{
    for (uint32_t first = 0, size = FIRST_PART_NODES; first < graph->node_count; size *= 2) {
        bool last = graph->ancestors || graph->node_count - first < 2 * size ||
                    graph->part_count == GRAPH_MAX_PARTS - 1;
        uint32_t end = last ? graph->node_count : first + size;
        graph->parts[graph->part_count++] = (struct graph_part){.first = first, .end = end};
        first = end;
    }
}

/* A graph is made soon after its capture, so of equal nodes the last is the latest captured. */
static void find_captured(struct graph_node *nodes, uint32_t count)
{
    struct map taken = {0};
    while (count) {
        struct graph_node *node = &nodes[--count];
        free(node->captured);
        node->captured = captured_find(&node->work, &taken);
        if (node->captured && node->captured->collective.communicator)
            node->work =
                (struct capture_work){TAPE_OP_COLLECTIVE, .collective = node->captured->collective};
    }
    map_free(&taken);
}

struct capture_graph *capture_graph_add(struct capture_device *device,
                                        const struct capture_graph_api *api, void *owner,
                                        const struct capture_node *nodes, uint32_t count)
{
    struct capture_graph *graph =
        device && !device->gone && !recorder->stopped ? malloc(sizeof *graph) : NULL;
    if (!graph)
        return NULL;
    *graph = (struct capture_graph){PTHREAD_MUTEX_INITIALIZER, device, api, owner,
                                    .nodes = calloc(count + 1, sizeof *graph->nodes)};
    graph->node_count = graph->nodes ? count : 0;
    for (uint32_t i = 0; i < graph->node_count; i++)
        graph->broken |= !keep_work(&graph->nodes[i], &nodes[i].work);
    graph->broken |= !graph->nodes || !keep_order(graph, nodes);
    cut_into_parts(graph);
    recorder_lock();
    graph->id = ++last_id;
    if (!graph->broken)
        find_captured(graph->nodes, count);
    recorder_unlock();
    return graph;
}

void capture_graph_update(struct capture_graph *graph, uint32_t node,
                          const struct capture_work *work)
{
    if (!graph || node >= graph->node_count)
        return;
    pthread_mutex_lock(&graph->lock);
    struct graph_node *kept = &graph->nodes[node];
    bool had_scan = graph_node_is_recorded(kept);
    graph->broken |= !keep_work(kept, work);
    struct graph_part *part = graph->parts;
    while (part->end <= node)
        part++;
    part->is_outdated |= had_scan != graph_node_is_recorded(kept);
    kept->changed = true;
    recorder_lock();
    find_captured(kept, 1);
    recorder_unlock();
    pthread_mutex_unlock(&graph->lock);
}

void capture_graph_remove(struct capture_graph *graph)
{
    if (!graph)
        return;
    for (struct graph_part *part = graph->parts; part < graph->parts + graph->part_count; part++) {
        if (part->twin && !graph->device->gone)
            graph->api->destroy(graph->owner, part->twin);
        recorder_lock();
        graph_table_retire(graph->device, &part->table, graph->last_use);
        recorder_unlock();
    }
    for (uint32_t i = 0; i < graph->node_count; i++) {
        buffer_free(&graph->nodes[i].parameters);
        buffer_free(&graph->nodes[i].details);
        buffer_free(&graph->nodes[i].tensors);
        free(graph->nodes[i].captured);
    }
    buffer_free(&graph->addresses);
    free(graph->nodes);
    free(graph->ancestors);
    free(graph);
}

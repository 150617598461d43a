/* A graph that can have no twin, described as one launch. */
#include "capture/graphs/graph_state.h"
#include "capture/memory/memory.h"
#include "code/demangle.h"

#define MOST_ADDRESSES 4096
#define MOST_NAMES 3

static void append_plain_name(struct buffer *text, const char *symbol)
{
    char *name = code_demangle(symbol);
    const char *begin = !name ? "" : strncmp(name, "void ", 5) ? name : name + 5;
    buffer_printf(text, "%.*s", (int)strcspn(begin, "<("), begin);
    free(name);
}

static struct capture_kernel *add_kernel(struct capture_graph *graph)
{
    struct buffer name = {0};
    struct map named = {0};
    buffer_printf(&name, "graph");
    for (uint32_t i = 0; i < graph->node_count && named.count <= MOST_NAMES; i++) {
        const struct capture_work *work = &graph->nodes[i].work;
        if (work->type != TAPE_OP_LAUNCH || map_get(&named, work->launch.kernel->layout.id))
            continue;
        buffer_printf(&name, !named.count ? " of " : named.count < MOST_NAMES ? ", " : " and more");
        if (named.count < MOST_NAMES)
            append_plain_name(&name, work->launch.kernel->layout.symbol);
        map_put(&named, work->launch.kernel->layout.id, 1);
    }
    struct tape_kernel description = {.symbol = name.failed ? "graph" : (const char *)name.data};
    const void *handle = (const char *)graph + 1; /* a runtime's are aligned */
    struct capture_kernel *kernel = capture_kernel_add(graph->device, handle, NULL, &description);
    map_free(&named);
    buffer_free(&name);
    return kernel;
}

static void add_address(struct capture_graph *graph, struct map *listed, uint64_t address)
{
    if (memory_find_pointer(address) && !map_get(listed, address) && map_put(listed, address, 1))
        buffer_append(&graph->addresses, &address, sizeof address);
}

/* With the lock. */
static bool list_addresses(struct capture_graph *graph, const struct spans *own_memory,
                           struct error *obstacle)
{
    struct map listed = {0};
    bool ok = true;
    buffer_clear(&graph->addresses);
    for (uint32_t i = 0; ok && i < graph->node_count; i++) {
        const struct graph_node *node = &graph->nodes[i];
        if (node->work.type == TAPE_OP_COLLECTIVE) {
            ok = error_set(obstacle, "a collective, and allocation or conditional nodes");
        } else if (node->work.type == TAPE_OP_LAUNCH) {
            for (struct cursor words = cursor_over(buffer_bytes(&node->parameters));
                 cursor_left(&words) >= sizeof(uint64_t);)
                add_address(graph, &listed, cursor_u64(&words));
        } else if (graph_node_is_recorded(node)) {
            struct span to = work_destination(&node->work);
            add_address(graph, &listed, work_source(&node->work).begin);
            add_address(graph, &listed, to.begin);
            ok = memory_find(to.begin) || !span_is_empty(spans_first(own_memory, to)) ||
                 error_set(obstacle,
                           "a copy to pageable or unknown memory, and allocation or conditional "
                           "nodes");
        }
    }
    ok = ok && ((listed.count <= MOST_ADDRESSES && !graph->addresses.failed) ||
                error_set(obstacle, "over %d buffers, and allocation or conditional nodes",
                          MOST_ADDRESSES));
    map_free(&listed);
    return ok;
}

bool capture_graph_as_launch(struct capture_graph *graph, const struct spans *own_memory,
                             struct capture_work *work, struct error *obstacle)
{
    pthread_mutex_lock(&graph->lock);
    graph->kernel = graph->kernel ?: graph->broken ? NULL : add_kernel(graph);
    bool ok =
        (graph->kernel && !graph->broken) || error_set(obstacle, "more nodes than memory allows");
    recorder_lock();
    ok = ok && list_addresses(graph, own_memory, obstacle);
    recorder_unlock();
    *work = (struct capture_work){
        TAPE_OP_LAUNCH,
        .launch = {graph->kernel,
                   {.grid = {1, 1, 1}, .block = {1, 1, 1}},
                   .packed = buffer_bytes(&graph->addresses),
                   .rerun.obstacle = "a graph with allocation or conditional nodes runs as a whole",
                   .graph = graph->id}};
    pthread_mutex_unlock(&graph->lock);
    return ok;
}

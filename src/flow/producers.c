#include "flow/producers.h"

#include "base/map.h"
#include "flow/flow.h"

/* One operation can read what another wrote. */
struct edge {
    uint64_t writer;
    uint32_t position;
    bool overlapped;
};

struct graph {
    ARRAY(struct edge) edges;
    ARRAY(size_t) ends; /* by operation: where its edges end */
    size_t first_edge;  /* of the present access */
    uint32_t position;
};

/* An access without bounds takes in a whole pool, of which the bytes at its pointer are its own. */
#define MAX_WRITERS_WITHOUT_BOUNDS 8

static bool add_edge(struct flow_writer writer, void *context)
{
    struct graph *graph = context;
    /* A library's module has hundreds of constants, which no operation has made. */
    if (writer.stamp.type == TAPE_OP_ALLOC && graph->position == PRODUCER_NO_POINTER)
        return true;
    bool repeats = graph->edges.count > graph->first_edge &&
                   graph->edges.items[graph->edges.count - 1].writer == writer.stamp.op;
    return repeats || array_push(&graph->edges, (struct edge){writer.stamp.op, graph->position,
                                                              writer.overlapped});
}

static bool add_edge_within_limit(struct flow_writer writer, void *context)
{
    const struct graph *graph = context;
    return graph->edges.count - graph->first_edge < MAX_WRITERS_WITHOUT_BOUNDS &&
           add_edge(writer, context);
}

static bool add_step(struct graph *graph, const struct flow *flow, const struct flow_step *step)
{
    while (graph->ends.count < step->op->id)
        if (!array_push(&graph->ends, graph->edges.count))
            return false;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        if (access->fresh || access->role == ACCESS_DESTINATION || access->role == ACCESS_NEIGHBOUR)
            continue;
        graph->position = access->role <= ACCESS_INDIRECT ? access->position : PRODUCER_NO_POINTER;
        graph->first_edge = graph->edges.count;
        if (!array_reserve(&graph->edges, graph->edges.count + MAX_WRITERS_WITHOUT_BOUNDS))
            return false;
        if (!flow_each_writer(flow, flow_own_area(step, access),
                              access->tight ? add_edge : add_edge_within_limit, graph) &&
            access->tight)
            return false;
    }
    return array_push(&graph->ends, graph->edges.count);
}

static bool read_graph(const struct tape *tape, size_t process, uint64_t last, struct graph *graph,
                       struct error *error)
{
    struct tape_reader *reader = tape_reader_open(tape, process, error);
    struct flow *flow = reader ? flow_open(reader, tape_process(tape, process), true) : NULL;
    bool ok = flow || (reader && error_no_memory(error));
    for (const struct flow_step *step; ok && graph->ends.count <= last;) {
        enum read_status status = flow_next(flow, &step, error);
        ok = status == READ_ITEM
                 ? add_step(graph, flow, step) || error_no_memory(error)
                 : status == READ_END && error_set(error, "%s: no such operation", tape_path(tape));
    }
    flow_close(flow);
    tape_reader_close(reader);
    return ok;
}

static bool add_producers_of(const struct graph *graph, uint64_t consumer, uint32_t depth,
                             struct span positions, struct map *seen, struct producers *producers)
{
    for (size_t i = graph->ends.items[consumer - 1];
         graph->edges.items && i < graph->ends.items[consumer]; i++) {
        const struct edge *edge = &graph->edges.items[i];
        bool wanted = span_is_empty(positions) ||
                      (positions.begin <= edge->position && edge->position < positions.end);
        if (wanted && !map_get(seen, edge->writer) &&
            !(map_put(seen, edge->writer, true) &&
              array_push(&producers->list, (struct producer){edge->writer, depth, consumer,
                                                             edge->position, edge->overlapped})))
            return false;
    }
    return true;
}

static int nearest_first(const void *left, const void *right)
{
    const struct producer *a = left, *b = right;
    if (a->depth != b->depth)
        return a->depth < b->depth ? -1 : 1;
    return a->op > b->op ? -1 : 1;
}

bool producers_find(const struct tape *tape, size_t process, struct producers_query query,
                    struct producers *producers, struct error *error)
{
    struct graph graph = {0};
    struct map seen = {0};
    bool ok = read_graph(tape, process, query.op, &graph, error) &&
              (add_producers_of(&graph, query.op, 1, query.positions, &seen, producers) ||
               error_no_memory(error));
    for (size_t i = 0; ok && i < producers->list.count; i++) {
        struct producer found = producers->list.items[i];
        ok = found.depth == query.depth ||
             add_producers_of(&graph, found.op, found.depth + 1, (struct span){0}, &seen,
                              producers) ||
             error_no_memory(error);
    }
    array_sort(&producers->list, nearest_first);
    map_free(&seen);
    array_free(&graph.edges);
    array_free(&graph.ends);
    return ok;
}

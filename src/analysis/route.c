#include "analysis/route.h"

#include "analysis/history.h"
#include "flow/flow.h"

/* Without bounds, an access takes in a whole pool. */
#define MOST_WRITERS_WITHOUT_BOUNDS 8

struct stop {
    uint64_t op, length;
    size_t previous;
};

struct search {
    ARRAY(struct stop) stops; /* the origin first */
    struct map places;        /* by operation, its place among those, from 1 */
    size_t nearest;           /* such a place: of the present operation's best writer, or 0 */
    uint64_t writers_left;
};

static bool add_stop(struct search *search, struct stop stop)
{
    return array_push(&search->stops, stop) &&
           map_put(&search->places, stop.op, search->stops.count);
}

static bool note_writer(struct flow_writer writer, void *context)
{
    struct search *search = context;
    size_t place = map_get(&search->places, writer.stamp.op);
    if (place && (!search->nearest || search->stops.items[place - 1].length <
                                          search->stops.items[search->nearest - 1].length))
        search->nearest = place;
    return --search->writers_left;
}

static size_t nearest_writer(struct search *search, const struct flow *flow,
                             const struct flow_step *step, bool through_written)
{
    search->nearest = 0;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        search->writers_left = access->tight ? UINT64_MAX : MOST_WRITERS_WITHOUT_BOUNDS;
        if (access->writes == through_written && !access->fresh &&
            access->role != ACCESS_DESTINATION && access->role != ACCESS_NEIGHBOUR)
            flow_each_writer(flow, flow_own_area(step, access), note_writer, search);
    }
    return search->nearest;
}

static bool fetch_stops(const struct search *search, struct route *route, struct error *error)
{
    const struct stop *stop = &search->stops.items[search->stops.count - 1];
    route->length = stop->length;
    uint64_t left_out = route->length - MIN(route->length, ROUTE_KEPT);
    struct wanted_op wanted[ROUTE_KEPT];
    size_t count = 0;
    for (; stop->length; stop = &search->stops.items[stop->previous]) {
        uint64_t index = stop->length - 1;
        if (index < ROUTE_KEPT / 2)
            wanted[count++] = (struct wanted_op){stop->op, &route->ops[index]};
        else if (index >= ROUTE_KEPT / 2 + left_out)
            wanted[count++] = (struct wanted_op){stop->op, &route->ops[index - left_out]};
    }
    return view_fetch_ops(&route->view, wanted, count, &route->second_pass, error);
}

static bool follow(struct search *search, struct flow *flow, struct route_query query,
                   struct route *route, struct error *error)
{
    const struct flow_step *step;
    enum read_status status;
    while ((status = flow_next(flow, &step, error)) == READ_ITEM) {
        const struct tape_op *op = step->op;
        if (op->id <= query.origin || !op_is_work(op) ||
            (query.allows && !query.allows(op->id, query.context)))
            continue;
        /* What it writes to, it may only have written over. */
        size_t from =
            nearest_writer(search, flow, step, false) ?: nearest_writer(search, flow, step, true);
        if (!from)
            continue;
        struct stop stop = {op->id, search->stops.items[from - 1].length + 1, from - 1};
        if (!add_stop(search, stop))
            return error_no_memory(error);
        if (op->type == TAPE_OP_COPY && !view_is_device_place(&route->view, &op->copy.to))
            return fetch_stops(search, route, error);
    }
    return status == READ_END;
}

bool route_find(const struct tape *tape, struct route_query query, struct route *route,
                struct error *error)
{
    *route = (struct route){0};
    if (!view_open(&route->view, tape, query.process, error))
        return false;
    struct search search = {0};
    struct flow *flow = flow_open(route->view.reader, route->view.process, true);
    bool ok = flow && add_stop(&search, (struct stop){.op = query.origin})
                  ? follow(&search, flow, query, route, error)
                  : error_no_memory(error);
    flow_close(flow);
    array_free(&search.stops);
    map_free(&search.places);
    return ok;
}

void route_free(struct route *route)
{
    for (size_t i = 0; i < ROUTE_KEPT; i++)
        free(route->ops[i]);
    tape_reader_close(route->second_pass);
    view_close(&route->view);
}

#include "hook/graph/copy.h"

#include "base/map.h"

#define MOST_NESTING 64
#define STORAGE_ALIGNMENT 64

struct reading {
    struct graph_copy *copy;
    const struct twin_api *api;
    void *owner;
    struct error *error;
};

typedef ARRAY(void *) handle_list;

static struct bytes keep(uint8_t **next, struct bytes bytes)
{
    struct bytes kept = bytes_of(bytes.size ? *next : NULL, bytes.size);
    if (bytes.size)
        memcpy(*next, bytes.data, bytes.size);
    *next += round_up(bytes.size, STORAGE_ALIGNMENT);
    return kept;
}

static struct bytes attributes_of(const struct capture_launch *launch)
{
    return bytes_of(launch->attributes, launch->attribute_count * sizeof *launch->attributes);
}

static size_t block_size(const struct tape_kernel *layout)
{
    size_t size = 0;
    for (uint32_t i = 0; i < layout->parameter_count; i++)
        size = MAX(size, layout->parameters[i].offset + layout->parameters[i].size);
    return size;
}

static void pack_arguments(struct twin_node *node, const struct tape_kernel *layout, uint8_t *block)
{
    struct capture_launch *launch = &node->work.launch;
    launch->packed = bytes_of(block, block_size(layout));
    node->arguments = (void **)(block + round_up(launch->packed.size, STORAGE_ALIGNMENT));
    for (uint32_t i = 0; i < layout->parameter_count; i++)
        node->arguments[i] = memcpy(block + layout->parameters[i].offset, launch->arguments[i],
                                    layout->parameters[i].size);
    launch->arguments = NULL;
}

bool twin_fill(struct twin_slot *slot, const struct twin_node *node, struct error *error)
{
    struct twin_node kept = *node;
    struct capture_launch *launch = kept.work.type == TAPE_OP_LAUNCH ? &kept.work.launch : NULL;
    const struct tape_kernel *layout = NULL;
    size_t size = node->native.size + node->settings.size + 6 * STORAGE_ALIGNMENT;
    if (launch) {
        if (!launch->kernel)
            return error_set(error, "an unknown kernel");
        size += launch->packed.size + attributes_of(launch).size;
        layout = launch->arguments ? capture_kernel_layout(launch->kernel) : NULL;
    }
    if (layout && !layout->layout_known)
        return error_set(error, "a kernel whose arguments are unknown");
    if (layout)
        size += block_size(layout) + layout->parameter_count * sizeof(void *);
    if (kept.work.type == TAPE_OP_SET)
        size += kept.work.set.pattern.size;

    uint8_t *storage = calloc(1, size), *next = storage;
    if (!storage)
        return error_set(error, "more nodes than memory allows");
    kept.native = keep(&next, node->native);
    kept.settings = keep(&next, node->settings);
    kept.arguments = NULL;
    if (kept.work.type == TAPE_OP_SET)
        kept.work.set.pattern = keep(&next, kept.work.set.pattern);
    if (launch) {
        launch->attributes = (const void *)keep(&next, attributes_of(launch)).data;
        launch->packed = keep(&next, launch->packed);
    }
    if (layout)
        pack_arguments(&kept, layout, next);
    free(slot->storage);
    slot->storage = storage;
    slot->node = kept;
    return true;
}

static bool equal(struct bytes a, struct bytes b)
{
    return a.size == b.size && (!a.size || !memcmp(a.data, b.data, a.size));
}

bool twin_slot_take(struct twin_slot *slot, struct twin_slot *from)
{
    struct twin_slot old = *slot;
    const struct twin_node *a = &old.node, *b = &from->node;
    if (a->work.type == b->work.type && equal(a->native, b->native) &&
        equal(a->settings, b->settings) &&
        (a->work.type != TAPE_OP_LAUNCH || (a->work.launch.kernel == b->work.launch.kernel &&
                                            equal(a->work.launch.packed, b->work.launch.packed))))
        return false;
    slot->node = from->node;
    slot->storage = from->storage;
    from->node = old.node;
    from->storage = old.storage;
    return true;
}

static void free_slot(struct twin_slot *slot)
{
    free(slot->storage);
    array_free(&slot->dependencies);
}

void graph_copy_free(struct graph_copy *copy)
{
    array_each (slot, copy)
        free_slot(slot);
    array_free(copy);
}

static bool list(const struct reading *reading, bool (*lister)(void *, void *, void **, size_t *),
                 void *of, handle_list *handles)
{
    size_t count = 0;
    if (!lister(reading->owner, of, NULL, &count) || !array_reserve(handles, count + 1) ||
        (count && !lister(reading->owner, of, handles->items, &count)))
        return error_set(reading->error, "nodes that the runtime would not list");
    handles->count = count;
    return true;
}

static bool depend_on(const struct reading *reading, struct twin_slot *slot, size_t index)
{
    return array_push(&slot->dependencies, (uint32_t)index) ||
           error_set(reading->error, "more edges than memory allows");
}

static bool read_graph(const struct reading *reading, void *graph, const struct twin_slot *parent,
                       unsigned depth);

/* The child's own slot waits for those of its nodes that nothing inside waits for. */
static bool read_child(const struct reading *reading, struct twin_slot *slot, unsigned depth)
{
    struct graph_copy *copy = reading->copy;
    if (!read_graph(reading, slot->node.child, slot, depth + 1))
        return false;
    size_t first = slot->first_inside;
    if (copy->count == first)
        return true;
    bool *awaited = calloc(copy->count - first, sizeof *awaited);
    bool succeeded = awaited || error_set(reading->error, "more nodes than memory allows");
    slot->dependencies.count = 0;
    for (size_t i = copy->count; succeeded && i-- > first;) {
        succeeded = awaited[i - first] || depend_on(reading, slot, i);
        array_each (dependency, &copy->items[i].dependencies)
            if (*dependency >= first)
                awaited[*dependency - first] = true;
    }
    free(awaited);
    return succeeded;
}

/* `placed` gives one more than the index of each node that has a slot. */
static bool read_node(const struct reading *reading, void *handle, const handle_list *dependencies,
                      struct map *placed, const struct twin_slot *parent, unsigned depth)
{
    struct twin_slot slot = {.handle = handle, .first_inside = (uint32_t)reading->copy->count};
    bool succeeded = reading->api->describe(reading->owner, handle, &slot, reading->error);
    struct map seen = {0}; /* edges of different kinds may join the same two nodes */
    array_each (dependency, dependencies) {
        uint64_t place = map_get(placed, (uintptr_t)*dependency);
        if (!map_get(&seen, place))
            succeeded = succeeded && depend_on(reading, &slot, place - 1);
        if (dependencies->count > 1)
            map_put(&seen, place, true);
    }
    map_free(&seen);
    if (parent && !dependencies->count)
        array_each (dependency, &parent->dependencies)
            succeeded = succeeded && depend_on(reading, &slot, *dependency);
    if (succeeded && slot.node.child)
        succeeded = read_child(reading, &slot, depth);
    for (uint32_t i = 0; succeeded && i < slot.node.body_count; i++)
        succeeded = read_graph(reading, slot.node.bodies[i], &slot, depth + 1);
    if (succeeded && (!map_put(placed, (uintptr_t)handle, reading->copy->count + 1) ||
                      !array_push(reading->copy, slot)))
        succeeded = error_set(reading->error, "more nodes than memory allows");
    if (!succeeded)
        free_slot(&slot);
    return succeeded;
}

/* Nodes keep the order of their creation where the edges allow, so that equal runs list them alike.
 */
static bool read_graph(const struct reading *reading, void *graph, const struct twin_slot *parent,
                       unsigned depth)
{
    if (depth > MOST_NESTING)
        return error_set(reading->error, "child graphs more than %d deep", MOST_NESTING);
    handle_list nodes = {0}, waiting = {0}, dependencies = {0};
    struct map placed = {0};
    bool succeeded = list(reading, reading->api->list_nodes, graph, &nodes);
    for (size_t next = 0; succeeded && (waiting.count || next < nodes.count);) {
        void *node = waiting.count ? waiting.items[--waiting.count] : nodes.items[next++];
        if (map_get(&placed, (uintptr_t)node))
            continue;
        succeeded = list(reading, reading->api->list_dependencies, node, &dependencies) &&
                    (array_reserve(&waiting, waiting.count + dependencies.count + 1) ||
                     error_set(reading->error, "more edges than memory allows"));
        if (!succeeded)
            break;
        size_t position = waiting.count;
        waiting.items[waiting.count++] = node;
        for (size_t i = dependencies.count; i-- > 0;)
            if (!map_get(&placed, (uintptr_t)dependencies.items[i]))
                waiting.items[waiting.count++] = dependencies.items[i];
        if (waiting.count == position + 1) {
            waiting.count--;
            succeeded = read_node(reading, node, &dependencies, &placed, parent, depth);
        }
    }
    array_free(&nodes);
    array_free(&waiting);
    array_free(&dependencies);
    map_free(&placed);
    return succeeded;
}

bool graph_copy_runs_whole(const struct graph_copy *copy)
{
    array_each (slot, copy)
        if (slot->node.body_count || slot->node.allocates.begin || slot->node.frees)
            return true;
    return false;
}

static bool can_be_followed(const struct graph_copy *copy, struct error *error)
{
    array_each (slot, copy)
        if (slot->node.obstacle_to_twin)
            return graph_copy_runs_whole(copy) ||
                   error_set(error, "%s", slot->node.obstacle_to_twin);
    return true;
}

bool graph_copy_read(struct graph_copy *copy, const struct twin_api *api, void *owner, void *graph,
                     struct error *error)
{
    *copy = (struct graph_copy){0};
    if (read_graph(&(struct reading){copy, api, owner, error}, graph, NULL, 0) &&
        can_be_followed(copy, error))
        return true;
    graph_copy_free(copy);
    return false;
}

bool graph_copy_matches(const struct graph_copy *copy, uint32_t first, uint32_t end,
                        const struct graph_copy *part)
{
    if (part->count != end - first)
        return false;
    for (size_t i = 0; i < part->count; i++) {
        const struct twin_slot *slot = &copy->items[first + i], *other = &part->items[i];
        size_t inner = 0;
        array_each (dependency, &slot->dependencies)
            if (*dependency >= first && (inner == other->dependencies.count ||
                                         other->dependencies.items[inner++] != *dependency - first))
                return false;
        if (inner != other->dependencies.count || slot->node.work.type != other->node.work.type)
            return false;
    }
    return true;
}

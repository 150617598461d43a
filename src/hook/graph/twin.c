#include "hook/graph/twin.h"

#include "hook/common/registry.h"
#include "hook/common/waits.h"
#include "hook/graph/build.h"

struct executable {
    struct twin_source source;
    struct capture_device *device;
    struct capture_graph *graph; /* null once it is not followed */
    struct map slots;            /* from a node's handle to one more than its index */
    bool has_events, runs_whole;
    struct spans own_memory; /* of its allocation nodes */
    struct error obstacle;
};

static struct registry executables;

static void stop_following(struct executable *executable)
{
    if (executable->graph)
        capture_graph_remove(executable->graph);
    executable->graph = NULL;
    graph_copy_free(&executable->source.copy);
    map_free(&executable->slots);
    spans_free(&executable->own_memory);
}

static struct capture_work work_of(const struct twin_slot *slot)
{
    return slot->disabled ? (struct capture_work){.type = TAPE_OP_GAP} : slot->node.work;
}

/* False if memory outlives an execution, or is older than it. */
static bool list_own_memory(struct executable *executable)
{
    struct map balances = {0};
    size_t unfreed = 0, foreign = 0;
    array_each (slot, &executable->source.copy) {
        const struct twin_node *node = &slot->node;
        uint64_t address = node->frees ?: node->allocates.begin;
        if (!address)
            continue;
        uint64_t live = map_get(&balances, address);
        foreign += node->frees && !live;
        unfreed += node->frees ? -1 : 1;
        map_put(&balances, address, node->frees ? live - (live > 0) : live + 1);
        spans_add(&executable->own_memory, node->allocates);
    }
    map_free(&balances);
    return !unfreed && !foreign;
}

static void start_following(struct executable *executable)
{
    const struct graph_copy *copy = &executable->source.copy;
    executable->runs_whole = graph_copy_runs_whole(copy);
    if (!list_own_memory(executable)) {
        error_format(&executable->obstacle, "memory that it allocates or frees, but not both");
        return;
    }
    struct capture_node *nodes = calloc(copy->count + 1, sizeof *nodes);
    for (size_t i = 0; nodes && i < copy->count; i++) {
        const struct twin_slot *slot = &copy->items[i];
        nodes[i] = (struct capture_node){work_of(slot), slot->dependencies.items,
                                         (uint32_t)slot->dependencies.count};
        executable->has_events |= slot->node.recorded_event || slot->node.awaited_event;
    }
    if (nodes)
        executable->graph = capture_graph_add(executable->device, &twin_builder,
                                              &executable->source, nodes, (uint32_t)copy->count);
    free(nodes);
    error_format(&executable->obstacle, "more nodes than memory allows");
}

void twin_add(const struct twin_api *api, void *owner, struct capture_device *device,
              const void *handle, void *graph, uint64_t flags)
{
    twin_remove(handle);
    struct executable *executable = calloc(1, sizeof *executable);
    if (!executable || !registry_put(&executables, handle, executable)) {
        free(executable);
        return;
    }
    *executable = (struct executable){.source = {api, owner, flags}, .device = device};
    struct graph_copy *copy = &executable->source.copy;
    if (!graph_copy_read(copy, api, owner, graph, &executable->obstacle))
        return;
    for (size_t i = 0; i < copy->count; i++)
        map_put(&executable->slots, (uintptr_t)copy->items[i].handle, i + 1);
    start_following(executable);
}

void twin_give_up(const void *handle, const char *reason)
{
    struct executable *executable = registry_find(&executables, handle);
    if (!executable || !executable->graph)
        return;
    stop_following(executable);
    error_format(&executable->obstacle, "%s", reason);
}

static struct executable *find_followed(const void *handle)
{
    struct executable *executable = registry_find(&executables, handle);
    return executable && executable->graph ? executable : NULL;
}

void *twin_owner_of(const void *handle)
{
    const struct executable *executable = registry_find(&executables, handle);
    return executable ? executable->source.owner : NULL;
}

static void announce(struct executable *executable, const struct twin_slot *slot)
{
    struct capture_work work = work_of(slot);
    capture_graph_update(executable->graph, (uint32_t)(slot - executable->source.copy.items),
                         &work);
}

static bool has_disabled_nodes(const struct graph_copy *copy)
{
    array_each (slot, copy)
        if (slot->disabled)
            return true;
    return false;
}

/*
 * The runtime paired the nodes in some other way, so their handles no longer tell which is which.
 */
static void start_again(struct executable *executable, struct graph_copy *copy)
{
    stop_following(executable);
    executable->source.copy = *copy;
    *copy = (struct graph_copy){0};
    start_following(executable);
}

static void take_graph(const void *handle, struct executable *executable, uint32_t first,
                       uint32_t end, void *graph)
{
    struct twin_source *source = &executable->source;
    struct graph_copy part;
    struct error error;
    if (!graph_copy_read(&part, source->api, source->owner, graph, &error)) {
        twin_give_up(handle, error.message);
    } else if (graph_copy_matches(&source->copy, first, end, &part)) {
        for (size_t i = 0; i < part.count; i++)
            if (twin_slot_take(&source->copy.items[first + i], &part.items[i]))
                announce(executable, &source->copy.items[first + i]);
    } else if (end - first == source->copy.count && !has_disabled_nodes(&source->copy)) {
        start_again(executable, &part);
    } else {
        twin_give_up(handle, "an update whose nodes could not be paired");
    }
    graph_copy_free(&part);
}

void twin_update(const void *handle, void *graph)
{
    struct executable *executable = find_followed(handle);
    if (executable)
        take_graph(handle, executable, 0, (uint32_t)executable->source.copy.count, graph);
}

static struct twin_slot *find_slot(const void *handle, const void *node)
{
    struct executable *executable = find_followed(handle);
    uint64_t place = executable ? map_get(&executable->slots, (uintptr_t)node) : 0;
    if (place)
        return &executable->source.copy.items[place - 1];
    twin_give_up(handle, "an update to an unknown node");
    return NULL;
}

const struct twin_node *twin_node_of(const void *handle, const void *node)
{
    const struct twin_slot *slot = find_slot(handle, node);
    return slot ? &slot->node : NULL;
}

void twin_update_node(const void *handle, const void *node_handle, const struct twin_node *node)
{
    struct twin_slot *slot = find_slot(handle, node_handle), changed = {0};
    struct executable *executable = find_followed(handle);
    struct error error;
    if (!slot || !executable)
        return;
    if (node->child)
        take_graph(handle, executable, slot->first_inside,
                   (uint32_t)(slot - executable->source.copy.items), node->child);
    else if (node->obstacle_to_twin && !executable->runs_whole)
        twin_give_up(handle, node->obstacle_to_twin);
    else if (!twin_fill(&changed, node, &error))
        twin_give_up(handle, error.message);
    else if (twin_slot_take(slot, &changed))
        announce(executable, slot);
    free(changed.storage);
}

void twin_enable_node(const void *handle, const void *node, bool enabled)
{
    struct twin_slot *slot = find_slot(handle, node);
    struct executable *executable = find_followed(handle);
    if (!slot || !executable || slot->disabled == !enabled)
        return;
    slot->disabled = !enabled;
    announce(executable, slot);
}

void twin_remove(const void *handle)
{
    struct executable *executable = registry_remove(&executables, handle);
    if (executable)
        stop_following(executable);
    free(executable);
}

static enum registry_choice remove_if_on(const void *handle, void *record, void *device)
{
    if (((struct executable *)record)->device == device)
        twin_remove(handle);
    return REGISTRY_KEEP;
}

void twin_remove_all(struct capture_device *device)
{
    registry_each(&executables, remove_if_on, device);
}

static void await_events(const struct executable *executable, struct capture_stream *stream)
{
    if (executable->has_events)
        array_each (slot, &executable->source.copy)
            if (slot->node.awaited_event)
                capture_event_wait(slot->node.awaited_event, stream);
}

static void record_events(const struct executable *executable, struct capture_stream *stream)
{
    if (executable->has_events)
        array_each (slot, &executable->source.copy)
            if (slot->node.recorded_event)
                waits_record_event(slot->node.recorded_event, stream);
}

bool twin_describe_whole(const void *handle, struct capture_device *device,
                         struct capture_stream *stream, struct capture_work *work)
{
    struct executable *executable = find_followed(handle);
    struct error obstacle;
    if (!executable || executable->device != device || !executable->runs_whole)
        return false;
    if (!capture_graph_as_launch(executable->graph, &executable->own_memory, work, &obstacle)) {
        twin_give_up(handle, obstacle.message);
        return false;
    }
    await_events(executable, stream);
    return true;
}

bool twin_launch(const void *handle, struct capture_device *device, struct capture_stream *stream)
{
    struct executable *executable = find_followed(handle);
    if (!executable || executable->device != device)
        return false;
    await_events(executable, stream);
    bool launched = capture_graph_launch(executable->graph, stream);
    record_events(executable, stream);
    return launched;
}

void twin_ran_untouched(const void *handle, struct capture_device *device,
                        struct capture_stream *stream)
{
    const struct executable *executable = registry_find(&executables, handle);
    if (!executable)
        capture_gap(stream, "a graph whose making was not seen ran unobserved");
    else if (!executable->graph)
        capture_gap(stream, "a graph with %s ran unobserved", executable->obstacle.message);
    else if (executable->device != device)
        capture_gap(stream, "a graph of another context ran unobserved");
    else if (executable->runs_whole)
        record_events(executable, stream);
}

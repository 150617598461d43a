#include "flow/order.h"

#define HOST 0

enum {
    MAX_USES = 32, /* in a region, beyond which a stream's oldest ones merge */
    MAX_RIVALS = 16,
    MAX_QUEUED = 16384,
    MAX_STREAMS = 64,
};

static uint64_t key_of(uint32_t waiting, uint32_t awaited)
{
    return (uint64_t)waiting << 32 | awaited;
}

bool order_note_wait(struct order *order, const struct tape_order *wait)
{
    for (uint32_t i = 0; i < wait->precedent_count; i++) {
        uint64_t key = key_of(wait->stream, wait->precedents[i].stream);
        if (wait->precedents[i].op > map_get(&order->awaited, key) &&
            !map_put(&order->awaited, key, wait->precedents[i].op))
            return false;
    }
    return true;
}

bool order_precedes(const struct order *order, struct stamp earlier, uint32_t stream)
{
    return earlier.stream == stream ||
           earlier.op <= map_get(&order->awaited, key_of(HOST, earlier.stream)) ||
           earlier.op <= map_get(&order->awaited, key_of(stream, earlier.stream));
}

static bool add_rival(struct rivals *rivals, struct rival added)
{
    array_each (rival, &rivals->list) {
        if (rival->stamp.op == added.stamp.op) {
            rival->writes |= added.writes;
            rival->is_written |= added.is_written;
            rival->aimed |= added.aimed;
            if (added.is_direct && !rival->is_direct) {
                rival->access = added.access;
                rival->area = added.area;
            }
            rival->touches |= added.touches;
            rival->is_direct |= added.is_direct;
            return true;
        }
    }
    return rivals->list.count == MAX_RIVALS || array_push(&rivals->list, added);
}

static bool is_aimed_at(const struct use *use, struct span written)
{
    return use->tight || (written.begin <= use->start && use->start < written.end);
}

static void weigh(const struct use *writer, const struct use *other, struct rival *rival)
{
    struct span used =
        other->is_place ? other->area.span : (struct span){other->start, other->start + 1};
    rival->touches |= writer->writes && span_overlaps(writer->changed, other->area.span);
    rival->is_direct |= writer->writes && writer->is_meant && other->is_meant && !writer->merged &&
                        !other->merged && span_overlaps(writer->changed, used);
}

static bool find_rivals(const struct order *order, struct use_list *list, const struct use *own,
                        struct rivals *rivals)
{
    for (size_t i = list->uses.count; i-- > 0;) {
        const struct use *use = &list->uses.items[i];
        if (use->stamp.stream == own->stamp.stream || !(use->writes || own->writes) ||
            !span_overlaps(use->area.span, own->area.span) ||
            order_precedes(order, use->stamp, own->stamp.stream))
            continue;
        bool aimed =
            use->writes ? is_aimed_at(own, use->area.span) : is_aimed_at(use, own->area.span);
        struct rival rival = {
            use->stamp,
            use->writes,
            own->writes,
            aimed && !use->merged,
            .access = own->access,
            .area = {own->area.region, span_intersect(use->area.span, own->area.span)}};
        weigh(use, own, &rival);
        weigh(own, use, &rival);
        if (!add_rival(rivals, rival))
            return false;
    }
    return true;
}

static void make_room(const struct order *order, struct use_list *list)
{
    struct use *uses = list->uses.items;
    size_t kept = 0;
    array_each (use, &list->uses)
        if (!order_precedes(order, use->stamp, HOST))
            uses[kept++] = *use;
    list->uses.count = kept;
    for (size_t old = 0; list->uses.count >= MAX_USES / 2 && old < list->uses.count;) {
        size_t next = old + 1;
        while (next < list->uses.count && (uses[next].stamp.stream != uses[old].stamp.stream ||
                                           uses[next].writes != uses[old].writes))
            next++;
        if (next == list->uses.count) {
            old++;
            continue;
        }
        uses[next].area.span = span_hull(uses[next].area.span, uses[old].area.span);
        uses[next].changed = span_hull(uses[next].changed, uses[old].changed);
        uses[next].merged = true;
        array_remove(&list->uses, old);
    }
}

static bool remember(const struct order *order, struct use_list *list, struct use added)
{
    for (size_t i = list->uses.count; i-- > 0;) {
        struct use *use = &list->uses.items[i];
        if (use->area.span.begin == added.area.span.begin &&
            use->area.span.end == added.area.span.end && use->stamp.stream == added.stamp.stream &&
            use->writes == added.writes) {
            array_remove(&list->uses, i);
            break;
        }
    }
    if (list->uses.count && list->uses.count % MAX_USES == 0)
        make_room(order, list);
    return array_push(&list->uses, added);
}

/* Null when memory runs out. */
static struct use_list *list_of(struct order *order, uint32_t region)
{
    while (order->regions.count <= region)
        if (!array_push(&order->regions, (struct use_list){0}))
            return NULL;
    return &order->regions.items[region];
}

static bool file_queue(struct order *order)
{
    array_each (use, &order->queued.uses) {
        struct use_list *list = list_of(order, use->area.region);
        if (!list || (!order_precedes(order, use->stamp, HOST) && !remember(order, list, *use)))
            return false;
    }
    order->queued.uses.count = 0;
    return true;
}

static bool queue_use(struct order *order, struct use use)
{
    struct use *uses = order->queued.uses.items;
    if (order->queued.uses.count == MAX_QUEUED) {
        order->forgotten = uses[MAX_QUEUED / 2 - 1].stamp;
        order->queued.uses.count = MAX_QUEUED / 2;
        memcpy(uses, uses + MAX_QUEUED / 2, MAX_QUEUED / 2 * sizeof *uses);
    }
    return array_push(&order->queued.uses, use);
}

/* `rivals` is null where there can be none. */
static bool note_use(struct order *order, struct use use, struct rivals *rivals)
{
    if (!rivals)
        return queue_use(order, use);
    struct use_list *list = list_of(order, use.area.region);
    return list && find_rivals(order, list, &use, rivals) && remember(order, list, use);
}

/* Whether it comes after all that other streams have issued. False too when memory runs out. */
static bool runs_alone(struct order *order, struct stamp stamp)
{
    bool alone = true;
    size_t kept = 0;
    array_each (latest, &order->latest) {
        alone &= order_precedes(order, *latest, stamp.stream);
        if (latest->stream != stamp.stream && !order_precedes(order, *latest, HOST))
            order->latest.items[kept++] = *latest;
    }
    order->latest.count = kept;
    /* With this many streams at work, the search would cost more than it saves. */
    order->is_crowded |= kept >= MAX_STREAMS || !array_push(&order->latest, stamp);
    order->latest.count = order->is_crowded ? 0 : order->latest.count;
    return alone && !order->is_crowded;
}

/* Chunks are coarse, but a kernel seldom writes below its pointer. */
static struct span changes_of(const struct access *access, bool is_place)
{
    struct span changed =
        is_place || span_is_empty(access->changed) ? access->area.span : access->changed;
    if (access->start - changed.begin < MIN(DIGEST_CHUNK_SIZE, span_size(changed)))
        changed.begin = access->start;
    return changed;
}

bool order_note_step(struct order *order, const struct flow_step *step, struct rivals *rivals)
{
    struct stamp stamp = {step->op->id, step->op->stream, step->op->type};
    if (!step->access_count)
        return true;
    if (runs_alone(order, stamp))
        rivals = NULL;
    else if (!file_queue(order) ||
             (!order_precedes(order, order->forgotten, stamp.stream) &&
              !add_rival(rivals, (struct rival){order->forgotten, .writes = true})))
        return false;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *access = &step->accesses[i];
        struct use use = {stamp, access->area, access->start, .access = i + 1,
                          .tight = access->tight};
        use.is_place = access->role == ACCESS_DESTINATION || access->role == ACCESS_SOURCE;
        use.is_meant = access->role != ACCESS_MEMBER || step->op->launch.pointers[i].tensor ||
                       !step->op->context || access->writes;
        if (!(access->writes && access->tight) && !note_use(order, use, rivals))
            return false;
        use.writes = true;
        use.changed = changes_of(access, use.is_place);
        use.area.span = access->tight ? use.area.span : access->changed;
        if (access->writes && !note_use(order, use, rivals))
            return false;
    }
    return true;
}

bool order_note_free(struct order *order, struct stamp stamp, struct area area,
                     struct rivals *rivals)
{
    struct use use = {stamp,          area,         .changed = area.span, .is_meant = true,
                      .writes = true, .tight = true};
    return runs_alone(order, stamp) || (file_queue(order) && note_use(order, use, rivals));
}

void order_forget(struct order *order, uint32_t region)
{
    if (region && region < order->regions.count)
        array_free(&order->regions.items[region].uses);
}

void order_free(struct order *order)
{
    array_each (list, &order->regions)
        array_free(&list->uses);
    array_free(&order->regions);
    array_free(&order->latest);
    array_free(&order->queued.uses);
    map_free(&order->awaited);
}

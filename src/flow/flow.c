#include "flow/flow.h"

#include "flow/accesses.h"
#include "flow/order.h"
#include "flow/unread.h"
#include "flow/versions.h"

struct flow {
    struct tape_reader *reader;
    const struct tape_process *process;
    bool by_value;
    uint64_t launch; /* the latest */
    struct area_map versions;
    struct area_map
        covered; /* exact versions in chunks that one write without bounds has changed */
    struct unread unread;
    struct order order;

    struct flow_step step; /* its writes enter `versions` when the next is asked for */
    struct access_lists lists;
    struct rivals rivals;
    struct flow_releases releases;
};

struct flow *flow_open(struct tape_reader *reader, const struct tape_process *process,
                       bool by_value)
{
    struct flow *flow = malloc(sizeof *flow);
    if (flow) {
        *flow = (struct flow){reader, process,
                              .by_value = by_value && process->flags & TAPE_HAS_VALUES};
        versions_init(&flow->versions);
        versions_init(&flow->covered);
    }
    return flow;
}

void flow_close(struct flow *flow)
{
    if (!flow)
        return;
    area_map_free(&flow->versions);
    area_map_free(&flow->covered);
    unread_free(&flow->unread);
    order_free(&flow->order);
    array_free(&flow->lists.accesses);
    array_free(&flow->lists.changes);
    array_free(&flow->rivals.list);
    array_free(&flow->releases.areas);
    free(flow);
}

static bool cover(struct flow *flow, struct area changed)
{
    struct area_entries found = area_map_find(&flow->versions, changed);
    array_each (entry, &found) {
        const struct version *version = entry->item;
        if (version->contents.exact && span_contains(entry->span, version->span) &&
            !versions_add(&flow->covered, (struct area){changed.region, version->span}, *version))
            return false;
    }
    return true;
}

/* A buffer that still has its digest only shared a chunk with that write. */
static bool uncover(struct flow *flow, const struct access *access)
{
    const struct version *old = versions_exactly(&flow->covered, access->area);
    if (!old || !access->tight || !access->measured)
        return true;
    const struct version *latest = versions_latest(&flow->versions, access->area);
    bool is_intact = !access->fresh && access->role != ACCESS_DESTINATION && latest &&
                     !latest->contents.exact && latest->writer.type != TAPE_OP_COPY &&
                     latest->writer.type != TAPE_OP_SET &&
                     old->contents.digests.plain == access->after.plain;
    return (!is_intact || versions_add(&flow->versions, access->area, *old)) &&
           area_map_clear(&flow->covered, access->area);
}

/* Changed chunks tell that a buffer may have been written, and its digest whether it was. */
static void compare_with_past(const struct flow *flow, struct access *access)
{
    if (!access->tight)
        return;
    access->version = versions_exactly(&flow->versions, access->area);
    const struct version *past = access->version ?: versions_latest(&flow->versions, access->area);
    access->in_parts = past && !span_contains(past->span, access->area.span);
    if (past && !access->fresh && access->role != ACCESS_DESTINATION)
        access->unread_since = past->skipped_since;
    if (!access->bounded && !access->measured)
        return;
    access->before =
        access->version ? past->contents : versions_contents(&flow->versions, access->area);
    if (!access->measured || !access->before.exact || access->role == ACCESS_DESTINATION)
        return;
    bool differs = access->before.digests.plain != access->after.plain;
    /* Another operation's scan has had the change already, so it may be that one's. */
    if (differs && !access->writes && !access->shared && past)
        access->unread_since = past->read_launch + 1;
    access->writes = differs && access->role != ACCESS_SOURCE;
}

static void drop_untouched_neighbours(struct access_lists *lists)
{
    for (size_t i = lists->accesses.count; i-- > 0;) {
        const struct access *access = &lists->accesses.items[i];
        if (access->role == ACCESS_NEIGHBOUR &&
            !(access->writes && access->before.exact && !access->shared && !access->unread_since))
            array_remove(&lists->accesses, i);
    }
}

static bool describe(struct flow *flow, const struct tape_op *op)
{
    struct access_lists *lists = &flow->lists;
    if (op->type == TAPE_OP_LAUNCH)
        flow->launch = MAX(flow->launch, op->launch.number);
    if (!accesses_list(flow->reader, op, flow->by_value, lists))
        return false;
    array_each (access, &lists->accesses)
        if (flow->covered.regions.count && !uncover(flow, access))
            return false;
    array_each (access, &lists->accesses)
        compare_with_past(flow, access);
    drop_untouched_neighbours(lists);
    array_each (change, &lists->changes)
        change->unread_since =
            unread_since(&flow->unread, change->scan->allocation, change->scan->changed);
    flow->step = (struct flow_step){op, lists->accesses.items, lists->changes.items,
                                    .access_count = (uint32_t)lists->accesses.count,
                                    .change_count = (uint32_t)lists->changes.count};
    flow->rivals.list.count = 0;
    if (flow->process->flags & TAPE_HAS_ORDER &&
        !order_note_step(&flow->order, &flow->step, &flow->rivals))
        return false;
    const struct tape_allocation *freed = op->type == TAPE_OP_FREE && op->stream
                                              ? tape_allocation(flow->reader, op->allocation)
                                              : NULL;
    if (flow->process->flags & TAPE_HAS_ORDER && freed && freed->kind == TAPE_MEMORY_POOL &&
        !order_note_free(&flow->order, stamp_of(op), area_of_allocation(freed), &flow->rivals))
        return false;
    flow->step.rivals = flow->rivals.list.items;
    flow->step.rival_count = (uint32_t)flow->rivals.list.count;
    return true;
}

static struct version version_by(const struct flow *flow, bool overlapped)
{
    const struct tape_op *op = flow->step.op;
    return (struct version){
        .writer = stamp_of(op), .overlapped = overlapped, .read_launch = flow->launch};
}

/* Bytes that are known only by their chunks, which tell them from others in that very place. */
static struct contents contents_by_place(const struct tape_scan *scan)
{
    return (struct contents){
        {map_mix(scan->after, scan->delta), map_mix(scan->portable_after, scan->portable_delta)},
        false};
}

static bool commit_change(struct flow *flow, const struct change *change)
{
    const struct tape_scan *scan = change->scan;
    struct area changed = area_in(tape_allocation(flow->reader, scan->allocation), scan->changed);
    struct version version = version_by(flow, scan->flags & TAPE_SCAN_SHARED);
    version.contents = contents_by_place(scan);
    /* A second write may have put back what the first had changed. */
    if (flow->covered.regions.count && !area_map_clear(&flow->covered, changed))
        return false;
    /* Buffers share chunks: where bounds are known, the neighbours are not the ones written. */
    struct span own = {0};
    array_each (access, &flow->lists.accesses) {
        if (!access->tight || access->role == ACCESS_SOURCE ||
            !area_overlaps(access->area, changed))
            continue;
        struct area part = {changed.region, span_intersect(access->area.span, changed.span)};
        own = span_hull(own, part.span);
        if (!access->measured && !versions_add(&flow->versions, part, version))
            return false;
    }
    if (span_is_empty(own))
        return cover(flow, changed) && versions_add(&flow->versions, changed, version);
    uint64_t first = changed.span.begin;
    struct span below = {first, first + round_down(own.begin - first, DIGEST_CHUNK_SIZE)};
    struct span above = {first + round_up(own.end - first, DIGEST_CHUNK_SIZE), changed.span.end};
    return versions_add(&flow->versions, (struct area){changed.region, below}, version) &&
           versions_add(&flow->versions, (struct area){changed.region, above}, version);
}

static bool is_read_whole(const struct flow *flow, const struct access *access)
{
    uint64_t size = tape_allocation(flow->reader, access->allocation)->size;
    uint64_t before = MIN(access->start - access->area.span.begin, access->offset);
    uint64_t after = MIN(access->area.span.end - access->start, size - access->offset);
    return access->measured ||
           op_has_read(flow->step.op, access->allocation,
                       (struct span){access->offset - before, access->offset + after}, false);
}

/* `made` may be `past`, which may be null. */
static void note_measured(const struct flow *flow, const struct access *access,
                          const struct version *past, struct version *made)
{
    bool is_writer = access->writes || access->fresh || !past;
    made->writer = is_writer ? version_by(flow, false).writer : past->writer;
    made->overlapped = !is_writer && past->overlapped;
    made->contents = (struct contents){access->after, true};
    made->read_launch = flow->launch;
    made->skipped_since = 0;
}

static bool commit_access(struct flow *flow, const struct access *access)
{
    bool by_launch = flow->step.op->type == TAPE_OP_LAUNCH;
    if (!access->tight)
        return !by_launch || is_read_whole(flow, access) ||
               unread_note_skip(&flow->unread, access->allocation, flow->launch);
    struct version *past = versions_latest(&flow->versions, access->area);
    struct version version = version_by(flow, access->shared && !access->measured);
    if (access->measured && access->role != ACCESS_SOURCE) {
        note_measured(flow, access, past, &version);
        return versions_add(&flow->versions, access->area, version);
    }
    /* A copy or set is the writer even if it wrote what was there already. */
    if (access->role == ACCESS_DESTINATION && (!past || past->writer.op != version.writer.op)) {
        version.contents = versions_contents(&flow->versions, access->area);
        version.contents.exact = false;
        return versions_add(&flow->versions, access->area, version);
    }
    if (past && by_launch && !past->uniform)
        past->skipped_since = is_read_whole(flow, access) ? 0 : past->skipped_since ?: flow->launch;
    return true;
}

static bool commit_life(struct flow *flow, const struct tape_op *op)
{
    const struct tape_allocation *allocation = tape_allocation(flow->reader, op->allocation);
    struct area area = area_of_allocation(allocation);
    if (op->type == TAPE_OP_FREE) {
        order_forget(&flow->order, area.region);
        struct tape_scan all = {.allocation = allocation->id, .read = {0, allocation->size}};
        return unread_note_scan(&flow->unread, &all, allocation->size, flow->launch) &&
               area_map_clear(&flow->versions, area) && area_map_clear(&flow->covered, area);
    }
    struct version version = version_by(flow, false);
    version.uniform = allocation->filled;
    uint64_t fill = (uint64_t)flow->process->fill;
    if (allocation->filled)
        version.contents.digests = (struct digests){fill, fill};
    else if (op->scan_count)
        version.contents = contents_by_place(op->scans);
    return versions_add(&flow->versions, area, version);
}

/*
 * Nearly every launch is given whole buffers, whose versions can then be replaced where they are.
 */
static bool commit_in_place(struct flow *flow)
{
    array_each (access, &flow->lists.accesses)
        if (!access->version || !access->measured || access->role > ACCESS_INDIRECT)
            return false;
    array_each (change, &flow->lists.changes)
        if (!change->in_buffers)
            return false;
    array_each (access, &flow->lists.accesses)
        if (access->version)
            note_measured(flow, access, access->version, access->version);
    return true;
}

static bool commit(struct flow *flow)
{
    const struct tape_op *op = flow->step.op;
    if (op->type == TAPE_OP_ALLOC || op->type == TAPE_OP_FREE)
        return commit_life(flow, op);
    bool ok = true;
    if (!commit_in_place(flow)) {
        array_each (change, &flow->lists.changes)
            ok = ok && commit_change(flow, change);
        array_each (access, &flow->lists.accesses)
            ok = ok && commit_access(flow, access);
    }
    for (uint32_t i = 0; ok && flow->unread.allocations.count && i < op->scan_count; i++)
        ok = unread_note_scan(&flow->unread, &op->scans[i],
                              tape_allocation(flow->reader, op->scans[i].allocation)->size,
                              flow->launch);
    return ok;
}

static bool note_release(struct flow *flow, const struct tape_release *release)
{
    struct span offsets = {release->offset, release->offset + release->size};
    return array_push(&flow->releases.areas,
                      area_in(tape_allocation(flow->reader, release->allocation), offsets));
}

enum read_status flow_next(struct flow *flow, const struct flow_step **step, struct error *error)
{
    bool ok = !flow->step.op || commit(flow);
    flow->step.op = NULL;
    flow->releases.areas.count = 0;
    for (struct tape_event event; ok;) {
        enum read_status status = tape_next(flow->reader, &event, error);
        if (status != READ_ITEM)
            return status;
        if (event.type == TAPE_EVENT_ORDER)
            ok = order_note_wait(&flow->order, event.order);
        if (event.type == TAPE_EVENT_RELEASE)
            ok = note_release(flow, event.release);
        if (event.type == TAPE_EVENT_OP && (ok = describe(flow, event.op))) {
            *step = &flow->step;
            return READ_ITEM;
        }
    }
    error_no_memory(error);
    return READ_FAILED;
}

const struct flow_releases *flow_releases(const struct flow *flow)
{
    return &flow->releases;
}

struct flow_writer flow_last_writer(const struct flow *flow, struct area area)
{
    const struct version *latest = versions_latest(&flow->versions, area);
    return latest ? (struct flow_writer){latest->writer, latest->overlapped}
                  : (struct flow_writer){0};
}

bool flow_each_writer(const struct flow *flow, struct area area, flow_writer_visitor *visit,
                      void *context)
{
    struct area_entries found = area_map_find(&flow->versions, area);
    array_each (entry, &found) {
        const struct version *version = entry->item;
        if (!visit((struct flow_writer){version->writer, version->overlapped}, context))
            return false;
    }
    return true;
}

struct area flow_own_area(const struct flow_step *step, const struct access *access)
{
    struct area own = access->area;
    if (access->tight)
        return own;
    own.span.begin = access->start;
    for (uint32_t i = 0; i < step->access_count; i++) {
        const struct access *other = &step->accesses[i];
        if (other->area.region == own.region && other->start > access->start)
            own.span.end = MIN(own.span.end, other->start);
    }
    return own;
}

#include "capture/plan/links.h"

#include "capture/memory/buffers.h"
#include "capture/memory/memory.h"
#include "capture/plan/images.h"

#define MAX_LINKS 64
#define MAX_TARGETS 1024

/* Launches in flight that may store addresses. */
static ARRAY(struct capture_op *) address_writers;
FORGET_AT_FORK(address_writers)

/* A scan tells that no address is left in memory, but not that no handle is. */
static void drop_links_inside(struct allocation *allocation, struct span addresses, uint64_t op,
                              bool keeps_handles)
{
    for (size_t i = allocation->links.count; i-- > 0;) {
        struct link *link = &allocation->links.items[i];
        if (link->op <= op && span_contains(addresses, link->span) &&
            !(keeps_handles && link->has_handles)) {
            array_free(&link->targets);
            array_remove(&allocation->links, i);
        }
    }
}

/* Takes over the link's targets. */
static void store_link(struct allocation *allocation, struct link *link)
{
    drop_links_inside(allocation, link->span, link->op, false);
    if (link->targets.count && allocation->links.count == MAX_LINKS) {
        array_free(&allocation->links.items[0].targets);
        array_remove(&allocation->links, 0);
    }
    if (!link->targets.count || !array_push(&allocation->links, *link))
        array_free(&link->targets);
}

static void add_handle(struct link *link, uint64_t handle)
{
    array_each (target, &link->targets)
        if (*target == handle)
            return;
    if (link->targets.count < MAX_TARGETS)
        link->has_handles |= array_push(&link->targets, handle);
}

static void add_target(struct link *link, uint64_t address)
{
    if (images_find_texture(NULL, address))
        add_handle(link, address);
    const struct allocation *allocation = memory_find_pointer(address);
    if (!allocation || allocation->tape.by_handle || link->targets.count == MAX_TARGETS)
        return;
    const struct live_buffer *bounds = buffers_find_pointer(allocation, address);
    struct span buffer = bounds ? bounds->addresses : allocation_addresses(allocation);
    for (size_t i = link->targets.count; i-- > 0;)
        if (link->targets.items[i] - buffer.begin < span_size(buffer))
            return;
    array_push(&link->targets, address);
}

void links_note_upload(const struct capture_op *op)
{
    struct allocation *allocation = memory_find(op->destination);
    if (!allocation)
        return;
    struct link link = {{op->destination, op->destination + op->upload.size}, .op = op->tape.id};
    struct cursor words = cursor_over(op->upload);
    cursor_take(&words, -op->destination % sizeof(uint64_t));
    while (cursor_left(&words) >= sizeof(uint64_t))
        add_target(&link, cursor_u64(&words));
    store_link(allocation, &link);
}

static void gather_target(void *link, uint64_t target, bool certain)
{
    if (certain)
        add_target(link, target);
}

void links_note_copy(uint64_t to, uint64_t from, uint64_t size)
{
    struct allocation *source = memory_find(from), *destination = memory_find(to);
    if (!source || !destination || !source->links.count)
        return;
    struct link link = {{to, to + size}, .op = objects_last_op()};
    links_visit(source, (struct span){from, from + size}, NULL, gather_target, &link);
    store_link(destination, &link);
}

void links_note_launch(struct capture_op *op)
{
    if (!op->may_store_addresses && op->addresses.count > 1 &&
        (op->kernel->writes_addresses || !op->kernel->results))
        op->may_store_addresses = array_push(&address_writers, op);
}

static void note_written(struct capture_op *op, struct allocation *allocation,
                         const struct tape_scan *scan)
{
    uint64_t base = allocation->tape.address;
    struct link link = {{base + scan->changed.begin, base + scan->changed.end}, .op = op->tape.id};
    if (scan->portable_after == scan->after) {
        if (scan->changed_chunks == divide_up(span_size(link.span), DIGEST_CHUNK_SIZE))
            drop_links_inside(allocation, link.span, link.op, true);
    } else if (op->kernel && scan->portable_delta != scan->delta &&
               span_size(link.span) <= LINKS_LARGEST_TABLE) {
        op->kernel->writes_addresses = true;
        array_each (address, &op->addresses)
            add_target(&link, *address);
        /* It wrote some of these chunks' bytes, which need not be those of an older table. */
        links_visit(allocation, link.span, NULL, gather_target, &link);
        store_link(allocation, &link);
    }
}

void links_note_result(struct capture_op *op, const struct tape_scan *scans)
{
    for (size_t i = 0; op->may_store_addresses && i < address_writers.count; i++) {
        if (address_writers.items[i] == op) {
            array_remove(&address_writers, i);
            op->may_store_addresses = false;
        }
    }
    for (uint32_t i = 0; scans && i < op->scanned; i++)
        if (scans[i].changed_chunks)
            note_written(op, range_allocation(&op->ranges.items[i]), &scans[i]);
}

static bool points_into(const struct capture_op *op, struct span addresses)
{
    array_each (address, &op->addresses)
        if (*address - addresses.begin < span_size(addresses))
            return true;
    return false;
}

void links_visit(const struct allocation *allocation, struct span addresses,
                 struct capture_stream *stream, link_visitor *visit, void *context)
{
    array_each (link, &allocation->links)
        if (span_overlaps(link->span, addresses))
            array_each (target, &link->targets)
                visit(context, *target, true);
    if (!stream || allocation->tape.by_handle || span_size(addresses) > LINKS_LARGEST_TABLE)
        return;
    array_each (writer, &address_writers)
        if (points_into(*writer, addresses) &&
            order_follows(&stream->order, &(*writer)->stream->order, (*writer)->tape.id))
            array_each (target, &(*writer)->addresses)
                visit(context, *target, false);
}

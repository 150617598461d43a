#include <stdio.h>

#include "base/text.h"
#include "tape/checkpoint.h"
#include "tape/ring/reader_state.h"

#define REASON_SIZE 160

struct ring_reader *ring_reader_open(uint64_t first_launch)
{
    struct ring_reader *ring = calloc(1, sizeof *ring);
    if (ring)
        ring->first_launch = first_launch;
    return ring;
}

void ring_reader_close(struct ring_reader *ring)
{
    if (!ring)
        return;
    map_free(&ring->allocation_ids);
    map_free(&ring->range_ids);
    map_free(&ring->last_ops);
    array_free(&ring->memory);
    array_free(&ring->precedents);
    array_free(&ring->made_up);
    array_free(&ring->scans);
    free(ring);
}

static bool malformed(const struct tape_reader *reader, struct error *error)
{
    return error_set(error, "%s: its checkpoint is malformed", log_view_path(reader->cursor.view));
}

/* Null for an id that the reader has not met. */
static struct followed_memory *memory_of(const struct ring_reader *ring, uint32_t id)
{
    return id && id <= ring->memory.count ? &ring->memory.items[id - 1] : NULL;
}

static bool read_digests(struct tape_reader *reader, struct error *error)
{
    struct ring_reader *ring = reader->ring;
    struct log_cursor lane = log_view_lane(reader->cursor.view, LOG_LANE_EVENTS, CHECKPOINT_LANE);
    struct log_record record;
    enum read_status status = log_next(&lane, &record, error);
    ring->lacks_digests = status != READ_ITEM || record.type != RECORD_DIGESTS;
    if (ring->lacks_digests)
        return status != READ_FAILED;
    struct cursor in = cursor_over(record.payload);
    while (cursor_left(&in) && !in.failed) {
        struct followed_memory *memory =
            memory_of(ring, ring_allocation_id(ring, (uint32_t)cursor_varint(&in)));
        uint64_t digest = cursor_u64(&in), portable = digest + cursor_varint(&in);
        if (memory && memory->real.is_live)
            memory->real = (struct memory_state){true, digest, portable};
    }
    return !in.failed || malformed(reader, error);
}

/* Those that the reader knows already are left as they are, unless it has missed something. */
static bool read_live_allocations(struct tape_reader *reader, bool after_hole, struct error *error)
{
    struct ring_reader *ring = reader->ring;
    for (;;) {
        struct log_cursor ahead = reader->cursor;
        struct log_record record;
        struct tape_event event;
        if (log_next(&ahead, &record, NULL) != READ_ITEM || record.type != RECORD_LIVE_ALLOCATION)
            return true;
        reader->cursor = ahead;
        struct cursor in = cursor_over(record.payload);
        bool has_op = cursor_varint(&in);
        record = (struct log_record){RECORD_ALLOCATION,
                                     bytes_of(in.bytes.data + in.position, cursor_left(&in))};
        uint32_t recorded = (uint32_t)cursor_varint(&in);
        if (!ring_allocation_id(ring, recorded) && !reader_define(reader, record, &event, error))
            return false;
        if (after_hole)
            memory_of(ring, ring_allocation_id(ring, recorded))->real.is_live = has_op;
    }
}

static bool enter_segment(struct tape_reader *reader, struct error *error)
{
    struct ring_reader *ring = reader->ring;
    reader->cursor =
        log_view_lane(log_view_segment(reader->log, ring->next_segment++), LOG_LANE_EVENTS, 0);
    struct log_record record = {0};
    if (log_next(&reader->cursor, &record, error) == READ_FAILED)
        return false;
    struct cursor in = cursor_over(record.payload);
    struct checkpoint checkpoint = checkpoint_decode(&in);
    if (record.type != RECORD_CHECKPOINT || in.failed || checkpoint.next_op <= reader->op.id)
        return malformed(reader, error);
    bool after_hole = checkpoint.next_op != reader->op.id + 1;
    for (size_t i = 0; after_hole && i < ring->memory.count; i++)
        ring->memory.items[i].real = (struct memory_state){0};
    ring->is_behind |= after_hole;
    if (after_hole)
        reader->marks.count = 0;
    ring->is_in_checkpoint = true;
    reader_restart(reader, checkpoint.next_op);
    reader->op.time = checkpoint.time;
    ring->dropped_launch = after_hole ? checkpoint.last_launch : ring->dropped_launch;
    return read_live_allocations(reader, after_hole, error) &&
           (!after_hole || read_digests(reader, error));
}

/* The ranges that are open at a checkpoint follow its allocations. A new one is an event. */
static enum read_status next_open_range(struct tape_reader *reader, struct tape_event *event,
                                        struct error *error)
{
    struct log_record record;
    for (struct log_cursor ahead = reader->cursor;
         log_next(&ahead, &record, NULL) == READ_ITEM && record.type == RECORD_OPEN_RANGE;) {
        struct cursor in = cursor_over(record.payload);
        reader->cursor = ahead;
        record.type = RECORD_RANGE;
        if (!ring_range_id(reader->ring, (uint32_t)cursor_varint(&in)))
            return reader_define(reader, record, event, error) ? READ_ITEM : READ_FAILED;
    }
    reader->ring->is_in_checkpoint = false;
    return READ_END;
}

static enum read_status next_recorded(struct tape_reader *reader, struct tape_event *event,
                                      struct error *error)
{
    struct ring_reader *ring = reader->ring;
    for (;;) {
        enum read_status status =
            ring->is_in_checkpoint ? next_open_range(reader, event, error) : READ_END;
        if (status == READ_END)
            status = reader_next_recorded(reader, event, error);
        if (status != READ_END || ring->next_segment == log_view_segment_count(reader->log))
            return status;
        if (!enter_segment(reader, error))
            return READ_FAILED;
    }
}

static void apply(struct ring_reader *ring, const struct tape_op *op, bool is_told)
{
    struct followed_memory *memory;
    if (op->type == TAPE_OP_ALLOC || op->type == TAPE_OP_FREE) {
        memory = memory_of(ring, op->allocation);
        memory->real.is_live = op->type == TAPE_OP_ALLOC;
        memory->told.is_live = is_told ? memory->real.is_live : memory->told.is_live;
    }
    for (uint32_t i = 0; i < op->scan_count; i++) {
        memory = memory_of(ring, op->scans[i].allocation);
        memory->real.digest += op->scans[i].delta;
        memory->real.portable += op->scans[i].portable_delta;
        if (is_told)
            memory->told = memory->real;
    }
}

static bool make_up(struct tape_reader *reader, struct tape_op op)
{
    op.is_made_up = true;
    op.time = reader->op.time;
    op.status = op_has_result(op.type) ? TAPE_STATUS_OBSERVED : TAPE_STATUS_UNOBSERVED;
    op.stack = op.fault = "";
    return array_push(&reader->ring->made_up, op);
}

static bool make_up_gap(struct tape_reader *reader)
{
    const struct ring_reader *ring = reader->ring;
    char *reason = arena_take(&reader->lasting, REASON_SIZE);
    if (!reason)
        return false;
    if (ring->first_launch)
        snprintf(reason, REASON_SIZE,
                 "only what both runs have kept is compared, from launch %s on",
                 text_count(ring->first_launch).text);
    else if (ring->dropped_launch > ring->told_launch)
        snprintf(reason, REASON_SIZE, "launches %s to %s were dropped, for --keep-last",
                 text_count(ring->told_launch + 1).text, text_count(ring->dropped_launch).text);
    else
        snprintf(reason, REASON_SIZE, "operations were dropped, for --keep-last");
    enum tape_gap_kind kind = ring->lacks_digests ? TAPE_GAP_UNFOLLOWED : TAPE_GAP_PAUSED;
    return make_up(reader, (struct tape_op){.type = TAPE_OP_GAP, .gap = {kind, reason}});
}

static bool make_up_memory(struct tape_reader *reader, uint32_t id)
{
    struct ring_reader *ring = reader->ring;
    struct followed_memory *memory = memory_of(ring, id);
    struct memory_state real = memory->real, told = memory->told;
    const struct tape_allocation *allocation = tape_allocation(reader, id);
    struct span whole = {0, allocation->size};
    memory->told = real;
    if (real.is_live != told.is_live &&
        !make_up(reader, (struct tape_op){.type = real.is_live ? TAPE_OP_ALLOC : TAPE_OP_FREE,
                                          .device = allocation->device,
                                          .allocation = id}))
        return false;
    return !real.is_live || real.digest == told.digest ||
           array_push(&ring->scans,
                      (struct tape_scan){.allocation = id,
                                         .read = whole,
                                         .changed_chunks =
                                             (uint32_t)divide_up(whole.end, DIGEST_CHUNK_SIZE),
                                         .changed = whole,
                                         .delta = real.digest - told.digest,
                                         .after = real.digest,
                                         .portable_delta = real.portable - told.portable,
                                         .portable_after = real.portable});
}

/* They take the last ids before `next_op`. */
static bool catch_up(struct tape_reader *reader, uint64_t next_op)
{
    struct ring_reader *ring = reader->ring;
    ring->made_up.count = ring->scans.count = ring->precedents.count = ring->next_made_up = 0;
    bool ok = make_up_gap(reader);
    for (uint32_t id = 1; ok && id <= ring->memory.count; id++)
        ok = make_up_memory(reader, id);
    ok = ok && make_up(reader, (struct tape_op){.type = TAPE_OP_SWEEP,
                                                .sweep = {TAPE_SWEEP_RESUME, ring->told_op,
                                                          ring->told_launch + 1,
                                                          .last_launch = ring->dropped_launch},
                                                .scans = ring->scans.items,
                                                .scan_count = (uint32_t)ring->scans.count});
    for (size_t i = 0, count = ring->made_up.count; i < count; i++)
        ring->made_up.items[i].id = MAX(next_op - MIN(next_op, count - i), ring->told_op + 1);
    /* The waits were dropped too, and without them all that is older would seem to race. */
    for (struct map_entry *entry = NULL; ok && (entry = map_next(&ring->last_ops, entry));)
        ok = array_push(&ring->precedents,
                        (struct tape_precedent){(uint32_t)entry->key, entry->value});
    ring->order = (struct tape_order){0, ring->precedents.items, (uint32_t)ring->precedents.count};
    ring->is_behind = ring->lacks_digests = false;
    ring->first_launch = 0;
    return ok;
}

/* Notes an operation that is about to be handed out. */
static bool tell(struct ring_reader *ring, const struct tape_op *op)
{
    apply(ring, op, true);
    ring->told_op = op->id;
    if (op->type == TAPE_OP_LAUNCH || op_is_state(op))
        ring->told_launch = op_is_state(op) ? op->sweep.last_launch : op->launch.number;
    return !op->stream || map_put(&ring->last_ops, op->stream, op->id);
}

static bool has_op(const struct tape_event *event)
{
    return event->type == TAPE_EVENT_OP || event->type == TAPE_EVENT_STATE;
}

/* Whether the event comes before the first launch that is wanted, and is dropped for that. */
static bool is_skipped(struct ring_reader *ring, const struct tape_event *event)
{
    if (!ring->first_launch)
        return false;
    if (!has_op(event))
        return event->type == TAPE_EVENT_ORDER || event->type == TAPE_EVENT_RELEASE;
    if (event->op->type == TAPE_OP_LAUNCH && event->op->launch.number >= ring->first_launch)
        return false;
    apply(ring, event->op, false);
    ring->is_behind = true;
    ring->dropped_launch = ring->first_launch - 1;
    return true;
}

/* False once all that was made up has been handed out. */
static bool next_made_up(struct ring_reader *ring, struct tape_event *event)
{
    if (ring->order.precedent_count && !ring->is_order_told) {
        *event = (struct tape_event){TAPE_EVENT_ORDER, .order = &ring->order};
        return ring->is_order_told = true;
    }
    if (ring->next_made_up == ring->made_up.count)
        return false;
    *event = (struct tape_event){TAPE_EVENT_OP, .op = &ring->made_up.items[ring->next_made_up++]};
    return true;
}

enum read_status ring_next(struct tape_reader *reader, struct tape_event *event,
                           struct error *error)
{
    struct ring_reader *ring = reader->ring;
    if (next_made_up(ring, event))
        return READ_ITEM;
    enum read_status status = READ_ITEM;
    if (ring->is_waiting)
        *event = ring->waiting;
    else
        while ((status = next_recorded(reader, event, error)) == READ_ITEM &&
               is_skipped(ring, event))
            continue;
    ring->is_waiting = false;
    bool is_op = status == READ_ITEM && has_op(event), ok = true;
    if (ring->is_behind && (is_op || status == READ_END)) {
        ring->is_waiting = is_op;
        ring->waiting = *event;
        ring->is_order_told = false;
        ok = catch_up(reader, reader->op.id + !is_op) && next_made_up(ring, event);
        status = READ_ITEM;
    } else if (is_op) {
        ring->first_launch = 0;
        ok = tell(ring, event->op);
    }
    return ok || error_no_memory(error) ? status : READ_FAILED;
}

#include "tape/ring/writer.h"

#include <errno.h>
#include <unistd.h>

#include "base/file.h"
#include "base/map.h"
#include "tape/ring/layout.h"

#define SEGMENTS 16

/*
 * An operation's result goes to the operation's segment, which stays open until it has them all.
 * Only then is it known what memory held as the next segment began.
 */
struct segment {
    uint64_t number, first_op;
    uint64_t length;       /* once it is closed */
    struct log_file *file; /* null then */
    struct log_lane events;
    uint64_t awaited;  /* results */
    struct map deltas; /* as in `digests` */
    ARRAY(uint32_t) freed;
};

/* The record of an allocation or a range that has not ended. */
struct living {
    uint32_t id;
    bool has_op; /* an allocation's record comes before its ALLOC */
    struct buffer record;
};

typedef ARRAY(struct living) living_list; /* sorted */

/* Segments, by number, that have a NaN of one kind. */
struct keeping {
    uint64_t first;
    uint64_t onset; /* the latest that follows one with none */
    uint64_t latest;
};

struct ring_writer {
    const char *folder;
    struct log_lane *lasting;
    uint64_t size;
    ARRAY(struct segment) segments; /* oldest first; the open ones are the last */
    living_list allocations, ranges;
    /* After the closed segments: by twice an allocation's id, and one more for the portable one. */
    struct map digests;
    struct keeping keepings[TAPE_KEEPINGS];
};

static bool fail(struct ring_writer *ring, int cause)
{
    log_file_stop(ring->lasting->file, cause);
    return false;
}

static bool append(struct ring_writer *ring, struct log_lane *lane, uint8_t type,
                   struct bytes payload)
{
    return log_append(lane, type, payload) || fail(ring, log_file_cause(lane->file));
}

static struct segment *newest(const struct ring_writer *ring)
{
    return &ring->segments.items[ring->segments.count - 1];
}

static void add_to(struct ring_writer *ring, struct map *sums, uint64_t key, uint64_t delta)
{
    uint64_t sum = map_get(sums, key) + delta;
    if (!sum)
        map_remove(sums, key);
    else if (!map_put(sums, key, sum))
        fail(ring, ENOMEM);
}

static void write_digests(struct ring_writer *ring, struct segment *segment)
{
    struct buffer record = {0};
    for (struct map_entry *entry = NULL; (entry = map_next(&ring->digests, entry));) {
        if (entry->key % 2)
            continue;
        buffer_varint(&record, entry->key / 2);
        buffer_u64(&record, entry->value);
        buffer_varint(&record, map_get(&ring->digests, entry->key + 1) - entry->value);
    }
    struct log_lane lane = log_lane_open(segment->file, LOG_LANE_EVENTS);
    if (!record.failed || fail(ring, ENOMEM))
        append(ring, &lane, RECORD_DIGESTS, buffer_bytes(&record));
    log_lane_close(&lane);
    buffer_free(&record);
}

static void let_go(struct segment *segment)
{
    log_lane_close(&segment->events);
    log_file_close(segment->file);
    segment->file = NULL;
    map_free(&segment->deltas);
    array_free(&segment->freed);
}

/* Of the oldest that is open, which must not be the newest. */
static void close_segment(struct ring_writer *ring, struct segment *segment)
{
    for (struct map_entry *entry = NULL; (entry = map_next(&segment->deltas, entry));)
        add_to(ring, &ring->digests, entry->key, entry->value);
    array_each (id, &segment->freed) {
        map_remove(&ring->digests, 2 * (uint64_t)*id);
        map_remove(&ring->digests, 2 * (uint64_t)*id + 1);
    }
    write_digests(ring, segment + 1);
    log_file_finish(segment->file);
    segment->length = log_file_length(segment->file);
    let_go(segment);
}

/* Those before `forced` are closed whatever they await, as after a kernel that never ends. */
static void close_segments(struct ring_writer *ring, const struct segment *forced)
{
    for (struct segment *segment = ring->segments.items; segment < newest(ring); segment++) {
        if (segment->file && segment->awaited && segment >= forced)
            return;
        if (segment->file)
            close_segment(ring, segment);
    }
}

static bool is_kept(const struct ring_writer *ring, const struct segment *segment)
{
    for (size_t i = 0; i < TAPE_KEEPINGS; i++)
        if (segment->number == ring->keepings[i].first ||
            segment->number == ring->keepings[i].onset)
            return true;
    return false;
}

static uint64_t length_of(const struct segment *segment)
{
    return segment->file ? log_file_length(segment->file) : segment->length;
}

/* Leaves room for the newest to fill, and to run over. The one before it always stays. */
static void drop_oldest(struct ring_writer *ring)
{
    uint64_t share = ring->size / SEGMENTS, filled = length_of(newest(ring));
    uint64_t total = log_file_length(ring->lasting->file) + MAX(share, filled) - filled + share;
    array_each (segment, &ring->segments)
        total += length_of(segment);
    for (size_t i = 0; total > ring->size && i + 2 < ring->segments.count;) {
        struct segment *segment = &ring->segments.items[i];
        char path[PATH_MAX];
        if (is_kept(ring, segment)) {
            i++;
            continue;
        }
        close_segments(ring, segment + 1);
        total -= segment->length;
        if (path_format(path, NULL, SEGMENT_PATH, ring->folder, segment->number))
            unlink(path);
        array_remove(&ring->segments, i);
    }
}

static bool write_checkpoint(struct ring_writer *ring, struct log_lane *events,
                             struct checkpoint checkpoint)
{
    struct buffer record = {0};
    checkpoint_encode(&record, checkpoint);
    bool ok = !record.failed && append(ring, events, RECORD_CHECKPOINT, buffer_bytes(&record));
    array_each (allocation, &ring->allocations) {
        buffer_clear(&record);
        buffer_varint(&record, allocation->has_op);
        buffer_append(&record, allocation->record.data, allocation->record.size);
        ok = ok && !record.failed &&
             append(ring, events, RECORD_LIVE_ALLOCATION, buffer_bytes(&record));
    }
    array_each (range, &ring->ranges)
        ok = ok && append(ring, events, RECORD_OPEN_RANGE, buffer_bytes(&range->record));
    buffer_free(&record);
    return ok || fail(ring, ENOMEM);
}

static bool begin_segment(struct ring_writer *ring, struct checkpoint checkpoint)
{
    struct segment segment = {.number = ring->segments.count ? newest(ring)->number + 1 : 1,
                              .first_op = checkpoint.next_op = MAX(checkpoint.next_op, 1)};
    char draft[PATH_MAX], path[PATH_MAX];
    errno = ENAMETOOLONG;
    if (!path_format(draft, NULL, SEGMENT_DRAFT_PATH, ring->folder) ||
        !path_format(path, NULL, SEGMENT_PATH, ring->folder, segment.number) ||
        !array_reserve(&ring->segments, ring->segments.count + 1) ||
        !(segment.file = log_file_create(draft, NULL, NULL)))
        return fail(ring, errno);
    log_file_set_quota(segment.file, ring->size / SEGMENTS);
    segment.events = log_lane_open(segment.file, LOG_LANE_EVENTS);
    if (write_checkpoint(ring, &segment.events, checkpoint) &&
        (log_file_rename(segment.file, path, NULL) || fail(ring, errno))) {
        log_file_set_newest_segment(ring->lasting->file, segment.number);
        /* Else a checkpoint that is large enough would fill each segment by itself. */
        log_file_set_quota(segment.file,
                           MAX(ring->size / SEGMENTS, 2 * log_file_length(segment.file)));
        return array_push(&ring->segments, segment);
    }
    let_go(&segment);
    unlink(draft);
    return false;
}

struct ring_writer *ring_writer_create(const char *folder, struct log_lane *lasting, uint64_t size)
{
    struct ring_writer *ring = malloc(sizeof *ring);
    if (!ring) {
        log_file_stop(lasting->file, ENOMEM);
        return NULL;
    }
    *ring = (struct ring_writer){folder, lasting, .size = size};
    log_file_set_quota(lasting->file, size / SEGMENTS);
    if (begin_segment(ring, (struct checkpoint){0}))
        return ring;
    ring_writer_close(ring);
    return NULL;
}

void ring_writer_finish(struct ring_writer *ring)
{
    array_each (segment, &ring->segments)
        if (segment->file)
            log_file_finish(segment->file);
}

static void free_living(living_list *list)
{
    array_each (living, list)
        buffer_free(&living->record);
    array_free(list);
}

void ring_writer_close(struct ring_writer *ring)
{
    if (!ring)
        return;
    array_each (segment, &ring->segments)
        let_go(segment);
    array_free(&ring->segments);
    free_living(&ring->allocations);
    free_living(&ring->ranges);
    map_free(&ring->digests);
    free(ring);
}

struct log_file *ring_writer_log(const struct ring_writer *ring)
{
    return newest(ring)->file;
}

bool ring_writer_turn(struct ring_writer *ring, struct checkpoint checkpoint)
{
    if (!log_file_is_full(newest(ring)->file) || log_file_cause(ring->lasting->file))
        return false;
    int saved_errno = errno;
    bool turned = begin_segment(ring, checkpoint);
    close_segments(ring, ring->segments.items);
    drop_oldest(ring);
    errno = saved_errno;
    return turned;
}

/* Null if it is closed. */
static struct segment *segment_of(const struct ring_writer *ring, uint64_t op)
{
    for (size_t i = ring->segments.count; i-- > 0 && ring->segments.items[i].file;)
        if (op >= ring->segments.items[i].first_op)
            return &ring->segments.items[i];
    return NULL;
}

static int by_id(const void *key, const void *item)
{
    uint64_t a = *(const uint64_t *)key, b = ((const struct living *)item)->id;
    return (a > b) - (a < b);
}

static struct living *find_living(const living_list *list, uint64_t id)
{
    return list->count ? bsearch(&id, list->items, list->count, sizeof *list->items, by_id) : NULL;
}

/* The records of allocations and ranges, and of their ends, begin with the id. */
static uint32_t id_in(struct bytes payload)
{
    struct cursor in = cursor_over(payload);
    return (uint32_t)cursor_varint(&in);
}

static void begin_living(struct ring_writer *ring, living_list *list, struct bytes payload)
{
    struct living living = {.id = id_in(payload)};
    buffer_append(&living.record, payload.data, payload.size);
    if (!living.record.failed && array_push(list, living))
        return;
    buffer_free(&living.record);
    fail(ring, ENOMEM);
}

static void end_living(living_list *list, uint32_t id)
{
    struct living *living = find_living(list, id);
    if (living) {
        buffer_free(&living->record);
        array_remove(list, (size_t)(living - list->items));
    }
}

static void note_op(struct ring_writer *ring, const struct tape_op *op)
{
    struct living *made =
        op->type == TAPE_OP_ALLOC ? find_living(&ring->allocations, op->allocation) : NULL;
    if (made)
        made->has_op = true;
    newest(ring)->awaited += op_has_result(op->type);
    if (op->type != TAPE_OP_FREE)
        return;
    end_living(&ring->allocations, op->allocation);
    if (!array_push(&newest(ring)->freed, op->allocation))
        fail(ring, ENOMEM);
}

/* What a dropped operation wrote still counts for the digests that later segments begin with. */
static void append_late(struct ring_writer *ring, struct log_record record,
                        const struct tape_op *op)
{
    struct segment *segment = segment_of(ring, op->id);
    struct map *deltas = segment ? &segment->deltas : &ring->digests;
    for (uint32_t i = 0; record.type == RECORD_RESULT && i < op->scan_count; i++) {
        const struct tape_scan *scan = &op->scans[i];
        if (scan->changed_chunks) {
            add_to(ring, deltas, 2 * (uint64_t)scan->allocation, scan->delta);
            add_to(ring, deltas, 2 * (uint64_t)scan->allocation + 1, scan->portable_delta);
        }
    }
    if (!segment)
        return;
    append(ring, &segment->events, record.type, record.payload);
    segment->awaited -= record.type == RECORD_RESULT;
    if (segment != newest(ring)) {
        close_segments(ring, ring->segments.items);
        drop_oldest(ring);
    }
}

void ring_writer_append(struct ring_writer *ring, struct log_record record,
                        const struct tape_op *op)
{
    if (log_file_cause(ring->lasting->file))
        return;
    switch (record.type) {
    case RECORD_OP:
        note_op(ring, op);
        break;
    case RECORD_ALLOCATION:
        begin_living(ring, &ring->allocations, record.payload);
        break;
    case RECORD_RANGE:
        begin_living(ring, &ring->ranges, record.payload);
        break;
    case RECORD_RANGE_END:
        end_living(&ring->ranges, id_in(record.payload));
        break;
    case RECORD_ORDER:
    case RECORD_RELEASE:
    case RECORD_MARK:
        break;
    default:
        if (op)
            append_late(ring, record, op);
        else if (append(ring, ring->lasting, record.type, record.payload))
            drop_oldest(ring);
        return;
    }
    append(ring, &newest(ring)->events, record.type, record.payload);
}

void ring_writer_keep(struct ring_writer *ring, uint64_t op, enum tape_keeping reason)
{
    const struct segment *segment = segment_of(ring, op);
    struct keeping *keeping = &ring->keepings[reason];
    if (!segment)
        return;
    keeping->first = keeping->first ?: segment->number;
    if (segment->number > keeping->latest + 1 || reason >= TAPE_KEEP_CAUGHT)
        keeping->onset = segment->number;
    keeping->latest = MAX(keeping->latest, segment->number);
}

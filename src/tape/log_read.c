#include <inttypes.h>
#include <sys/mman.h>

#include "base/array.h"
#include "base/file.h"
#include "base/map.h"
#include "base/numbers.h"
#include "tape/log_layout.h"

#define MAX_LANES (1 << 20)

struct block {
    uint64_t offset;
    uint32_t size;
    uint32_t next; /* in its lane, from 1 */
};

struct log_view {
    char *path;
    struct bytes file;
    uint64_t header_size, length, newest_segment;
    enum log_ending ending;
    ARRAY(struct block) blocks;
    struct map first_blocks;
    uint32_t lanes[LOG_LANE_KINDS];
    ARRAY(struct log_view *) segments;
    _Atomic unsigned holds; /* beyond the first */
};

static uint64_t lane_key(uint32_t kind, uint32_t lane)
{
    return (uint64_t)kind << 32 | lane;
}

static bool damaged(const struct log_view *view, uint64_t offset, struct error *error)
{
    return error_set(error, "%s: damaged at byte %" PRIu64, view->path, offset);
}

static bool all_zero(struct bytes bytes)
{
    return !bytes.size || (!bytes.data[0] && !memcmp(bytes.data, bytes.data + 1, bytes.size - 1));
}

/* Pages that have been read are let go, so that memory use does not follow the tape's length. */
static void release_pages(const struct log_view *view, uint64_t offset, uint64_t size)
{
    madvise((void *)(view->file.data + offset), size, MADV_DONTNEED);
}

void log_view_rest(const struct log_view *view)
{
    release_pages(view, 0, view->file.size);
}

static bool read_header(struct log_view *view, struct error *error)
{
    struct log_header header;
    struct cursor cursor = cursor_over(view->file);
    cursor_read(&cursor, &header, sizeof header);
    if (view->file.size && memcmp(view->file.data, LOG_MAGIC, MIN(view->file.size, 8)) != 0)
        return error_set(error, "%s: not a kerntape log, or damaged at its start", view->path);
    if (cursor.failed)
        return error_set(error, "%s: cut off inside its header", view->path);
    view->header_size = header.size;
    view->length = log_state_length(header.state);
    view->ending = log_state_ending(header.state);
    if (!checksum_matches(header.checksum, log_header_checksum(&header)))
        return damaged(view, 0, error);
    if (header.version > LOG_FORMAT_VERSION)
        return error_set(error, "%s: format version %u needs a newer kerntape; this one reads %d",
                         view->path, header.version, LOG_FORMAT_VERSION);
    if (!checksum_matches(header.state, log_state(view->length, view->ending)) ||
        view->ending > LOG_UNSWEPT || header.size < sizeof header || header.size > view->length)
        return damaged(view, offsetof(struct log_header, state), error);
    view->newest_segment = log_checked_value(header.newest_segment);
    if (header.newest_segment &&
        !checksum_matches(header.newest_segment, log_checked_word(view->newest_segment)))
        return damaged(view, offsetof(struct log_header, newest_segment), error);
    /* Its writer may have added a block since the file was mapped. */
    if (view->file.size < view->length) {
        file_unmap(view->file);
        view->file = bytes_of(NULL, 0);
        if (!file_map(view->path, &view->file, error))
            return false;
    }
    if (view->file.size < view->length)
        return error_set(error, "%s: cut off after %zu of %" PRIu64 " bytes", view->path,
                         view->file.size, view->length);
    return true;
}

static bool index_block(struct log_view *view, struct cursor *cursor, struct map *last_blocks,
                        struct error *error)
{
    uint64_t offset = cursor->position;
    struct log_block_header header;
    cursor_read(cursor, &header, sizeof header);
    cursor_seek(cursor, offset + header.size);
    if (cursor->failed || !checksum_matches(header.checksum, log_block_checksum(&header, offset)) ||
        header.size < sizeof header || header.lane >= MAX_LANES)
        return damaged(view, offset, error);
    if (header.kind >= LOG_LANE_KINDS)
        return true; /* a later release's */
    if (!array_push(&view->blocks, (struct block){offset, header.size, 0}))
        return error_no_memory(error);
    uint64_t key = lane_key(header.kind, header.lane), last = map_get(last_blocks, key);
    if (last)
        view->blocks.items[last - 1].next = view->blocks.count;
    view->lanes[header.kind] = MAX(view->lanes[header.kind], header.lane + 1);
    if (view->blocks.count % 64 == 0)
        release_pages(view, 0, offset);
    return (map_put(last_blocks, key, view->blocks.count) &&
            (last || map_put(&view->first_blocks, key, view->blocks.count))) ||
           error_no_memory(error);
}

/* Ends the block after the records that are whole now. Damage is left for a cursor to meet. */
static void freeze(const struct log_view *view, struct block *block)
{
    struct cursor records = cursor_over(bytes_of(view->file.data + block->offset, block->size));
    cursor_seek(&records, sizeof(struct log_block_header));
    while (!records.failed) {
        size_t position = records.position;
        uint64_t header = cursor_u64(&records);
        if (header & LOG_RUN)
            return;
        if (!header || header == log_torn_header((uint32_t)header >> 8)) {
            block->size = (uint32_t)position;
            return;
        }
        cursor_take(&records, (uint32_t)header >> 8);
    }
}

static bool index_blocks(struct log_view *view, struct error *error)
{
    struct cursor cursor = cursor_over(bytes_of(view->file.data, view->length));
    cursor_seek(&cursor, view->header_size);
    struct map last_blocks = {0};
    bool whole = true;
    while (whole && cursor_left(&cursor))
        whole = index_block(view, &cursor, &last_blocks, error);
    for (struct map_entry *last = NULL; (last = map_next(&last_blocks, last));)
        if (whole && view->ending != LOG_FINISHED && last->key >> 32 == LOG_LANE_EVENTS)
            freeze(view, &view->blocks.items[last->value - 1]);
    map_free(&last_blocks);
    return whole;
}

bool log_is_foreign(const char *path)
{
    struct bytes file;
    if (!file_map(path, &file, NULL))
        return true;
    struct bytes start = bytes_of(file.data, MIN(file.size, strlen(LOG_MAGIC)));
    bool foreign = !all_zero(start) && memcmp(start.data, LOG_MAGIC, start.size) != 0;
    file_unmap(file);
    return foreign;
}

struct log_view *log_view_open(const char *path, struct error *error)
{
    struct log_view *view = calloc(1, sizeof *view);
    if (((view && (view->path = strdup(path))) || error_no_memory(error)) &&
        file_map(path, &view->file, error) && read_header(view, error) && index_blocks(view, error))
        return view;
    log_view_close(view);
    return NULL;
}

struct log_view *log_view_hold(struct log_view *view)
{
    view->holds++;
    return view;
}

bool log_view_add_segment(struct log_view *view, struct log_view *segment)
{
    return array_push(&view->segments, segment);
}

uint64_t log_view_newest_segment(const struct log_view *view)
{
    return view->newest_segment;
}

size_t log_view_segment_count(const struct log_view *view)
{
    return view->segments.count;
}

struct log_view *log_view_segment(const struct log_view *view, size_t index)
{
    return view->segments.items[index];
}

void log_view_close(struct log_view *view)
{
    if (!view || view->holds--)
        return;
    array_each (segment, &view->segments)
        log_view_close(*segment);
    array_free(&view->segments);
    file_unmap(view->file);
    array_free(&view->blocks);
    map_free(&view->first_blocks);
    free(view->path);
    free(view);
}

const char *log_view_path(const struct log_view *view)
{
    return view->path;
}

enum log_ending log_view_ending(const struct log_view *view)
{
    return view->ending;
}

uint32_t log_view_lane_count(const struct log_view *view, enum log_lane_kind kind)
{
    uint32_t count = view->lanes[kind];
    for (size_t i = 0; kind == LOG_LANE_CALLS && i < view->segments.count; i++)
        count += view->segments.items[i]->lanes[kind];
    return count;
}

struct log_cursor log_view_lane(struct log_view *view, enum log_lane_kind kind, uint32_t lane)
{
    const struct log_view *whole = view;
    for (size_t i = 0;
         kind == LOG_LANE_CALLS && lane >= view->lanes[kind] && i < whole->segments.count; i++) {
        lane -= view->lanes[kind];
        view = whole->segments.items[i];
    }
    return (struct log_cursor){.view = view,
                               .kind = kind,
                               .lane = lane,
                               .next_block = map_get(&view->first_blocks, lane_key(kind, lane))};
}

static uint64_t offset_of(const struct log_cursor *cursor)
{
    return (uint64_t)(cursor->block.bytes.data - cursor->view->file.data) + cursor->block.position;
}

static void enter_block(struct log_cursor *cursor, const struct block *block)
{
    cursor->block = cursor_over(bytes_of(cursor->view->file.data + block->offset, block->size));
    cursor_seek(&cursor->block, sizeof(struct log_block_header));
    cursor->next_block = block->next;
}

static bool enter_next_block(struct log_cursor *cursor)
{
    const struct log_view *view = cursor->view;
    if (cursor->block.bytes.data) {
        /* A fault maps its neighbours too, so what was passed just before goes with it. */
        uint64_t end = offset_of(cursor), begin = end - MIN(end, 4 * MIB);
        release_pages(view, begin, end - begin);
    }
    cursor->block = cursor->run = cursor_over(bytes_of(NULL, 0));
    if (!cursor->next_block)
        return false;
    enter_block(cursor, &view->blocks.items[cursor->next_block - 1]);
    return true;
}

/* After the last record come zeros; in a lane's last block, a writer may also still be at work. */
static bool skip_unused(struct log_cursor *cursor)
{
    struct bytes rest = cursor_take(&cursor->block, cursor_left(&cursor->block));
    return all_zero(rest) || (!cursor->next_block && cursor->view->ending == LOG_INTERRUPTED);
}

static struct bytes take_piece(struct cursor *run)
{
    return cursor_take(run, cursor_u8(run));
}

static bool enter_run(struct log_cursor *cursor, uint64_t header, struct bytes pieces)
{
    uint64_t sum = 0;
    struct cursor run = cursor_over(pieces);
    while (cursor_left(&run) && !run.failed)
        sum = checksum_of(take_piece(&run), sum);
    uint64_t expected = log_run_header((uint8_t)header, pieces.size, sum);
    bool is_growing = header == (expected ^ LOG_RUN_GROWING);
    if (run.failed || !(is_growing || checksum_matches(header, expected)))
        return false;
    if (is_growing)
        cursor_take(&cursor->block, cursor_left(&cursor->block));
    cursor->run = cursor_over(pieces);
    cursor->run_header = header;
    return true;
}

/* If so, what seems to follow the run is more of it, from a writer that is still at work. */
static bool run_has_grown(const struct log_cursor *cursor)
{
    const uint8_t *pieces = cursor->run.bytes.data;
    return pieces && memcmp(pieces - LOG_RECORD_HEADER_SIZE, &cursor->run_header,
                            LOG_RECORD_HEADER_SIZE) != 0;
}

/* False if it is damaged. The type is left 0 unless this is a whole, plain record. */
static bool take_record(struct log_cursor *cursor, struct log_record *record)
{
    struct cursor ahead = cursor->block;
    uint64_t header = cursor_u64(&ahead);
    *record = (struct log_record){0};
    if (run_has_grown(cursor)) {
        cursor_take(&cursor->block, cursor_left(&cursor->block));
        return true;
    }
    if (!header)
        return skip_unused(cursor);
    uint8_t type = (uint8_t)header;
    struct bytes payload = cursor_take(&ahead, (uint32_t)header >> 8);
    if (ahead.failed)
        return false;
    cursor->block = ahead;
    if (type & LOG_RUN)
        return enter_run(cursor, header, payload);
    *record = (struct log_record){type, payload};
    return checksum_matches(header, type ? log_record_header(type, payload)
                                         : log_torn_header(payload.size));
}

enum read_status log_next(struct log_cursor *cursor, struct log_record *record, struct error *error)
{
    while (!cursor_left(&cursor->run)) {
        if (!cursor_left(&cursor->block) && !enter_next_block(cursor))
            return READ_END;
        uint64_t offset = offset_of(cursor);
        if (!take_record(cursor, record)) {
            damaged(cursor->view, offset, error);
            return READ_FAILED;
        }
        if (record->type)
            return READ_ITEM;
    }
    *record = (struct log_record){(uint8_t)cursor->run_header & ~LOG_RUN, take_piece(&cursor->run)};
    return READ_ITEM;
}

void log_pass_over(struct log_cursor *cursor, uint64_t types)
{
    for (struct cursor ahead = cursor->block; !cursor->run.bytes.data; cursor->block = ahead) {
        uint64_t header = cursor_u64(&ahead);
        cursor_take(&ahead, (uint32_t)header >> 8);
        if (ahead.failed || (uint8_t)header >= 64 || !(types >> (uint8_t)header & 1))
            return;
    }
}

bool log_move_to(struct log_cursor *cursor, uint64_t place)
{
    const struct log_view *view = cursor->view;
    while (!cursor->block.bytes.data || place > offset_of(cursor) + cursor_left(&cursor->block)) {
        if (!cursor->next_block)
            return false;
        enter_block(cursor, &view->blocks.items[cursor->next_block - 1]);
    }
    if (place < offset_of(cursor))
        return false;
    cursor_take(&cursor->block, place - offset_of(cursor));
    return true;
}

bool log_view_verify(struct log_view *view, uint64_t *records, struct error *error)
{
    size_t used = sizeof(struct log_header);
    if (!all_zero(bytes_of(view->file.data + used, view->header_size - used)))
        return damaged(view, used, error);
    /* A writer that was stopped may have added a block that its header does not count yet. */
    if (view->ending == LOG_FINISHED &&
        !all_zero(bytes_of(view->file.data + view->length, view->file.size - view->length)))
        return damaged(view, view->length, error);
    for (struct map_entry *lane = NULL; (lane = map_next(&view->first_blocks, lane));) {
        struct log_cursor cursor = log_view_lane(view, lane->key >> 32, (uint32_t)lane->key);
        struct log_record record;
        enum read_status status;
        while ((status = log_next(&cursor, &record, error)) == READ_ITEM)
            ++*records;
        if (status == READ_FAILED)
            return false;
    }
    array_each (segment, &view->segments)
        if (!log_view_verify(*segment, records, error))
            return false;
    return true;
}

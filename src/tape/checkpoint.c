#include "tape/checkpoint.h"

#include <errno.h>

#include "tape/reader_state.h"

void checkpoint_write(struct checkpoint_writer *writer, struct log_lane *events)
{
    struct buffer record = {0};
    checkpoint_encode(&record, writer->next);
    if (!record.failed && log_append(events, RECORD_CHECKPOINT, buffer_bytes(&record))) {
        buffer_varint(&record, log_lane_place(events));
        buffer_varint(&record, writer->has_definitions);
        if (!writer->places.file)
            writer->places = log_lane_open(events->file, LOG_LANE_EVENTS);
        if (!record.failed)
            log_append(&writer->places, RECORD_CHECKPOINT_PLACE, buffer_bytes(&record));
    }
    if (record.failed)
        log_file_stop(events->file, ENOMEM);
    writer->has_definitions = false;
    buffer_free(&record);
}

/* Reads the definitions from the cursor up to the next checkpoint. */
static bool read_definitions(struct tape_reader *reader, struct error *error)
{
    static const uint64_t passed_over = 1 << RECORD_OP | 1 << RECORD_RESULT |
                                        1 << RECORD_SNAPSHOTS | 1 << RECORD_SKETCHES |
                                        1 << RECORD_ORDER | 1 << RECORD_RELEASE;
    struct log_record record;
    struct tape_event event;
    enum read_status status;
    for (log_pass_over(&reader->cursor, passed_over);
         (status = log_next(&reader->cursor, &record, error)) == READ_ITEM &&
         record.type != RECORD_CHECKPOINT;
         log_pass_over(&reader->cursor, passed_over))
        if (!reader_define(reader, record, &event, error))
            return false;
    return status != READ_FAILED;
}

bool tape_reader_seek(struct tape_reader *reader, uint64_t op, uint64_t launch, struct error *error)
{
    if (reader->ring || log_view_lane_count(reader->log, LOG_LANE_EVENTS) <= CHECKPOINT_LANE)
        return true;
    struct log_cursor places = log_view_lane(reader->log, LOG_LANE_EVENTS, CHECKPOINT_LANE);
    struct log_record record;
    enum read_status status;
    while ((status = log_next(&places, &record, error)) == READ_ITEM) {
        if (record.type != RECORD_CHECKPOINT_PLACE)
            continue;
        struct cursor in = cursor_over(record.payload);
        struct checkpoint checkpoint = checkpoint_decode(&in);
        struct log_cursor there = reader->cursor;
        /* In a log that is being written, the list may run ahead of the events. */
        if (checkpoint.next_op > op || checkpoint.last_launch >= launch ||
            !log_move_to(&there, cursor_varint(&in)) || in.failed)
            break;
        if (cursor_varint(&in) && !read_definitions(reader, error))
            return false;
        reader->cursor = there;
        reader_restart(reader, checkpoint.next_op);
    }
    return status != READ_FAILED;
}

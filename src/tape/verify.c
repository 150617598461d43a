#include "tape/reader_state.h"

static bool is_stored(struct tape_reader *reader, uint64_t key, struct error *error)
{
    return !key || pack_has(reader->packs, key, error);
}

static bool memory_is_stored(struct tape_reader *reader, struct tape_blob list, struct error *error)
{
    if (!list.key)
        return true;
    if (!is_stored(reader, list.key, error) || !reader_load_list(reader, list, error))
        return false;
    for (struct cursor keys = cursor_over(buffer_bytes(&reader->list)); cursor_left(&keys);)
        if (!is_stored(reader, cursor_u64(&keys), error))
            return false;
    return true;
}

static bool event_is_whole(struct tape_reader *reader, const struct tape_event *event,
                           struct error *error)
{
    bool whole = true;
    if (event->type == TAPE_EVENT_MODULE)
        whole = is_stored(reader, event->module->image.key, error);
    if (event->type == TAPE_EVENT_SOURCE)
        for (uint32_t i = 0; whole && i < event->source->file_count; i++)
            whole = is_stored(reader, event->source->files[i].blob.key, error);
    if (event->type == TAPE_EVENT_OP)
        for (uint32_t i = 0; whole && i < event->op->snapshot_count; i++)
            whole = memory_is_stored(reader, event->op->snapshots[i].before, error) &&
                    memory_is_stored(reader, event->op->snapshots[i].after, error);
    return whole;
}

static bool verify_events(struct tape_reader *reader, uint64_t *operations, struct error *error)
{
    struct tape_event event;
    enum read_status status;
    while ((status = tape_next(reader, &event, error)) == READ_ITEM) {
        if (!event_is_whole(reader, &event, error))
            return false;
        *operations += event.type == TAPE_EVENT_OP;
    }
    return status == READ_END;
}

bool tape_verify(const struct tape *tape, size_t process, struct tape_totals *totals,
                 struct error *error)
{
    *totals = (struct tape_totals){0};
    struct tape_reader *reader = tape_reader_open(tape, process, error);
    bool whole = reader && log_view_verify(reader->log, &totals->records, error) &&
                 reader_open_packs(reader, error) &&
                 pack_verify(reader->packs, &totals->blobs, &totals->bytes, error) &&
                 verify_events(reader, &totals->operations, error);
    if (whole)
        totals->ending = log_view_ending(reader->log);
    tape_reader_close(reader);
    return whole;
}

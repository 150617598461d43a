#include "analysis/diff/align/window.h"

#include <stdlib.h>

static void entry_list_append(struct entry_list *list, struct entry *entry)
{
    entry->previous = list->last;
    *(list->last ? &list->last->next : &list->first) = entry;
    list->last = entry;
}

void entry_list_remove(struct entry_list *list, struct entry *entry)
{
    *(entry->previous ? &entry->previous->next : &list->first) = entry->next;
    *(entry->next ? &entry->next->previous : &list->last) = entry->previous;
    entry->next = entry->previous = NULL;
}

void window_release(struct window *window, struct entry *entry)
{
    if (!entry)
        return;
    feed_give_back(window->feed, entry->step);
    entry->next = window->spare;
    window->spare = entry;
}

struct lane *window_lane(struct window *window, uint64_t key)
{
    if (window->latest_lane && window->latest_lane->key == key)
        return window->latest_lane;
    struct lane *lane = map_get_pointer(&window->lanes, key);
    if (!lane) {
        lane = calloc(1, sizeof *lane);
        if (!lane || !map_put_pointer(&window->lanes, key, lane)) {
            free(lane);
            return NULL;
        }
        lane->key = key;
        lane->profile = window->survey ? survey_lane(window->survey, window->side, key) : NULL;
    }
    return window->latest_lane = lane;
}

/* A look at host memory belongs to its thread's next operation, however threads interleave. */
static void adopt_host_writes(struct window *window, struct entry *entry)
{
    struct entry_list adopted = {0};
    for (struct entry *write = window->host_writes.first, *next; write; write = next) {
        next = write->next;
        if (write->op->thread == entry->op->thread) {
            entry_list_remove(&window->host_writes, write);
            entry_list_append(&adopted, write);
        }
    }
    entry->host_writes = adopted.first;
}

/* Takes over the step. */
static bool add(struct window *window, struct flow_step *step)
{
    const struct tape_op *op = step->op;
    enum lane_grain grain = window->survey ? window->survey->grain : LANE_OF_THREAD;
    struct entry *entry = window->spare ?: calloc(1, sizeof *entry);
    if (!entry) {
        feed_give_back(window->feed, step);
        return false;
    }
    window->spare = entry->next;
    *entry = (struct entry){.step = step, .op = op};
    if (op->type == TAPE_OP_FREE ||
        (op_is_work(op) && !(entry->lane = window_lane(window, lane_key(op, grain))))) {
        window_release(window, entry);
        return op->type == TAPE_OP_FREE;
    }
    window->operations++;
    if (op->type == TAPE_OP_LAUNCH)
        window->launches = MAX(window->launches, op->launch.number);
    if (!entry->lane) {
        entry_list_append(op->type == TAPE_OP_HOST_WRITE ? &window->host_writes : &window->notes,
                          entry);
        return true;
    }
    struct lane *lane = entry->lane;
    entry->keys = keys_of(&window->keys, op);
    adopt_host_writes(window, entry);
    entry_list_append(&window->work, entry);
    *(lane->last ? &lane->last->next_in_lane : &lane->first) = entry;
    lane->last = entry;
    lane->read++;
    lane->held++;
    window->work_count++;
    return true;
}

bool window_fill(struct window *window, size_t count, struct error *error)
{
    while (window->work_count < count && !window->ended) {
        struct flow_step *step;
        enum read_status status = feed_next(window->feed, &step, error);
        window->ended = status != READ_ITEM;
        if (status == READ_FAILED)
            return false;
        if (status == READ_ITEM && !add(window, step))
            return error_no_memory(error);
    }
    return true;
}

bool window_fill_lane(struct window *window, const struct lane *lane, size_t count, size_t limit,
                      struct error *error)
{
    while (lane->held < count && lane_unread(lane) && window->work_count < limit && !window->ended)
        if (!window_fill(window, window->work_count + 1, error))
            return false;
    return true;
}

void window_take(struct window *window, struct entry *entry)
{
    entry_list_remove(&window->work, entry);
    window->work_count--;
    entry->lane->held--;
    struct entry *previous = NULL;
    for (struct entry *other = entry->lane->first; other != entry; other = other->next_in_lane)
        previous = other;
    *(previous ? &previous->next_in_lane : &entry->lane->first) = entry->next_in_lane;
    if (!entry->next_in_lane)
        entry->lane->last = previous;
}

static void free_entries(struct window *window, struct entry *entry)
{
    for (struct entry *next; entry; entry = next) {
        next = entry->next;
        free_entries(window, entry->host_writes);
        window_release(window, entry);
    }
}

void window_free(struct window *window)
{
    free_entries(window, window->work.first);
    free_entries(window, window->notes.first);
    free_entries(window, window->host_writes.first);
    for (struct map_entry *entry = NULL; (entry = map_next(&window->lanes, entry));)
        free(entry->pointer);
    map_free(&window->lanes);
    for (struct entry *entry; (entry = window->spare);) {
        window->spare = entry->next;
        free(entry);
    }
    feed_close(window->feed);
    key_maker_free(&window->keys);
}

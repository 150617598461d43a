/* A parameter is known by name once its model has run, which is after it was given its values. */
#include "analysis/values/buffers.h"

#define MOST_READ 200000

struct search {
    const struct tape_reader *reader;
    const struct op_buffer *buffer;
};

static uint64_t element_count(const struct tape_tensor *tensor)
{
    uint64_t count = 1;
    for (uint32_t i = 0; i < tensor->rank; i++)
        count *= tensor->shape[i];
    return count;
}

static const char *name_at(const struct search *search, uint32_t allocation, uint64_t offset,
                           uint32_t id)
{
    const struct op_buffer *buffer = search->buffer;
    const struct tape_tensor *tensor = tape_tensor(search->reader, id);
    bool is_same = tensor && allocation == buffer->allocation && offset == buffer->offset &&
                   element_count(tensor) == element_count(buffer->tensor);
    return is_same && *tensor->name ? tensor->name : NULL;
}

static const char *name_in(const struct search *search, const struct tape_op *op)
{
    const char *name = NULL;
    for (uint32_t i = 0; op->type == TAPE_OP_LAUNCH && i < op->launch.pointer_count && !name; i++) {
        const struct tape_pointer *pointer = &op->launch.pointers[i];
        name = name_at(search, pointer->allocation, pointer->offset, pointer->tensor);
    }
    return name;
}

/* After a gap, the memory may be another tensor's. */
static bool ends_life(const struct op_buffer *buffer, const struct tape_event *event)
{
    if (event->type == TAPE_EVENT_RELEASE)
        return event->release->allocation == buffer->allocation &&
               buffer->offset - event->release->offset < event->release->size;
    return event->type == TAPE_EVENT_OP &&
           ((event->op->type == TAPE_OP_FREE && event->op->allocation == buffer->allocation) ||
            (event->op->type == TAPE_OP_GAP && event->op->gap.kind == TAPE_GAP_PAUSED));
}

static void give_name(struct view *view, struct op_buffer *buffer, const char *name)
{
    size_t size = strlen(name) + 1;
    struct tape_tensor *named = arena_take(&view->arena, sizeof *named + size);
    if (!named)
        return;
    *named = *buffer->tensor;
    named->name = memcpy(named + 1, name, size);
    buffer->tensor = named;
}

void op_buffer_find_name(struct view *view, const struct tape_op *op, struct op_buffer *buffer)
{
    if (!buffer->tensor || *buffer->tensor->name || op->step)
        return;
    struct tape_reader *reader = tape_reader_open(view->tape, view->index, NULL);
    struct search search = {reader, buffer};
    const char *name = NULL;
    bool is_after = false;
    struct tape_event event;
    for (size_t count = 0;
         reader && !name && count < MOST_READ && tape_next(reader, &event, NULL) == READ_ITEM &&
         !(is_after && ends_life(buffer, &event));
         count += is_after) {
        if (event.type != TAPE_EVENT_OP)
            continue;
        name = is_after ? name_in(&search, event.op) : NULL;
        is_after |= event.op->id == op->id;
    }
    if (name)
        give_name(view, buffer, name);
    tape_reader_close(reader);
}

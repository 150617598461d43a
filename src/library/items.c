/* A reader's item as JSON, and the memory that is stored with it. */
#include "cli/common/op.h"
#include "cli/show/launch.h"
#include "cli/show/steps.h"
#include "library/handles.h"

static int append(const char *text, size_t size, void *out)
{
    buffer_append(out, text, size);
    return 0;
}

/* Releases the object. Null stands for a failure whose cause is in `error`. */
static const char *as_text(struct kerntape_reader *reader, json_t *object, struct error *error,
                           struct kerntape_error *out)
{
    buffer_clear(&reader->text);
    bool whole = object && json_dump_callback(object, append, &reader->text, JSON_COMPACT) == 0;
    buffer_append(&reader->text, "", 1);
    if (object)
        error_format(error, "out of memory");
    json_decref(object);
    if (whole && !reader->text.failed)
        return (const char *)reader->text.data;
    library_fail(out, error);
    return NULL;
}

static bool has_op(const struct kerntape_reader *reader, struct error *error)
{
    return (reader->has_item && reader->items <= KERNTAPE_OPERATIONS) ||
           error_set(error, "the reader is at no operation");
}

static json_t *mark_json(const struct kerntape_reader *reader)
{
    const struct tape_mark *mark = reader->mark;
    const struct tape_tensor *tensor = tape_tensor(reader->view.reader, mark->tensor);
    struct op_buffer buffer = {NO_ARGUMENT,
                               "",
                               .allocation = mark->allocation,
                               .offset = mark->offset,
                               .element = tensor_element(tensor),
                               .source = TYPE_FROM_FRAMEWORK,
                               .tensor = tensor};
    json_t *object = json_pack("{ss so}", "type", "mark", "mark", json_count(reader->number));
    buffer_put_json(object, &buffer);
    if (mark->step)
        json_put(object, "step", json_count(mark->step));
    struct span offsets = {mark->offset, mark->offset + tensor_size(tensor, buffer.element)};
    struct flow_writer writer = flow_last_writer(
        reader->flow, area_in(tape_allocation(reader->view.reader, mark->allocation), offsets));
    if (writer.stamp.op > reader->last_gap && !writer.overlapped)
        json_put(object, "written_by", json_count(writer.stamp.op));
    return object;
}

static json_t *item_json(struct kerntape_reader *reader)
{
    json_t *object = reader->items == KERNTAPE_STEPS   ? step_json(&reader->view, &reader->step)
                     : reader->items == KERNTAPE_MARKS ? mark_json(reader)
                                                       : op_json(&reader->view, reader->latest->op);
    process_put_json(object, &reader->view);
    return object;
}

const char *kerntape_json(struct kerntape_reader *reader, struct kerntape_error *out)
{
    struct error error;
    bool has_item = reader->has_item || error_set(&error, "the reader is at no item");
    return as_text(reader, has_item ? item_json(reader) : NULL, &error, out);
}

static json_t *stored_size(const struct view *view, const struct tape_op *op,
                           enum tape_moment moment, const struct op_buffer *buffer)
{
    struct span stored = op_stored_span(view, op, moment, buffer->extent);
    return json_count(stored.begin == buffer->extent.begin ? span_size(stored) : 0);
}

static json_t *buffer_json(const struct kerntape_reader *reader, const struct op_buffer *buffer)
{
    const struct tape_op *op = reader->latest->op;
    /* An input may share its chunk with the output, but has its own digest. */
    bool written =
        buffer->written && (!buffer->pointer ||
                            reader->latest->accesses[buffer->pointer - op->launch.pointers].writes);
    json_t *object = json_object();
    buffer_put_json(object, buffer);
    json_put(object, "size", json_count(span_size(buffer->extent)));
    json_put(object, "written", json_boolean(written));
    json_put(object, "stored",
             json_pack("{soso}", "before", stored_size(&reader->view, op, TAPE_BEFORE, buffer),
                       "after", stored_size(&reader->view, op, TAPE_AFTER, buffer)));
    return object;
}

static json_t *details_json(struct kerntape_reader *reader, struct error *error)
{
    const struct tape_op *op = reader->latest->op;
    struct op_buffers buffers = {0};
    json_t *list = json_array();
    json_t *object = json_pack("{soso}", "arguments",
                               op->type == TAPE_OP_LAUNCH ? show_arguments_json(&reader->view, op)
                                                          : json_array(),
                               "buffers", list);
    json_put_text(object, "stack", op->stack);
    bool found =
        !op_is_work(op) || op_buffers_find(&reader->view, op, &reader->types, &buffers, error);
    array_each (buffer, &buffers.list)
        if ((found = found && op_buffer_guess_type(&reader->view, op, buffer, error)))
            json_array_append_new(list, buffer_json(reader, buffer));
    op_buffers_free(&buffers);
    if (found)
        return object;
    json_decref(object);
    return NULL;
}

const char *kerntape_details_json(struct kerntape_reader *reader, struct kerntape_error *out)
{
    struct error error;
    return as_text(reader, has_op(reader, &error) ? details_json(reader, &error) : NULL, &error,
                   out);
}

static bool read_memory(struct kerntape_reader *reader, enum kerntape_moment moment,
                        uint32_t allocation, uint64_t offset, void *bytes, size_t size,
                        struct error *error)
{
    const struct tape_allocation *memory = tape_allocation(reader->view.reader, allocation);
    if (!memory || offset > memory->size || size > UINT64_MAX - memory->address - offset)
        return error_set(error, "%s: there is no such memory", tape_path(reader->view.tape));
    uint64_t address = memory->address + offset;
    return op_read_memory(&reader->view, reader->latest->op,
                          moment == KERNTAPE_BEFORE ? TAPE_BEFORE : TAPE_AFTER,
                          (struct span){address, address + size}, bytes, error);
}

int kerntape_read(struct kerntape_reader *reader, enum kerntape_moment moment, uint32_t allocation,
                  uint64_t offset, void *bytes, size_t size, struct kerntape_error *out)
{
    struct error error;
    if (has_op(reader, &error) &&
        read_memory(reader, moment, allocation, offset, bytes, size, &error))
        return 0;
    library_fail(out, &error);
    return -1;
}

/* A launch's buffers as NumPy files. */
#include "cli/dump/dump.h"
#include "cli/dump/npy.h"

#define BLOCK_SIZE (512 * KIB)

struct source {
    struct launch_history *history;
    enum tape_moment moment;
    struct span stored;
    struct code_element element;
};

static bool read_part(const struct source *source, struct span part, void *out, struct error *error)
{
    return op_read_memory(&source->history->view, source->history->op, source->moment, part, out,
                          error);
}

static bool write_in_order(FILE *file, const struct source *source, struct error *error)
{
    static uint8_t block[BLOCK_SIZE];
    for (struct span part = {.end = source->stored.begin}; part.end < source->stored.end;) {
        part = (struct span){part.end, part.end + MIN(source->stored.end - part.end, BLOCK_SIZE)};
        if (!read_part(source, part, block, error))
            return false;
        npy_write_values(file, source->element.scalar, bytes_of(block, span_size(part)));
    }
    return true;
}

/* Steps to the next index in row-major order, and moves `element` with it. False after the last. */
static bool advance(const struct tape_tensor *tensor, uint64_t *index, uint64_t *element)
{
    for (uint32_t axis = tensor->rank; axis-- > 0; index[axis] = 0) {
        *element += tensor->strides[axis];
        if (++index[axis] < tensor->shape[axis])
            return true;
        *element -= index[axis] * tensor->strides[axis];
    }
    return false;
}

static bool write_gathered(FILE *file, const struct source *source,
                           const struct tape_tensor *tensor, struct error *error)
{
    uint8_t *all = malloc(span_size(source->stored) + 1);
    bool read = all ? read_part(source, source->stored, all, error) : error_no_memory(error);
    uint64_t index[TENSOR_MAX_RANK] = {0}, element = 0, size = code_element_size(source->element);
    for (bool more = read; more && !ferror(file); more = advance(tensor, index, &element))
        npy_write_values(file, source->element.scalar, bytes_of(all + element * size, size));
    free(all);
    return read;
}

static bool is_row_major(const struct tape_tensor *tensor)
{
    uint64_t stride = 1;
    for (uint32_t axis = tensor->rank; axis-- > 0; stride *= tensor->shape[axis])
        if (tensor->shape[axis] > 1 && tensor->strides[axis] != stride)
            return false;
    return true;
}

/* Null for one that is empty, or lies partly outside what is stored. */
static const struct tape_tensor *stored_tensor(const struct op_buffer *buffer, struct span stored)
{
    const struct tape_tensor *tensor = op_buffer_shaped(buffer);
    if (!tensor || tensor->rank > TENSOR_MAX_RANK)
        return NULL;
    uint64_t left = span_size(stored) / code_element_size(buffer->element);
    for (uint32_t axis = 0; axis < tensor->rank; axis++) {
        uint64_t reach;
        if (!tensor->shape[axis] ||
            __builtin_mul_overflow(tensor->shape[axis] - 1, tensor->strides[axis], &reach) ||
            reach >= left)
            return NULL;
        left -= reach;
    }
    return left ? tensor : NULL;
}

static bool write_array(struct dump *dump, struct launch_history *history,
                        const struct op_buffer *buffer, const char *stem, enum tape_moment moment,
                        json_t *listed, struct error *error)
{
    struct span stored = op_stored_span(&history->view, history->op, moment, buffer->extent);
    if (span_is_empty(stored) || stored.begin != buffer->extent.begin)
        return true;
    const struct tape_tensor *tensor = dump->only_arrays ? stored_tensor(buffer, stored) : NULL;
    uint64_t size = code_element_size(buffer->element), count = span_size(stored) / size;
    stored.end = stored.begin + (tensor ? tensor_size(tensor, buffer->element) : count * size);
    const char *when = moment == TAPE_BEFORE ? "before" : "after";
    struct file_name name = dump_file_name("%s_%s.npy", stem, when);
    FILE *file = dump_create_file(dump, name.text, error);
    if (!file)
        return false;
    npy_write_header(file, buffer->element, tensor ? tensor->shape : &count,
                     tensor ? tensor->rank : 1);
    struct source source = {history, moment, stored, buffer->element};
    bool read = tensor && !is_row_major(tensor) ? write_gathered(file, &source, tensor, error)
                                                : write_in_order(file, &source, error);
    json_put_text(listed, when, name.text);
    dump->arrays++;
    return dump_close_file(dump, name.text, file, error) && read;
}

/* A struct can hold several pointers, and a module several variables: `ordinal` counts those. */
static struct file_name stem_of(const struct tape_op *op, const struct op_buffer *buffer,
                                unsigned ordinal)
{
    struct file_name place =
        buffer->argument == NO_ARGUMENT
            ? dump_file_name("memory%u", ordinal)
            : dump_file_name(ordinal ? "arg%d.%u" : "arg%d", buffer->argument, ordinal);
    return dump_file_name("launch_%lu_%s%s%.100s", op->launch.number, place.text,
                          *buffer->name ? "_" : "", buffer->name);
}

bool dump_buffers(struct dump *dump, struct launch_history *history, json_t *launch,
                  struct error *error)
{
    const struct tape_op *op = history->op;
    struct file_name block = dump_file_name("launch_%lu_parameters.bin", op->launch.number);
    json_t *buffers = json_array();
    json_put(launch, "launch", json_count(op->launch.number));
    json_object_update_new(launch,
                           dump_kernel_json(tape_kernel(history->view.reader, op->launch.kernel),
                                            view_signature(&history->view, op)));
    json_put_text(launch, "parameters", block.text);
    json_put(launch, "buffers", buffers);
    bool written = dump_write_file(dump, block.text, op->launch.parameters, error);
    for (size_t i = 0; written && i < history->buffers.list.count; i++) {
        struct op_buffer *buffer = &history->buffers.list.items[i];
        unsigned ordinal = 0;
        for (size_t j = 0; j < i; j++)
            ordinal += history->buffers.list.items[j].argument == buffer->argument;
        struct file_name stem = stem_of(op, buffer, ordinal);
        json_t *listed = json_object();
        json_array_append_new(buffers, listed);
        written = op_buffer_guess_type(&history->view, op, buffer, error);
        if (buffer->argument != NO_ARGUMENT)
            json_put(listed, "argument", json_count((uint64_t)buffer->argument));
        json_put_text(listed, "name", buffer->name);
        json_put_text(listed, "tensor", buffer->tensor ? buffer->tensor->name : "");
        json_put_text(listed, "element", code_element_name(buffer->element).text);
        json_put_text(listed, "type_source", op_buffer_type_source(buffer));
        written = written &&
                  write_array(dump, history, buffer, stem.text, TAPE_BEFORE, listed, error) &&
                  write_array(dump, history, buffer, stem.text, TAPE_AFTER, listed, error);
    }
    return written;
}

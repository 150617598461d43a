/* A launch's buffers as NumPy files. */
#include "analysis/values/values.h"
#include "cli/dump/dump.h"

enum {
    BLOCK_VALUES = 65536,
    HEADER_SIZE = 128,
};

/* NumPy has no bf16 or fp8. Float32 holds each of their values exactly. */
static bool is_widened(enum code_scalar scalar)
{
    return scalar == CODE_BF16 || scalar == CODE_F8_E4M3 || scalar == CODE_F8_E5M2;
}

/* Version 1.0 of the format, which numpy.lib.format specifies. */
static void write_header(FILE *file, struct code_element element, uint64_t count)
{
    static const char start[10] = {'\x93', 'N', 'U', 'M', 'P', 'Y', 1, 0, HEADER_SIZE - 10, 0};
    enum code_scalar scalar = is_widened(element.scalar) ? CODE_F32 : element.scalar;
    char kind = scalar == CODE_BOOL             ? 'b'
                : code_scalar_is_float(scalar)  ? 'f'
                : code_scalar_is_signed(scalar) ? 'i'
                                                : 'u';
    char lanes[16] = "", fields[HEADER_SIZE];
    if (element.lanes > 1)
        snprintf(lanes, sizeof lanes, " %u", element.lanes);
    snprintf(fields, sizeof fields, "{'descr': '<%c%u', 'fortran_order': False, 'shape': (%lu,%s)}",
             kind, code_scalar_size(scalar), count, lanes);
    fwrite(start, 1, sizeof start, file);
    fprintf(file, "%-*s\n", (int)(HEADER_SIZE - sizeof start - 1), fields);
}

static bool write_values(FILE *file, struct launch_history *history, enum tape_moment moment,
                         struct span stored, enum code_scalar scalar, struct error *error)
{
    static uint8_t block[BLOCK_VALUES * sizeof(uint64_t)];
    static float widened[BLOCK_VALUES];
    uint64_t size = code_scalar_size(scalar);
    while (!span_is_empty(stored)) {
        size_t count = MIN(span_size(stored) / size, BLOCK_VALUES);
        struct span part = {stored.begin, stored.begin + count * size};
        if (!op_read_memory(&history->view, history->op, moment, part, block, error))
            return false;
        for (size_t i = 0; is_widened(scalar) && i < count; i++)
            widened[i] = (float)value_number(scalar, value_load(scalar, block + i * size));
        if (is_widened(scalar))
            fwrite(widened, sizeof *widened, count, file);
        else
            fwrite(block, size, count, file);
        stored.begin = part.end;
    }
    return true;
}

static bool write_array(struct dump *dump, struct launch_history *history,
                        const struct op_buffer *buffer, const char *stem, enum tape_moment moment,
                        json_t *listed, struct error *error)
{
    struct span stored = op_stored_span(&history->view, history->op, moment, buffer->extent);
    if (span_is_empty(stored) || stored.begin != buffer->extent.begin)
        return true;
    uint64_t count = span_size(stored) / code_element_size(buffer->element);
    stored.end = stored.begin + count * code_element_size(buffer->element);
    const char *when = moment == TAPE_BEFORE ? "before" : "after";
    struct file_name name = dump_file_name("%s_%s.npy", stem, when);
    FILE *file = dump_create_file(dump, name.text, error);
    if (!file)
        return false;
    write_header(file, buffer->element, count);
    bool read = write_values(file, history, moment, stored, buffer->element.scalar, error);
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
        json_put_text(listed, "element", code_element_name(buffer->element).text);
        json_put_text(listed, "type_source", op_buffer_type_source(buffer));
        written = written &&
                  write_array(dump, history, buffer, stem.text, TAPE_BEFORE, listed, error) &&
                  write_array(dump, history, buffer, stem.text, TAPE_AFTER, listed, error);
    }
    return written;
}

/*
 * Generates launch.c: tables of the types in template/reproducer.h. Text from the traced program
 * goes into string literals and nowhere else.
 */
#include <inttypes.h>

#include "analysis/values/values.h"
#include "replay/addresses.h"
#include "replay/reproducer.h"

enum {
    BYTES_PER_LINE = 16
};

static void append_literal(struct buffer *text, const char *string)
{
    buffer_printf(text, "\"");
    for (const uint8_t *next = (const uint8_t *)string; next && *next; next++) {
        /* A question mark could begin a trigraph. */
        if (*next < ' ' || *next > '~' || strchr("\"\\?", *next))
            buffer_printf(text, "\\%03o", *next);
        else
            buffer_append(text, next, 1);
    }
    buffer_printf(text, "\"");
}

/* For text that the reproducer prints. */
static void append_printable(struct buffer *text, const char *string)
{
    struct buffer safe = {0};
    text_append_safe(&safe, bytes_of_text(string), false);
    append_literal(text, (const char *)safe.data);
    buffer_free(&safe);
}

static void append_field(struct buffer *text, const char *field, const char *value)
{
    buffer_printf(text, "    .%s = ", field);
    append_literal(text, value);
    buffer_printf(text, ",\n");
}

static void append_triple(struct buffer *text, const char *field, uint64_t x, uint64_t y,
                          uint64_t z)
{
    buffer_printf(text, "    .%s = {%" PRIu64 ", %" PRIu64 ", %" PRIu64 "},\n", field, x, y, z);
}

static void append_number(struct buffer *text, const char *field, uint64_t value)
{
    if (value)
        buffer_printf(text, "    .%s = %" PRIu64 ",\n", field, value);
}

static void describe_shape(const struct reproducer *reproducer, struct buffer *text)
{
    const struct stored_launch *stored = &reproducer->stored;
    const struct tape_shape *shape = &stored->op->launch.shape;
    buffer_printf(text, "const struct launch launch = {\n");
    append_field(text, "kernel", stored->kernel->symbol);
    append_field(text, "module", reproducer->module_path);
    append_field(text, "build_options", reproducer->module->options);
    buffer_printf(text, "    .device = ");
    append_printable(text, stored->device->name);
    buffer_printf(text, ",\n");
    append_field(text, "architecture", stored->device->architecture);
    append_number(text, "dimensions", shape->dimensions);
    append_triple(text, "grid", shape->grid[0], shape->grid[1], shape->grid[2]);
    append_triple(text, "block", shape->block[0], shape->block[1], shape->block[2]);
    if (shape->origin[0] || shape->origin[1] || shape->origin[2])
        append_triple(text, "origin", shape->origin[0], shape->origin[1], shape->origin[2]);
    append_number(text, "shared_bytes", shape->shared_bytes);
    append_number(text, "grid_in_threads", shape->grid_in_threads);
    append_number(text, "cooperative", shape->cooperative);
    append_number(text, "faults", !stored->finished);
    append_number(text, "varies", reproducer->options->symptom == SYMPTOM_VARIES);
    const struct recorded_value *nan = &reproducer->options->nan;
    if (reproducer->options->symptom == SYMPTOM_NAN)
        buffer_printf(text, "    .nan = {0x%" PRIx64 ", %" PRIu64 ", 0x%" PRIx64 "},\n",
                      nan->address, nan->size, nan->bits);
    append_number(text, "parameter_size", stored->op->launch.parameters.size);
    buffer_printf(text, "};\n\nconst struct attribute attributes[] = {\n");
    for (uint32_t i = 0; i < stored->op->launch.attribute_count; i++) {
        const struct tape_attribute *attribute = &stored->op->launch.attributes[i];
        buffer_printf(text, "    {%s, %u, {0x%" PRIx64 ", 0x%" PRIx64 "}},\n",
                      attribute->scope == TAPE_ATTRIBUTE_OF_KERNEL ? "OF_KERNEL" : "OF_LAUNCH",
                      attribute->id, attribute->value[0], attribute->value[1]);
    }
    buffer_printf(text, "    {END},\n};\n");
}

static void describe_buffers(const struct reproducer *reproducer, struct buffer *text)
{
    const struct stored_launch *stored = &reproducer->stored;
    buffer_printf(text, "\nstruct buffer buffers[] = {\n");
    array_each (block, &stored->blocks) {
        const struct tape_allocation *allocation = block->allocation;
        size_t index = (size_t)(block - stored->blocks.items);
        bool is_variable = block->is_own_variable;
        buffer_printf(text, "    {");
        if (is_variable)
            append_literal(text, allocation->name);
        else
            buffer_printf(text, "\"buffer %zu\"", index);
        if (reproducer_has_data(reproducer, block))
            buffer_printf(text, ", \"data/%zu.bin\"", index);
        buffer_printf(text, ", .address = 0x%" PRIx64 ", .size = %" PRIu64 "%s%s},\n",
                      allocation->address + block->needed.begin, span_size(block->needed),
                      is_variable ? ", .is_variable = 1" : "",
                      allocation->by_handle ? ", .is_object = 1" : "");
    }
    buffer_printf(text, "    {NULL},\n};\n");
}

void reproducer_name_pointer(struct reproducer *reproducer, uint32_t position, struct buffer *name)
{
    struct stored_launch *stored = &reproducer->stored;
    const struct code_signature *signature = view_signature(&stored->view, stored->op);
    const struct code_argument *member = code_signature_at(signature, position);
    for (uint32_t i = 0; i < signature->argument_count; i++) {
        const struct code_argument *argument = &signature->arguments[i];
        if (position - argument->offset >= argument->size)
            continue;
        buffer_printf(name, "argument %u", i);
        if (member && *member->name)
            buffer_printf(name, " (%s)", member->name);
        else if (position != argument->offset)
            buffer_printf(name, "+%u", position - argument->offset);
        return;
    }
    buffer_printf(name, "parameters+%u", position);
}

static void describe_pointers(struct reproducer *reproducer, struct buffer *text)
{
    static const char *const uses[] = {[POINTER_CERTAIN] = "CERTAIN",
                                       [POINTER_PROBABLE] = "PROBABLE",
                                       [POINTER_INTEGER] = "NUMBER"};
    struct stored_launch *stored = &reproducer->stored;
    const struct tape_launch *launch = &stored->op->launch;
    struct buffer name = {0};
    buffer_printf(text, "\nconst struct pointer pointers[] = {\n");
    for (uint32_t i = 0; i < launch->pointer_count; i++) {
        const struct tape_pointer *pointer = &launch->pointers[i];
        const struct stored_launch_block *block = stored_launch_block(stored, pointer->allocation);
        if (pointer->flags & TAPE_POINTER_INDIRECT ||
            pointer->position + sizeof(uint64_t) > launch->parameters.size)
            continue;
        buffer_clear(&name);
        reproducer_name_pointer(reproducer, pointer->position, &name);
        buffer_printf(text, "    {");
        append_printable(text, (const char *)name.data);
        buffer_printf(
            text, ", %u, &buffers[%td], %" PRIu64 ", %s},\n", pointer->position,
            block - stored->blocks.items, pointer->offset - block->needed.begin,
            pointer->image
                ? "IMAGE"
                : uses[pointer_use_of(view_signature(&stored->view, stored->op), pointer)]);
    }
    buffer_printf(text, "    {NULL},\n};\n");
    buffer_free(&name);
}

static void describe_image(struct reproducer *reproducer, const struct launch_image *entry,
                           struct buffer *text)
{
    const struct stored_launch *stored = &reproducer->stored;
    const struct tape_pointer *pointer = entry->pointer;
    const struct tape_image *image = &entry->image;
    const struct stored_launch_block *block = stored_launch_block(stored, pointer->allocation);
    buffer_printf(text, "    {\n    .buffer = &buffers[%td],\n    .owner = &images[%td],\n",
                  block - stored->blocks.items, entry->owner - reproducer->images.list.items);
    append_number(text, "offset", pointer->offset - block->needed.begin);
    append_number(text, "position", pointer->position);
    append_number(text, "is_stored", tape_image_is_indirect(pointer));
    append_number(text, "is_linear", !!(image->flags & TAPE_IMAGE_LINEAR));
    append_number(text, "is_writable", !!(image->flags & TAPE_IMAGE_WRITABLE));
    append_number(text, "is_written", entry->is_written);
    append_number(text, "handle", image->handle);
    append_triple(text, "size", image->size[0], image->size[1], image->size[2]);
    append_number(text, "row_pitch", image->row_pitch);
    append_number(text, "element_size", image->element_size);
    append_number(text, "form", image->form);
    append_number(text, "format", image->format);
    append_number(text, "channels", image->channels);
    for (int i = 0; image->handle && i < TAPE_SAMPLING_WORDS; i++)
        buffer_printf(text, "%s%#x%s", i ? " " : "    .sampling = {", image->sampling[i],
                      i + 1 < TAPE_SAMPLING_WORDS ? "," : "},\n");
    buffer_printf(text, "    },\n");
}

static void describe_images(struct reproducer *reproducer, struct buffer *text)
{
    buffer_printf(text, "\nstruct image images[] = {\n");
    array_each (entry, &reproducer->images.list)
        describe_image(reproducer, entry, text);
    buffer_printf(text, "    {NULL},\n};\n");
}

static void append_bytes(struct buffer *text, struct bytes parameters, struct span part)
{
    for (uint64_t at = part.begin; at < part.end; at++) {
        bool starts_line = (at - part.begin) % BYTES_PER_LINE == 0;
        buffer_printf(text, "%s0x%02x,", starts_line ? "\n    " : " ", parameters.data[at]);
    }
}

static void describe_parameters(struct reproducer *reproducer, struct buffer *text)
{
    struct stored_launch *stored = &reproducer->stored;
    const struct code_signature *signature = view_signature(&stored->view, stored->op);
    struct bytes parameters = stored->op->launch.parameters;
    uint64_t reached = 0;
    buffer_printf(text, "\nunsigned char parameters[%zu] __attribute__((aligned(128))) = {",
                  MAX(parameters.size, 1));
    for (uint32_t i = 0; i < stored->kernel->parameter_count; i++) {
        const struct code_argument *argument = &signature->arguments[i];
        struct span part = {MAX(reached, argument->offset), argument->offset + argument->size};
        append_bytes(text, parameters, (struct span){reached, part.begin});
        buffer_printf(text, "\n    /* argument %u", i);
        enum code_scalar scalar = argument->element.scalar;
        if (argument->kind == TAPE_PARAMETER_SCALAR && scalar &&
            code_scalar_size(scalar) == argument->size)
            buffer_printf(
                text, ": %s",
                value_text(scalar, value_load(scalar, parameters.data + argument->offset)).text);
        buffer_printf(text, " */");
        append_bytes(text, parameters, part);
        reached = MAX(part.begin, part.end);
    }
    append_bytes(text, parameters, (struct span){reached, parameters.size});
    buffer_printf(text, "\n};\n\nconst struct argument arguments[] = {\n");
    for (uint32_t i = 0; i < stored->kernel->parameter_count; i++) {
        const struct code_argument *argument = &signature->arguments[i];
        buffer_printf(text, "    {");
        append_printable(text, *argument->name ? argument->name : argument->type);
        buffer_printf(text, ", .offset = %u, .size = %u%s},\n", argument->offset, argument->size,
                      argument->kind == TAPE_PARAMETER_LOCAL ? ", .is_local = 1"
                      : tape_parameter_is_sampler(&stored->kernel->parameters[i])
                          ? ", .is_sampler = 1"
                          : "");
    }
    buffer_printf(text, "    {NULL},\n};\n");
}

static void describe_source(const struct reproducer *reproducer, struct buffer *text)
{
    const struct tape_source *source = reproducer->source;
    buffer_printf(text, "\nconst struct source_file sources[] = {\n");
    array_each (file, &reproducer->sources) {
        buffer_printf(text, "    {");
        append_literal(text, file->name);
        buffer_printf(text, ", \"%s\", 0x%" PRIx64 "},\n", file->path, file->checksum);
    }
    buffer_printf(text, "    {NULL},\n};\n\nconst char *const compiler_options[] = {");
    for (uint32_t i = 0; i < source->option_count; i++) {
        append_literal(text, source->options[i]);
        buffer_printf(text, ", ");
    }
    buffer_printf(text, "NULL};\nconst char *const name_expressions[] = {");
    for (uint32_t i = 0; i < source->name_count; i++) {
        append_literal(text, source->names[i].expression);
        buffer_printf(text, ", ");
    }
    buffer_printf(text, "NULL};\n");
}

void reproducer_describe_launch(struct reproducer *reproducer, struct buffer *text)
{
    buffer_printf(text,
                  "/* Launch %" PRIu64 ", as it was recorded. */\n#include \"reproducer.h\"\n\n",
                  reproducer->options->launch);
    describe_shape(reproducer, text);
    describe_buffers(reproducer, text);
    describe_parameters(reproducer, text);
    describe_pointers(reproducer, text);
    describe_images(reproducer, text);
    if (reproducer->source)
        describe_source(reproducer, text);
}

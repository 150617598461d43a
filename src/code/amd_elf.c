/* AMD's code objects, versions 3 and later, as LLVM's AMDGPU usage page specifies them. */
#include "base/map.h"
#include "code/builder.h"
#include "code/elf.h"
#include "code/formats.h"
#include "code/lexer.h"
#include "code/message.h"

#define NOTE_METADATA 32
#define TARGET_PREFIX "amdgcn-amd-amdhsa--"

struct reading {
    struct index_builder *builder;
    struct elf_file file;
    struct map functions; /* from a name's hash to its symbol, until it has been listed */
    struct map managed;   /* from the hash of a variable's name to the size of its contents */
};

struct bytes amd_elf_architecture(struct bytes object, struct buffer *storage)
{
    (void)storage;
    const uint8_t *found = memmem(object.data, object.size, TARGET_PREFIX, strlen(TARGET_PREFIX));
    struct cursor cursor = cursor_over(object);
    cursor_seek(&cursor, found ? found - object.data + strlen(TARGET_PREFIX) : object.size);
    return cursor_take(&cursor, cursor_left(&cursor));
}

static uint64_t hash_of(struct bytes name)
{
    uint64_t hash = 0;
    for (size_t i = 0; i < name.size; i++)
        hash = map_mix(hash, name.data[i]);
    return hash;
}

static void read_argument(struct index_builder *builder, msgpack_object argument)
{
    struct bytes kind = message_text(message_field(argument, ".value_kind"));
    if (token_starts_with(kind, "hidden_"))
        return;
    msgpack_object is_const = message_field(argument, ".is_const");
    struct tape_parameter parameter = {
        .kind = token_is(kind, "global_buffer")            ? TAPE_PARAMETER_POINTER
                : token_is(kind, "by_value")               ? TAPE_PARAMETER_UNKNOWN
                : token_is(kind, "dynamic_shared_pointer") ? TAPE_PARAMETER_LOCAL
                                                           : TAPE_PARAMETER_OPAQUE,
        .read_only = (is_const.type == MSGPACK_OBJECT_BOOLEAN && is_const.via.boolean) ||
                     token_is(message_text(message_field(argument, ".actual_access")), "read_only"),
        .name = pool_text(&builder->pool, message_text(message_field(argument, ".name"))),
        .type = pool_text(&builder->pool, message_text(message_field(argument, ".type_name"))),
    };
    builder_add_parameter(builder, message_number(message_field(argument, ".offset")),
                          message_number(message_field(argument, ".size")), parameter);
}

static void read_kernel(struct reading *reading, msgpack_object kernel)
{
    msgpack_object_array arguments = message_list(message_field(kernel, ".args"));
    for (uint32_t i = 0; i < arguments.size; i++)
        read_argument(reading->builder, arguments.ptr[i]);
    struct bytes name = message_text(message_field(kernel, ".name"));
    struct elf_symbol function =
        elf_file_symbol(&reading->file, map_remove(&reading->functions, hash_of(name)));
    builder_end_kernel(reading->builder, name, function.value, function.size);
}

static bool read_note(struct bytes note, void *context, struct error *error)
{
    msgpack_unpacked unpacked;
    bool read = message_unpack(note, &unpacked);
    msgpack_object_array kernels = message_list(message_field(unpacked.data, "amdhsa.kernels"));
    for (uint32_t i = 0; read && i < kernels.size; i++)
        read_kernel(context, kernels.ptr[i]);
    msgpack_unpacked_destroy(&unpacked);
    return read || error_set(error, "the code object's metadata is damaged");
}

static bool has_suffix(struct bytes name, const char *suffix)
{
    size_t length = strlen(suffix);
    return name.size > length && token_is(bytes_of(name.data + name.size - length, length), suffix);
}

/* A managed variable's own symbol is a pointer, which the runtime aims at a copy of this one. */
static void note_managed(struct reading *reading, size_t index)
{
    struct elf_symbol symbol = elf_file_symbol(&reading->file, index);
    struct bytes name = bytes_of_text(symbol.name);
    if (!has_suffix(name, ".managed"))
        return;
    name.size -= strlen(".managed");
    reading->builder->pool.failed |= !map_put(&reading->managed, hash_of(name), symbol.size);
}

static void read_symbol(struct reading *reading, size_t index)
{
    struct index_builder *builder = reading->builder;
    struct elf_symbol symbol = elf_file_symbol(&reading->file, index);
    struct bytes name = bytes_of_text(symbol.name);
    if (symbol.type == STT_FUNC && index > 0)
        builder->pool.failed |= !map_put(&reading->functions, hash_of(name), index);
    /* The runtime cannot find a local variable, and keeps a managed one's contents itself. */
    if (symbol.type != STT_OBJECT || symbol.binding == STB_LOCAL || !symbol.section ||
        has_suffix(name, ".kd") || has_suffix(name, ".managed"))
        return;
    uint64_t flags = elf_file_section(&reading->file, symbol.section).header.sh_flags;
    uint64_t managed_size = map_get(&reading->managed, hash_of(name));
    builder_add_variable(builder, name,
                         (struct code_variable){.size = managed_size ?: symbol.size,
                                                .constant = !(flags & SHF_WRITE),
                                                .managed = managed_size});
}

/* A kernel that no metadata describes still has its descriptor. */
static void add_undescribed(struct reading *reading, size_t index)
{
    struct bytes name = bytes_of_text(elf_file_symbol(&reading->file, index).name);
    if (!has_suffix(name, ".kd"))
        return;
    name.size -= strlen(".kd");
    size_t unlisted = map_remove(&reading->functions, hash_of(name));
    if (!unlisted)
        return;
    struct elf_symbol function = elf_file_symbol(&reading->file, unlisted);
    reading->builder->layout_unknown = true;
    builder_end_kernel(reading->builder, name, function.value, function.size);
}

bool amd_elf_index(struct bytes object, struct index_builder *builder, struct error *error)
{
    struct reading reading = {.builder = builder};
    if (!elf_file_open(&reading.file, object, error))
        return false;
    for (size_t i = 0; i < reading.file.symbol_count; i++)
        note_managed(&reading, i);
    for (size_t i = 0; i < reading.file.symbol_count; i++)
        read_symbol(&reading, i);
    bool read = true;
    if (builder->parts & CODE_KERNELS) {
        read =
            elf_file_each_note(&reading.file, "AMDGPU", NOTE_METADATA, read_note, &reading, error);
        for (size_t i = 0; i < reading.file.symbol_count; i++)
            add_undescribed(&reading, i);
    }
    map_free(&reading.functions);
    map_free(&reading.managed);
    elf_file_close(&reading.file);
    return read;
}

#include "code/formats.h"

#include <ctype.h>

#include "code/elf.h"
#include "code/lexer.h"

#define TEXT_SAMPLE_SIZE 4096

static uint64_t text_measure(struct bytes start)
{
    size_t length = start.size ? strnlen((const char *)start.data, start.size) : 0;
    return length < start.size ? length : SIZE_UNKNOWN;
}

static const struct format formats[] = {
    [CODE_UNKNOWN] = {"unknown", "bin", .measure = text_measure},
    [CODE_FAT_BINARY] = {"fatbin", "fatbin", fat_binary_measure, .walk = fat_binary_walk},
    [CODE_BUNDLE] = {"bundle", "hipfb", bundle_measure, .walk = bundle_walk},
    [CODE_COMPRESSED_BUNDLE] = {"compressed-bundle", "hipfb", compressed_bundle_measure,
                                .walk = compressed_bundle_walk},
    [CODE_HOST_ELF] = {"elf", "elf", .measure = elf_file_measure},
    [CODE_ARCHIVE] = {"archive", "a", .measure = text_measure},
    [CODE_CUBIN] = {"cubin", "cubin", elf_file_measure, NULL, cubin_architecture, cubin_index},
    [CODE_PTX] = {"ptx", "ptx", text_measure, NULL, ptx_architecture, ptx_index},
    [CODE_AMD_ELF] = {"amd-elf", "hsaco", elf_file_measure, NULL, amd_elf_architecture,
                      amd_elf_index},
    [CODE_SPIRV] = {"spirv", "spv", spirv_measure, .index = spirv_index},
    [CODE_BITCODE] = {"bitcode", "bc", .measure = text_measure},
    [CODE_LTO_IR] = {"lto-ir", "ltoir", .measure = text_measure},
    [CODE_SOURCE] = {"source", "txt", .measure = text_measure},
};

static const struct {
    const char *magic;
    enum code_format format;
} magics[] = {
    {"\x50\xed\x55\xba", CODE_FAT_BINARY}, {"__CLANG_OFFLOAD_BUNDLE__", CODE_BUNDLE},
    {"CCOB", CODE_COMPRESSED_BUNDLE},      {ELFMAG, CODE_HOST_ELF},
    {"!<arch>\n", CODE_ARCHIVE},           {"\x03\x02\x23\x07", CODE_SPIRV},
    {"BC\xc0\xde", CODE_BITCODE},          {"\xed\x43\x4e\x7f", CODE_LTO_IR},
};

const struct format *format_get(enum code_format format)
{
    return &formats[format];
}

bool code_format_is_container(enum code_format format)
{
    return formats[format].walk || format == CODE_HOST_ELF || format == CODE_ARCHIVE;
}

const char *code_format_name(enum code_format format)
{
    return formats[format].name;
}

const char *code_format_extension(enum code_format format)
{
    return formats[format].extension;
}

enum code_format format_by_magic(struct bytes image)
{
    for (size_t i = 0; i < COUNT_OF(magics); i++)
        if (token_starts_with(image, magics[i].magic))
            return magics[i].format;
    return CODE_UNKNOWN;
}

/* Source may have control characters in its comments and strings. But it begins with none. */
static bool is_text(struct bytes image)
{
    while (image.size && image.data[image.size - 1] == '\0')
        image.size--;
    uint8_t first = image.size ? image.data[0] : 0, byte_order_mark = 0xef;
    return (isgraph(first) || isspace(first) || first == byte_order_mark) &&
           !memchr(image.data, '\0', MIN(image.size, TEXT_SAMPLE_SIZE));
}

enum code_format code_format_of(struct bytes image)
{
    enum code_format format = format_by_magic(image);
    if (format == CODE_HOST_ELF) {
        uint16_t machine = elf_file_header(image).e_machine;
        return machine == EM_CUDA ? CODE_CUBIN : machine == EM_AMDGPU ? CODE_AMD_ELF : format;
    }
    if (format != CODE_UNKNOWN || !is_text(image))
        return format;
    return token_is(lexer_peek(cursor_over(image)), ".version") ? CODE_PTX : CODE_SOURCE;
}

void entry_set_architecture(struct code_entry *entry, struct bytes text)
{
    size_t length = 0;
    for (; length < MIN(text.size, sizeof entry->architecture - 1); length++) {
        char c = (char)text.data[length];
        if (!c || !strchr("abcdefghijklmnopqrstuvwxyz0123456789_:+-", c))
            break;
        entry->architecture[length] = c;
    }
    entry->architecture[length] = '\0';
}

struct code_entry entry_of_object(struct bytes object)
{
    struct code_entry entry = {code_format_of(object), .packed = object, .size = object.size};
    struct buffer storage = {0};
    if (formats[entry.format].architecture)
        entry_set_architecture(&entry, formats[entry.format].architecture(object, &storage));
    buffer_free(&storage);
    return entry;
}

#include "base/text.h"
#include "cli/att/att.h"
#include "code/container.h"

/* Ids for what the user placed by hand, apart from any that a trace's markers use. */
#define SYMBOLS_ID ((uint64_t)1 << 63)

static bool add_symbol(struct kernel_map *kernels, char *text, struct error *error)
{
    char *address_text = strrchr(text, '=');
    if (!address_text || address_text == text)
        return error_set(error, "'%s' is not NAME=ADDRESS or NAME=ADDRESS+SIZE", text);
    *address_text++ = '\0';
    char *size_text = strchr(address_text, '+');
    if (size_text)
        *size_text++ = '\0';
    uint64_t address, size = 0;
    return text_parse_count(address_text, &address, error) &&
           (!size_text || text_parse_size(size_text, &size, error)) &&
           (kernel_map_add(kernels, SYMBOLS_ID, text, address, size) || error_no_memory(error));
}

/* With no base, the id in rocprofv3's name for the file ties it to the trace's markers. */
static bool place_from(char *text, struct code_object_place *place, struct error *error)
{
    static const char id_prefix[] = "_code_object_id_";
    char *base_text = strrchr(text, '@');
    uint64_t base;
    if (base_text && text_parse_count(base_text + 1, &base, NULL)) {
        *base_text = '\0';
        place->delta = (int64_t)base;
        return true;
    }
    const char *id_text = strstr(basename(text), id_prefix);
    place->id = id_text ? strtoull(id_text + strlen(id_prefix), NULL, 10) : 0;
    return place->id ||
           error_set(error, "'%s' needs the address that it was loaded at, as in ELF@0x7f0000",
                     text);
}

static bool add_code_object(struct kernel_map *kernels, char *text, uint64_t spare_id,
                            struct error *error)
{
    struct code_object_place place = {.id = spare_id};
    struct bytes elf;
    if (!place_from(text, &place, error) || !file_map(text, &elf, error))
        return false;
    enum code_format format = code_format_of(elf);
    bool added = format == CODE_AMD_ELF || format == CODE_BUNDLE || format == CODE_COMPRESSED_BUNDLE
                     ? kernel_map_load(kernels, place, elf, error)
                     : error_set(error, "not an AMD code object");
    file_unmap(elf);
    return added || error_prefix(error, "%s", text);
}

bool att_kernels_from_arguments(const struct arguments *arguments, struct kernel_map **kernels,
                                struct error *error)
{
    if (!arguments_get(arguments, "symbol") && !arguments_get(arguments, "code-object"))
        return true;
    *kernels = kernel_map_create();
    if (!*kernels || !kernel_map_load(*kernels, (struct code_object_place){.id = SYMBOLS_ID},
                                      (struct bytes){0}, NULL))
        return error_no_memory(error);
    for (size_t i = 0; i < arguments->option_count; i++) {
        const struct given_option *option = &arguments->options[i];
        bool is_symbol = strcmp(option->name, "symbol") == 0;
        if (!is_symbol && strcmp(option->name, "code-object") != 0)
            continue;
        char *text = strdupa(option->value);
        if (!(is_symbol ? add_symbol(*kernels, text, error)
                        : add_code_object(*kernels, text, SYMBOLS_ID + 1 + i, error)))
            return error_prefix(error, "--%s", option->name);
    }
    return true;
}

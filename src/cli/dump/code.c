/* Images as files, one for each object in them. */
#include "cli/common/terminal.h"
#include "cli/dump/dump.h"
#include "code/demangle.h"
#include "code/pool.h"
#include "code/reading/debug_info.h"

struct unpacking {
    struct dump *dump;
    const char *stem;
    bool in_container;
    json_t *objects;
    struct buffer storage;
    size_t number;
    bool left_packed, cannot_write;
};

static void warn(const struct dump *dump, const char *name, const char *cause, const char *outcome)
{
    flockfile(stderr);
    terminal_progress_clear();
    fputs("kerntape: warning: ", stderr);
    text_print_safe(stderr, dump->input);
    fprintf(stderr, ": %s: %s; %s\n", name, cause, outcome);
    funlockfile(stderr);
}

static json_t *argument_json(const struct code_argument *argument)
{
    static const char *const kinds[] = {
        [TAPE_PARAMETER_UNKNOWN] = "unknown", [TAPE_PARAMETER_POINTER] = "pointer",
        [TAPE_PARAMETER_SCALAR] = "scalar",   [TAPE_PARAMETER_STRUCT] = "struct",
        [TAPE_PARAMETER_LOCAL] = "local",     [TAPE_PARAMETER_OPAQUE] = "opaque",
    };
    json_t *json = json_object();
    json_put(json, "offset", json_count(argument->offset));
    json_put(json, "size", json_count(argument->size));
    json_put_text(json, "kind", argument->kind < COUNT_OF(kinds) ? kinds[argument->kind] : "");
    json_put_text(json, "name", argument->name);
    json_put_text(json, "type", argument->type);
    if (argument->element.scalar)
        json_put_text(json, "element", code_element_name(argument->element).text);
    json_put_text(json, "type_source", code_evidence_name(argument->evidence));
    if (argument->member_count)
        json_put(json, "members", json_array());
    for (uint32_t i = 0; i < argument->member_count; i++)
        json_array_append_new(json_object_get(json, "members"),
                              argument_json(&argument->members[i]));
    return json;
}

static json_t *symbol_json(const char *key, const char *symbol)
{
    json_t *json = json_object();
    char *demangled = code_demangle(symbol);
    json_put_text(json, key, demangled ?: symbol);
    json_put_text(json, "symbol", symbol);
    free(demangled);
    return json;
}

json_t *dump_kernel_json(const struct tape_kernel *kernel, const struct code_signature *signature)
{
    json_t *json = symbol_json("kernel", kernel->symbol);
    if (!kernel->layout_known || !signature)
        return json;
    json_t *arguments = json_array();
    for (uint32_t i = 0; i < signature->argument_count; i++)
        json_array_append_new(arguments, argument_json(&signature->arguments[i]));
    json_put(json, "arguments", arguments);
    return json;
}

static void list_contents(struct dump *dump, json_t *object)
{
    const struct code_index *index = dump->describer.index;
    json_t *kernels = json_array(), *variables = json_array();
    for (size_t i = 0; i < index->kernel_count; i++) {
        const struct code_kernel *listed = &index->kernels[i];
        struct tape_kernel kernel = {.symbol = listed->symbol,
                                     .layout_known = listed->layout_known,
                                     .parameters = listed->parameters,
                                     .parameter_count = listed->parameter_count};
        struct pool pool = {.budget = 16 * MIB};
        json_array_append_new(
            kernels,
            dump_kernel_json(&kernel, describer_describe(&dump->describer, &kernel, &pool)));
        pool_free(&pool);
    }
    for (size_t i = 0; i < index->variable_count; i++) {
        json_t *variable = symbol_json("variable", index->variables[i].symbol);
        json_put(variable, "size", json_count(index->variables[i].size));
        json_put(variable, "constant", json_boolean(index->variables[i].constant));
        json_array_append_new(variables, variable);
    }
    json_put(object, "kernels", kernels);
    json_put(object, "variables", variables);
    dump->kernels += index->kernel_count;
}

static void describe_object(struct unpacking *unpacking, const char *name, struct bytes contents,
                            json_t *object)
{
    struct describer *describer = &unpacking->dump->describer;
    struct error error;
    unsigned parts = CODE_KERNELS | CODE_VARIABLES | CODE_MEMBERS;
    describer->index = code_index_read(
        contents, NULL, parts | (unpacking->in_container ? CODE_FROM_CONTAINER : 0), &error);
    describer->debug_info = debug_info_open(contents);
    if (describer->index)
        list_contents(unpacking->dump, object);
    else
        warn(unpacking->dump, name, error.message, "its kernels are not listed");
    describer_drop_object(describer);
}

static bool write_object(const struct code_entry *entry, void *context, struct error *error)
{
    struct unpacking *unpacking = context;
    struct bytes contents;
    struct file_name stem = dump_file_name("%s", unpacking->stem);
    if (unpacking->in_container)
        stem = dump_file_name("%s_%02zu%s%s", unpacking->stem, ++unpacking->number,
                              *entry->architecture ? "." : "", entry->architecture);
    if (!code_unpack(entry, &unpacking->storage, &contents, error)) {
        warn(unpacking->dump, stem.text, error->message, "its container is saved raw");
        unpacking->left_packed = true;
        return true;
    }
    struct file_name name =
        dump_file_name("%s.%s", stem.text, code_format_extension(entry->format));
    if (!dump_write_file(unpacking->dump, name.text, contents, error)) {
        unpacking->cannot_write = true;
        return false;
    }
    json_t *object = json_object();
    json_put_text(object, "file", name.text);
    json_put_text(object, "format", code_format_name(entry->format));
    json_put_text(object, "architecture", entry->architecture);
    json_put(object, "size", json_count(contents.size));
    if (entry->format == CODE_UNKNOWN)
        warn(unpacking->dump, name.text, "its format is unknown", "it is saved raw");
    else if (entry->format != CODE_HOST_ELF)
        describe_object(unpacking, name.text, contents, object);
    json_array_append_new(unpacking->objects, object);
    unpacking->dump->objects++;
    return true;
}

bool dump_image(struct dump *dump, const char *stem, struct bytes image, bool keep_container,
                json_t *module, struct error *error)
{
    enum code_format format = code_format_of(image);
    struct unpacking unpacking = {dump, stem, code_format_is_container(format),
                                  .objects = json_array()};
    struct file_name raw = dump_file_name("%s.%s", stem, code_format_extension(format));
    flockfile(stderr);
    terminal_progress("unpacking %s", stem);
    funlockfile(stderr);
    bool walked = code_walk(image, write_object, &unpacking, error);
    buffer_free(&unpacking.storage);
    json_put_text(module, "format", code_format_name(format));
    json_put(module, "size", json_count(image.size));
    json_put(module, "objects", unpacking.objects);
    if (unpacking.cannot_write)
        return false;
    if (!walked || (unpacking.in_container && !unpacking.number && format != CODE_BUNDLE))
        warn(dump, raw.text, walked ? "it holds no code that kerntape knows" : error->message,
             "it is saved raw");
    else if (!unpacking.left_packed && !(keep_container && unpacking.in_container))
        return true;
    json_put_text(module, "file", raw.text);
    return dump_write_file(dump, raw.text, image, error);
}

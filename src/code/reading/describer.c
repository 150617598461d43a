#include "code/reading/describer.h"

#include "code/generated.h"
#include "code/mangled.h"
#include "code/reading/debug_info.h"
#include "code/reading/source.h"

struct description {
    struct describer *describer;
    const struct tape_kernel *kernel;
    const struct code_kernel *indexed; /* null unless its layout is the kernel's */
    struct pool *pool;
};

static struct code_argument argument_of(const struct tape_parameter *parameter,
                                        enum code_evidence evidence)
{
    const char *type = parameter->type ?: "";
    return (struct code_argument){
        .name = parameter->name ?: "",
        .type = type,
        .offset = parameter->offset,
        .size = parameter->size,
        .kind = parameter->kind,
        .read_only = parameter->read_only,
        .element = code_element_of_type(type),
        .evidence = evidence,
    };
}

/* A back end may have copied the type from the object, which then deserves the credit. */
static bool from_runtime(const struct description *description, struct declared *declared)
{
    for (uint32_t i = 0; i < description->kernel->parameter_count; i++) {
        struct tape_parameter parameter = description->kernel->parameters[i];
        if (description->indexed && parameter.type &&
            strcmp(parameter.type, description->indexed->parameters[i].type) == 0)
            parameter.type = "";
        declared->arguments[i] = argument_of(&parameter, CODE_FROM_RUNTIME);
    }
    return true;
}

static bool from_debug_info(const struct description *description, struct declared *declared)
{
    return debug_info_declare(description->describer->debug_info, declared);
}

static bool from_mangled_name(const struct description *description, struct declared *declared)
{
    uint32_t count = description->kernel->parameter_count;
    struct tape_parameter *parameters = calloc(count + 1, sizeof *parameters);
    bool read = parameters &&
                mangled_parameters(description->kernel->symbol, declared->pool, parameters, count);
    for (uint32_t i = 0; read && i < count; i++)
        declared->arguments[i] = argument_of(&parameters[i], CODE_FROM_MANGLED_NAME);
    free(parameters);
    return read;
}

static struct code_argument pointer_to(struct declared *declared, const char *type,
                                       struct code_argument place)
{
    place.kind = TAPE_PARAMETER_POINTER;
    if (!code_element_parse(type, &place.element, NULL))
        place.element = (struct code_element){0};
    place.type = pool_printf(declared->pool, "%s*", type);
    return place;
}

static bool from_generated_name(__attribute__((unused)) const struct description *description,
                                struct declared *declared)
{
    uint32_t count = declared->kernel->parameter_count;
    const char **types = calloc(count + 1, sizeof *types);
    bool read = types && generated_array_types(declared->kernel, declared->pool, types);
    for (uint32_t i = 0; read && i < count; i++) {
        struct code_argument *argument = &declared->arguments[i];
        struct code_argument data = {.name = "data", .evidence = argument->evidence};
        if (types[i] && argument->size <= sizeof(uint64_t)) {
            *argument = pointer_to(declared, types[i], *argument);
        } else if (types[i]) {
            declared_add_member(declared, argument, 0, sizeof(uint64_t),
                                pointer_to(declared, types[i], data));
            declared_end_members(declared, argument);
        }
    }
    free(types);
    return read;
}

static bool from_source(const struct description *description, struct declared *declared)
{
    return source_declare(&description->describer->source, declared);
}

static bool from_object(const struct description *description, struct declared *declared)
{
    const struct code_kernel *indexed = description->indexed;
    if (!indexed)
        return false;
    enum code_evidence evidence =
        description->describer->index->format == CODE_SPIRV ? CODE_FROM_SPIRV : CODE_FROM_METADATA;
    for (uint32_t i = 0, next = 0; i < indexed->parameter_count; i++) {
        struct code_argument *argument = &declared->arguments[i];
        *argument = argument_of(&indexed->parameters[i], evidence);
        for (; next < indexed->member_count &&
               indexed->members[next].offset < argument->offset + argument->size;
             next++) {
            const struct tape_parameter *member = &indexed->members[next];
            declared_add_member(declared, argument, member->offset - argument->offset, member->size,
                                argument_of(member, evidence));
        }
        declared_end_members(declared, argument);
    }
    return true;
}

/* The most trusted first. Objects come last: their integers have no sign. */
static const struct {
    bool (*declare)(const struct description *description, struct declared *declared);
    enum code_evidence evidence;
} witnesses[] = {
    {from_runtime, CODE_FROM_RUNTIME},
    {from_debug_info, CODE_FROM_DWARF},
    {from_mangled_name, CODE_FROM_MANGLED_NAME},
    {from_generated_name, CODE_FROM_GENERATED_NAME},
    {from_source, CODE_FROM_SOURCE},
    {from_object, CODE_FROM_METADATA},
};

/* OpenCL stores three lanes as four. Any other misfit means that the type was misread. */
static struct code_element fit_element(const struct code_argument *argument,
                                       const struct code_argument *offered)
{
    struct code_element element = offered->element;
    enum tape_parameter_kind kind = argument->kind ?: offered->kind;
    bool is_value = kind != TAPE_PARAMETER_POINTER && kind != TAPE_PARAMETER_LOCAL;
    if (element.lanes == 3 &&
        (is_value ? code_element_size(element) != argument->size
                  : offered->evidence == CODE_FROM_RUNTIME || strstr(offered->type, "global ")))
        element.lanes = 4;
    if (is_value &&
        (offered->kind == TAPE_PARAMETER_POINTER || code_element_size(element) != argument->size))
        return (struct code_element){0};
    return element;
}

static void merge(struct code_argument *argument, const struct code_argument *offered)
{
    struct code_element element = fit_element(argument, offered);
    bool tells_element = !argument->element.scalar && element.scalar;
    if (tells_element)
        argument->element = element;
    if (*offered->type && (tells_element || !*argument->type))
        argument->evidence = offered->evidence;
    if (!*argument->type)
        argument->type = offered->type;
    if (!*argument->name)
        argument->name = offered->name;
    if (!argument->kind || (argument->kind == TAPE_PARAMETER_STRUCT && tells_element &&
                            offered->kind == TAPE_PARAMETER_SCALAR))
        argument->kind = offered->kind;
    argument->read_only |= offered->read_only;
    if (!argument->member_count && !argument->element.scalar) {
        argument->members = offered->members;
        argument->member_count = offered->member_count;
    }
}

static void reset(struct code_argument *arguments, const struct tape_kernel *kernel,
                  enum code_evidence evidence)
{
    for (uint32_t i = 0; i < kernel->parameter_count; i++)
        arguments[i] = (struct code_argument){.name = "",
                                              .type = "",
                                              .offset = kernel->parameters[i].offset,
                                              .size = kernel->parameters[i].size,
                                              .evidence = evidence};
}

const struct code_signature *describer_describe(struct describer *describer,
                                                const struct tape_kernel *kernel, struct pool *pool)
{
    uint32_t count = kernel->parameter_count;
    struct description description = {describer, kernel,
                                      code_index_kernel(describer->index, kernel->symbol), pool};
    if (description.indexed && description.indexed->parameter_count != count)
        description.indexed = NULL;
    struct code_signature *signature = pool_take(pool, sizeof *signature);
    struct code_argument *arguments = pool_take(pool, count * sizeof *arguments);
    struct declared declared = {kernel, calloc(count + 1, sizeof *arguments), .pool = pool};
    if (signature && arguments && declared.arguments) {
        *signature = (struct code_signature){arguments, count, code_hints_of(kernel->symbol)};
        reset(arguments, kernel, CODE_FROM_NOTHING);
        for (size_t i = 0; i < COUNT_OF(witnesses); i++) {
            reset(declared.arguments, kernel, witnesses[i].evidence);
            bool told = witnesses[i].declare(&description, &declared);
            for (uint32_t j = 0; told && j < count; j++)
                merge(&arguments[j], &declared.arguments[j]);
        }
    }
    bool described = declared.arguments && !pool->failed;
    free(declared.arguments);
    return described ? signature : NULL;
}

void describer_read_source(struct describer *describer, struct tape_reader *reader,
                           const struct tape_module *module, struct bytes own_text)
{
    struct buffer text = {0};
    const struct tape_source *source = tape_source(reader, module->source);
    buffer_printf(&text, "%s", module->options);
    for (uint32_t i = 0; source && i < source->option_count; i++)
        buffer_printf(&text, " %s", source->options[i]);
    if (text.size)
        source_text_add_options(&describer->source, (const char *)text.data);
    for (uint32_t i = 0; source && i < source->file_count; i++)
        if (tape_read_blob(reader, source->files[i].blob, &text, NULL))
            source_text_add_file(&describer->source, buffer_bytes(&text));
    if (!source || !source->file_count)
        source_text_add_file(&describer->source, own_text);
    source_text_finish(&describer->source);
    buffer_free(&text);
}

void describer_drop_object(struct describer *describer)
{
    code_index_free(describer->index);
    debug_info_close(describer->debug_info);
    describer->index = NULL;
    describer->debug_info = NULL;
}

void describer_free(struct describer *describer)
{
    describer_drop_object(describer);
    source_text_free(&describer->source);
}

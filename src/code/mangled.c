#include "code/mangled.h"

#include <libiberty/demangle.h>
#include <stdlib.h>

#include "code/demangle.h"
#include "code/element.h"
#include "code/index.h"

#define LEFT(part) ((part)->u.s_binary.left)
#define RIGHT(part) ((part)->u.s_binary.right)
#define IS(part, kind) ((part) && (part)->type == DEMANGLE_COMPONENT_##kind)

enum {
    MAX_QUALIFIERS = 16,
    NOT_IN_PACK = -1
};

typedef struct demangle_component component;

struct reading {
    component *template_arguments;
    struct pool *pool;
    struct tape_parameter *parameters;
    uint32_t count, wanted;
};

/* A type with its pointers and qualifiers peeled off. */
struct shape {
    component *core; /* null past the end of a pack */
    unsigned pointers;
    bool core_is_const, in_pack;
};

static component *list_item(component *list, long index)
{
    for (; IS(list, TEMPLATE_ARGLIST) && index > 0; index--)
        list = RIGHT(list);
    return IS(list, TEMPLATE_ARGLIST) ? LEFT(list) : NULL;
}

static struct shape shape_of(const struct reading *reading, component *type, long pack_index)
{
    struct shape shape = {0};
    for (int i = 0; type && i < MAX_QUALIFIERS; i++) {
        if (IS(type, TEMPLATE_PARAM)) {
            type = list_item(reading->template_arguments, type->u.s_number.number);
            if (IS(type, TEMPLATE_ARGLIST)) {
                shape.in_pack = true;
                type = pack_index == NOT_IN_PACK ? NULL : list_item(type, pack_index);
            }
        } else if (IS(type, POINTER) || IS(type, REFERENCE) || IS(type, RVALUE_REFERENCE)) {
            shape.pointers++;
            shape.core_is_const = false;
            type = LEFT(type);
        } else if (IS(type, CONST) || IS(type, VOLATILE) || IS(type, RESTRICT) ||
                   IS(type, VENDOR_TYPE_QUAL)) {
            shape.core_is_const |= IS(type, CONST);
            type = LEFT(type);
        } else {
            shape.core = type;
            break;
        }
    }
    return shape;
}

/* Only a whole function lends the printer its template arguments, so print "f<...>(type)". */
static const char *print_dependent(const struct reading *reading, component *type)
{
    component name = {.type = DEMANGLE_COMPONENT_NAME, .u.s_name = {"f", 1}};
    component template = {.type = DEMANGLE_COMPONENT_TEMPLATE,
                          .u.s_binary = {&name, reading->template_arguments}};
    component list = {.type = DEMANGLE_COMPONENT_ARGLIST, .u.s_binary = {type, NULL}};
    component signature = {.type = DEMANGLE_COMPONENT_FUNCTION_TYPE, .u.s_binary = {NULL, &list}};
    component function = {.type = DEMANGLE_COMPONENT_TYPED_NAME,
                          .u.s_binary = {&template, &signature}};
    struct buffer head = {0}, whole = {0};
    const char *text = "";
    if (reading->template_arguments && mangled_print(&template, &head) &&
        mangled_print(&function, &whole) && whole.size > head.size + 2)
        text = pool_text(reading->pool,
                         bytes_of(whole.data + head.size + 1, whole.size - head.size - 2));
    buffer_free(&head);
    buffer_free(&whole);
    return text;
}

static const char *print_type(const struct reading *reading, component *type)
{
    struct buffer text = {0};
    const char *printed = mangled_print(type, &text) ? pool_text(reading->pool, buffer_bytes(&text))
                                                     : print_dependent(reading, type);
    buffer_free(&text);
    return printed;
}

static bool add_parameter(struct reading *reading, struct shape shape)
{
    if (!shape.core || reading->count == reading->wanted || reading->pool->failed)
        return false;
    struct tape_parameter *parameter = &reading->parameters[reading->count++];
    const char *core = print_type(reading, shape.core);
    parameter->read_only = shape.pointers == 1 && shape.core_is_const;
    parameter->type = !*core ? ""
                             : pool_printf(reading->pool, "%s%s%.*s",
                                           shape.pointers && shape.core_is_const ? "const " : "",
                                           core, (int)shape.pointers, "****************");
    if (shape.pointers)
        parameter->kind = TAPE_PARAMETER_POINTER;
    else if (code_element_of_type(core).scalar && !strcasestr(core, "array<"))
        parameter->kind = TAPE_PARAMETER_SCALAR;
    else /* or an enum, which is mangled alike, or an array, which may be set in part */
        parameter->kind = TAPE_PARAMETER_STRUCT;
    return true;
}

static bool add_pack(struct reading *reading, component *pattern)
{
    for (long index = 0;; index++) {
        struct shape shape = shape_of(reading, pattern, index);
        if (!shape.in_pack || !shape.core)
            return shape.in_pack;
        if (!add_parameter(reading, shape))
            return false;
    }
}

static bool read_function(struct reading *reading, component *function)
{
    while (IS(function, CLONE))
        function = LEFT(function);
    if (!IS(function, TYPED_NAME) || !IS(RIGHT(function), FUNCTION_TYPE))
        return false;
    if (IS(LEFT(function), TEMPLATE))
        reading->template_arguments = RIGHT(LEFT(function));
    for (component *list = RIGHT(RIGHT(function)); IS(list, ARGLIST) && LEFT(list);
         list = RIGHT(list)) {
        component *type = LEFT(list);
        if (!(IS(type, PACK_EXPANSION)
                  ? add_pack(reading, LEFT(type))
                  : add_parameter(reading, shape_of(reading, type, NOT_IN_PACK))))
            return false;
    }
    return reading->count == reading->wanted;
}

bool mangled_parameters(const char *symbol, struct pool *pool, struct tape_parameter *parameters,
                        uint32_t count)
{
    if (strncmp(symbol, "_Z", 2) != 0 || strlen(symbol) > CODE_MAX_MANGLED_LENGTH)
        return false;
    void *memory = NULL;
    component *function = cplus_demangle_v3_components(symbol, DMGL_PARAMS | DMGL_ANSI, &memory);
    struct reading reading = {.pool = pool, .parameters = parameters, .wanted = count};
    bool read = read_function(&reading, function);
    free(memory);
    return read;
}

static void refine(struct tape_parameter *parameter, const struct tape_parameter *declared)
{
    enum tape_parameter_kind kind = declared->kind;
    if (kind == TAPE_PARAMETER_POINTER && parameter->size != sizeof(uint64_t))
        return;
    /* A type that only shares its name with a number, or has a lane of padding. */
    if (kind == TAPE_PARAMETER_SCALAR &&
        code_element_size(code_element_of_type(declared->type)) != parameter->size)
        kind = TAPE_PARAMETER_STRUCT;
    /* Objects describe a vector or a half as a block of bytes. */
    if (parameter->kind == TAPE_PARAMETER_UNKNOWN ||
        (parameter->kind == TAPE_PARAMETER_STRUCT && kind == TAPE_PARAMETER_SCALAR))
        parameter->kind = kind;
    parameter->read_only |= declared->read_only;
}

void code_refine_parameters(const char *symbol, struct tape_parameter *parameters, uint32_t count)
{
    struct pool pool = {.budget = 4 * MIB};
    struct tape_parameter *declared = pool_take(&pool, count * sizeof *declared);
    if (declared && count && mangled_parameters(symbol, &pool, declared, count))
        for (uint32_t i = 0; i < count; i++)
            refine(&parameters[i], &declared[i]);
    pool_free(&pool);
}

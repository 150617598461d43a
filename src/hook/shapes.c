#include "hook/shapes.h"

#include <stdio.h>

#include "base/numbers.h"
#include "device/vendor/function.h"
#include "hook/dispatch.h"

/* No struct that an API passes by value holds a floating-point member. */
#define STRUCT_OF(size)                                                                            \
    typedef struct {                                                                               \
        uint32_t words[(size) / 4];                                                                \
    } s##size
typedef uint64_t w;
typedef float f4;
STRUCT_OF(12);
STRUCT_OF(20);
STRUCT_OF(24);
STRUCT_OF(32);
STRUCT_OF(64);
STRUCT_OF(128);

#define ALL_BUT_FIRST_(first, ...) __VA_ARGS__
#define ALL_BUT_FIRST(...) ALL_BUT_FIRST_(__VA_ARGS__)
#define LIST(each, ...) ALL_BUT_FIRST(API_EACH(each, __VA_ARGS__))
#define MEMBER(index, type) _Alignas(8) type a##index;
#define PARAMETER(index, type) , type a##index
#define GIVEN(index, type) , a##index
#define STORED(index, type) , arguments->a##index

#define SHAPE(name, result_type, ...)                                                              \
    struct name {                                                                                  \
        API_EACH(MEMBER, __VA_ARGS__)                                                              \
    };                                                                                             \
    _Static_assert(sizeof(struct name) <= 8 * SHAPE_MAX_ARGUMENT_WORDS &&                          \
                       sizeof(result_type) <= 8 * SHAPE_MAX_RESULT_WORDS,                          \
                   #name);                                                                         \
    static result_type wrap_##name(LIST(PARAMETER, __VA_ARGS__))                                   \
    {                                                                                              \
        struct name arguments = {LIST(GIVEN, __VA_ARGS__)};                                        \
        union {                                                                                    \
            uint64_t words[SHAPE_MAX_RESULT_WORDS];                                                \
            result_type value;                                                                     \
        } result = {0};                                                                            \
        dispatch_call(&arguments, result.words);                                                   \
        return result.value;                                                                       \
    }                                                                                              \
    /* The real function's type is not the shape's, only passed alike. */                          \
    __attribute__((no_sanitize("undefined"))) static void invoke_##name(                           \
        void *real, const void *stored, void *result)                                              \
    {                                                                                              \
        const struct name *arguments = stored;                                                     \
        result_type value = ((__typeof__(wrap_##name) *)real)(LIST(STORED, __VA_ARGS__));          \
        memcpy(result, &value, sizeof value);                                                      \
    }
#include "hook/tables/shapes.def"
#undef SHAPE

static const struct shape shapes[] = {
#define SHAPE(name, ...) {#name, wrap_##name, invoke_##name},
#include "hook/tables/shapes.def"
};

static int spell(char *out, size_t size, const char *separator, const struct call_field *field)
{
    const struct call_type *type = field->type;
    if (field->access != CALL_BY_VALUE || (type->kind != CALL_FLOAT && type->size <= 8))
        return snprintf(out, size, "%sw", separator);
    return snprintf(out, size, "%s%c%u", separator, type->kind == CALL_FLOAT ? 'f' : 's',
                    type->size);
}

const struct shape *shape_of(const struct call_function *function)
{
    const struct call_type *parameters = &function->parameters;
    if (parameters->size > 8 * SHAPE_MAX_ARGUMENT_WORDS)
        return NULL;
    char name[8 * (SHAPE_MAX_ARGUMENT_WORDS + 1)];
    int length = spell(name, sizeof name, "", &function->result);
    for (uint32_t i = 0; i < parameters->count; i++)
        length += spell(name + length, sizeof name - length, "_", &parameters->fields[i]);
    /* A function with no parameters ignores one. */
    if (parameters->count == 0)
        snprintf(name + length, sizeof name - length, "_w");
    for (size_t i = 0; i < COUNT_OF(shapes); i++)
        if (strcmp(shapes[i].name, name) == 0)
            return &shapes[i];
    return NULL;
}

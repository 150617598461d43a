#include "code/element.h"

#include <ctype.h>

#include "base/numbers.h"
#include "code/lexer.h"

#define MAX_LANES 64

static const struct {
    const char *name;
    uint32_t size;
    const char *spellings; /* in lower case */
} scalars[CODE_SCALARS] = {
    [CODE_UNTYPED] = {"bytes", 1, ""},
    [CODE_BOOL] = {"bool", 1, "_bool"},
    [CODE_I8] = {"i8", 1, "char int8_t s8"},
    [CODE_U8] = {"u8", 1, "uchar uint8_t cl_uchar"},
    [CODE_I16] = {"i16", 2, "short int16_t s16"},
    [CODE_U16] = {"u16", 2, "ushort uint16_t"},
    [CODE_I32] = {"i32", 4, "int int32_t s32"},
    [CODE_U32] = {"u32", 4, "uint uint32_t"},
    [CODE_I64] = {"i64", 8, "long longlong int64_t s64 ptrdiff_t ssize_t intptr_t"},
    [CODE_U64] = {"u64", 8, "ulong ulonglong uint64_t size_t uintptr_t"},
    [CODE_F8_E4M3] = {"f8e4m3", 1,
                      "e4m3 fp8 f8 fp8e4m3 fp8_e4m3 f8_e4m3 float8_e4m3fn float8_e4m3 "
                      "float_e4m3_t __nv_fp8_e4m3 __hip_fp8_e4m3"},
    [CODE_F8_E5M2] = {"f8e5m2", 1,
                      "e5m2 fp8e5m2 fp8_e5m2 f8_e5m2 float8_e5m2 float_e5m2_t __nv_fp8_e5m2 "
                      "__hip_fp8_e5m2"},
    [CODE_F16] = {"f16", 2, "half fp16 __half __half_raw half_t _float16 __fp16 float16_t"},
    [CODE_BF16] = {"bf16", 2,
                   "bfloat16 bfloat16_t __bf16 __nv_bfloat16 nv_bfloat16 __hip_bfloat16 "
                   "hip_bfloat16 rocblas_bfloat16"},
    [CODE_F32] = {"f32", 4, "float fp32 float32 tf32 tfloat32_t"},
    [CODE_F64] = {"f64", 8, "double fp64 float64"},
};

/* To people these count bits. In OpenCL C they count lanes: float16 is sixteen floats. */
static const struct {
    const char *name;
    struct code_element element;
} sized_names[] = {
    {"int8", {CODE_I8, 1}},       {"uint8", {CODE_U8, 1}},       {"int16", {CODE_I16, 1}},
    {"uint16", {CODE_U16, 1}},    {"int32", {CODE_I32, 1}},      {"uint32", {CODE_U32, 1}},
    {"int64", {CODE_I64, 1}},     {"uint64", {CODE_U64, 1}},     {"float16", {CODE_F16, 1}},
    {"complex64", {CODE_F32, 2}}, {"complex128", {CODE_F64, 2}}, {"bytes", {CODE_UNTYPED, 1}},
    {"raw", {CODE_UNTYPED, 1}},
};

uint32_t code_scalar_size(enum code_scalar scalar)
{
    return scalars[scalar].size;
}

bool code_scalar_is_float(enum code_scalar scalar)
{
    return scalar >= CODE_F8_E4M3;
}

bool code_scalar_is_signed(enum code_scalar scalar)
{
    return scalars[scalar].name[0] == 'i' || code_scalar_is_float(scalar);
}

const char *code_scalar_name(enum code_scalar scalar)
{
    return scalars[scalar].name;
}

uint32_t code_element_size(struct code_element element)
{
    return code_scalar_size(element.scalar) * MAX(element.lanes, 1);
}

struct short_text code_element_name(struct code_element element)
{
    struct short_text name;
    snprintf(name.text, sizeof name.text, element.lanes > 1 ? "%sx%u" : "%s",
             code_scalar_name(element.scalar), element.lanes);
    return name;
}

static struct short_text lower_case(struct bytes word)
{
    struct short_text lower = {""};
    for (size_t i = 0; word.size < sizeof lower.text && i < word.size; i++)
        lower.text[i] = (char)tolower(word.data[i]);
    return lower;
}

static enum code_scalar scalar_named(struct bytes word)
{
    for (enum code_scalar scalar = CODE_BOOL; scalar < CODE_SCALARS; scalar++)
        if (token_is(word, scalars[scalar].name) ||
            token_is_one_of(word, scalars[scalar].spellings))
            return scalar;
    return CODE_UNTYPED;
}

static struct code_element vector_of(struct code_element lane, uint64_t count)
{
    if (!lane.scalar || count == 0 || count > MAX_LANES || count * lane.lanes > MAX_LANES)
        return (struct code_element){0};
    return (struct code_element){lane.scalar, lane.lanes * (uint32_t)count};
}

/* A scalar's name, perhaps followed by a count of lanes: half, float4, __nv_bfloat162, f32x4. */
static struct code_element element_named(struct bytes name)
{
    struct short_text lower = lower_case(name);
    struct bytes word = bytes_of_text(lower.text);
    for (size_t digits = 0; digits <= 2 && digits < word.size; digits++) {
        struct bytes stem = bytes_of(word.data, word.size - digits);
        if (digits && !isdigit(stem.data[stem.size]))
            break;
        uint64_t lanes = digits ? token_number(bytes_of(stem.data + stem.size, digits)) : 1;
        bool marked = digits && stem.data[stem.size - 1] == 'x';
        enum code_scalar scalar = scalar_named(bytes_of(stem.data, stem.size - marked));
        bool is_usual = isdigit(stem.data[stem.size - 1]) ? scalar == CODE_BF16 && lanes == 2
                                                          : lanes <= 4 || lanes == 8 || lanes == 16;
        if (scalar && (!digits || marked || is_usual))
            return vector_of((struct code_element){scalar, 1}, lanes);
    }
    return (struct code_element){0};
}

/* The words of a type, up to the end, a template's comma or its closing bracket. */
struct type_words {
    struct bytes name;
    unsigned pointers;
    bool is_unsigned, is_signed, is_long, is_complex;
    uint64_t lanes;
    struct code_element argument; /* the first of a template's */
    uint64_t argument_count;      /* its second */
};

static struct code_element read_type(struct cursor *text, unsigned depth);

static void read_template_arguments(struct cursor *text, unsigned depth, struct type_words *words)
{
    if (depth < 2)
        words->argument = read_type(text, depth + 1);
    if (lexer_accept(text, ","))
        words->argument_count = token_number(lexer_peek(*text));
    lexer_skip_group(text, '<', '>');
}

static struct type_words read_words(struct cursor *text, unsigned depth)
{
    static const char qualifiers[] =
        "const volatile restrict __restrict __restrict__ __global global __constant constant "
        "__local local __private private __generic struct class typename __grid_constant__";
    struct type_words words = {.lanes = 1};
    for (struct bytes token; (token = lexer_peek(*text)).size && !token_is_one_of(token, ", >");) {
        lexer_next(text);
        if (token_is_one_of(token, "* & [")) {
            words.pointers++;
        } else if (token_is(token, "<")) {
            read_template_arguments(text, depth, &words);
        } else if (token_is(token, "__vector") && lexer_accept(text, "(")) {
            words.lanes = token_number(lexer_next(text));
        } else if (token_is(token, "__attribute__") && lexer_accept(text, "(")) {
            lexer_skip_group(text, '(', ')');
        } else if (token_is_one_of(token, "unsigned signed long _Complex")) {
            words.is_unsigned |= token.data[0] == 'u';
            words.is_signed |= token.data[0] == 's';
            words.is_long |= token.data[0] == 'l';
            words.is_complex |= token.data[0] == '_';
        } else if (token_is_name(token) && !token_is_one_of(token, qualifiers) &&
                   !(token_is(token, "int") && token_is(words.name, "short"))) {
            words.name = token;
        }
    }
    return words;
}

static struct code_element read_type(struct cursor *text, unsigned depth)
{
    struct type_words words = read_words(text, depth);
    bool modified = words.is_unsigned || words.is_signed || words.is_long;
    struct code_element element;
    if (words.pointers > (depth == 0) || (words.is_long && token_is(words.name, "double")))
        return (struct code_element){0};
    if (token_is(words.name, "complex"))
        element = vector_of(words.argument, 2);
    else if (token_is_one_of(words.name, "HIP_vector_type aligned_vector Array AlignedArray array"))
        element = vector_of(words.argument, words.argument_count);
    else if (token_is_one_of(words.name, "cuComplex cuFloatComplex hipComplex hipFloatComplex"))
        element = (struct code_element){CODE_F32, 2};
    else if (token_is_one_of(words.name, "cuDoubleComplex hipDoubleComplex"))
        element = (struct code_element){CODE_F64, 2};
    else if (modified && (!words.name.size || token_is(words.name, "int")))
        element = (struct code_element){words.is_long ? CODE_I64 : CODE_I32, 1};
    else
        element = element_named(words.name);
    if (words.is_unsigned && scalars[element.scalar].name[0] == 'i')
        element.scalar++; /* each unsigned type follows its signed one */
    return vector_of(vector_of(element, words.lanes), words.is_complex ? 2 : 1);
}

struct code_element code_element_of_type(const char *type)
{
    /* A lambda's name ends in the types that it takes. */
    if (strstr(type, "{lambda"))
        return (struct code_element){0};
    struct cursor text = cursor_over(bytes_of_text(type));
    return read_type(&text, 0);
}

bool code_element_parse(const char *text, struct code_element *element, struct error *error)
{
    const char *dot = strrchr(text, '.'); /* torch.float16, np.int32 */
    const char *name = dot ? dot + 1 : text;
    struct cursor words = cursor_over(bytes_of_text(name));
    struct short_text lower = lower_case(lexer_next(&words));
    for (size_t i = 0; i < COUNT_OF(sized_names) && !lexer_peek(words).size; i++) {
        if (strcmp(lower.text, sized_names[i].name) == 0) {
            *element = sized_names[i].element;
            return true;
        }
    }
    *element = code_element_of_type(name);
    return element->scalar ||
           error_set(error,
                     "unknown type '%s': use f64, f32, f16, bf16, f8e4m3, f8e5m2, i8 to i64, "
                     "u8 to u64, bool or bytes, with lanes as in f32x4",
                     text);
}

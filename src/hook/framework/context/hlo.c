#include "hook/framework/context/hlo.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/buffer.h"

#define PARAMETER " parameter("

enum {
    MAX_ARGUMENTS = 256,
    MAX_FRAMES = 128,
};

static const char *next_line(const char *line)
{
    const char *end = strchrnul(line, '\n');
    return *end ? end + 1 : end;
}

static const char *find_in(const char *begin, const char *end, const char *wanted)
{
    return memmem(begin, (size_t)(end - begin), wanted, strlen(wanted));
}

static struct bytes between(const char *begin, const char *end)
{
    return bytes_of(begin, (size_t)(end - begin));
}

const char *hlo_keep(const char *text)
{
    if (text[0] != '\n' || !strstr(text, " {\n"))
        return context_keep(bytes_of_text(text));
    struct buffer kept = {0};
    buffer_append(&kept, "\n", 1);
    for (const char *line = text; *line; line = next_line(line))
        if (find_in(line, next_line(line), PARAMETER))
            buffer_append(&kept, line, (size_t)(next_line(line) - line));
    const char *result = context_keep(buffer_bytes(&kept));
    buffer_free(&kept);
    return result;
}

static const char *type_named(const char *text, size_t length)
{
    static const char *const names[][2] = {
        {"pred", "bool"},       {"s8", "i8"},     {"s16", "i16"},    {"s32", "i32"},
        {"s64", "i64"},         {"u8", "u8"},     {"u16", "u16"},    {"u32", "u32"},
        {"u64", "u64"},         {"f16", "f16"},   {"bf16", "bf16"},  {"f32", "f32"},
        {"f64", "f64"},         {"c64", "f32x2"}, {"c128", "f64x2"}, {"f8e5m2", "f8e5m2"},
        {"f8e4m3fn", "f8e4m3"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (strlen(names[i][0]) == length && memcmp(names[i][0], text, length) == 0)
            return names[i][1];
    return NULL;
}

/* "8,128]" up to its bracket. False if there are too many, or one is dynamic. */
static bool read_numbers(const char **text, uint64_t numbers[HLO_MAX_RANK], uint32_t *count)
{
    for (*count = 0; isdigit((unsigned char)**text) && *count < HLO_MAX_RANK;) {
        numbers[(*count)++] = strtoull(*text, (char **)text, 10);
        *text += **text == ',';
    }
    return **text && strchr("]}:", **text);
}

/* "f32[8,128]{1,0}", where the braces list the dimensions from the one that varies fastest. */
static struct hlo_array read_array(const char *text)
{
    struct hlo_array array = {0};
    size_t length = strcspn(text, "[");
    const char *type = type_named(text, length);
    uint64_t order[HLO_MAX_RANK], stride = 1;
    uint32_t ordered = 0;
    if (!type || !text[length])
        return array;
    text += length + 1;
    if (!read_numbers(&text, array.shape, &array.rank))
        return array;
    if (text[1] == '{' && (text += 2, !read_numbers(&text, order, &ordered)))
        return array;
    for (uint32_t i = 0; i < ordered && order[i] < array.rank; i++) {
        array.strides[order[i]] = stride;
        stride *= array.shape[order[i]];
    }
    array.type = ordered == array.rank ? type : NULL;
    return array;
}

/* The arrays of a shape, which may be a tuple. Gives the count with them. */
static uint32_t read_results(const char *begin, const char *end, struct hlo_array *arrays,
                             uint32_t count)
{
    for (const char *at = begin; at < end && count < MAX_ARGUMENTS; at++) {
        const char *type = at;
        while (*at == '[' && type > begin && isalnum((unsigned char)type[-1]))
            type--;
        if (*at == '[')
            arrays[count++] = read_array(type);
    }
    return count;
}

/* From lines such as "  a = f32[8]{0} parameter(1)". Gives their count. */
static uint32_t read_operands(const char *called, struct hlo_array *arrays)
{
    uint32_t count = 0;
    for (const char *line = called; *line; line = next_line(line)) {
        const char *mark = find_in(line, next_line(line), PARAMETER);
        const char *shape = mark ? find_in(line, mark, " = ") : NULL;
        unsigned long number = shape ? strtoul(mark + strlen(PARAMETER), NULL, 10) : MAX_ARGUMENTS;
        if (number < MAX_ARGUMENTS) {
            arrays[number] = read_array(shape + strlen(" = "));
            count = MAX(count, (uint32_t)number + 1);
        }
    }
    return count;
}

static uint32_t read_arguments(const struct hlo_texts *texts, struct hlo_array *arrays)
{
    const char *shape = strstr(texts->instruction, " = ");
    const char *opcode = shape ? strstr(shape, " fusion(") : NULL;
    /* The other custom fusions call libraries, whose kernels have arguments of their own. */
    if (!opcode || (strstr(opcode, "kind=kCustom") && !strstr(opcode, "\"__triton")))
        return 0;
    return read_results(shape, opcode, arrays, read_operands(texts->called, arrays));
}

/* "jit(step)/transpose(jvp(Model))/Dense_0/dot_general". Of several, the first. */
static struct bytes find_op_name(const char *instruction)
{
    const char *name = strstr(instruction, "op_name=\"");
    name = name ? name + strlen("op_name=\"") : "";
    return bytes_of(name, strcspn(name, "\";"));
}

/* The scopes before the primitive, less functions and transformations. Gives the primitive. */
static struct bytes read_scope(struct bytes op_name, struct hlo_instruction *instruction)
{
    const char *part = (const char *)op_name.data, *end = part + op_name.size;
    instruction->phase = find_in(part, end, "transpose(") ? TAPE_PHASE_BACKWARD
                         : find_in(part, end, "jvp(")     ? TAPE_PHASE_FORWARD
                                                          : TAPE_PHASE_UNKNOWN;
    struct buffer scope = {0};
    for (const char *slash; (slash = find_in(part, end, "/")); part = slash + 1) {
        const char *open = memrchr(part, '(', (size_t)(slash - part));
        const char *name = open ? open + 1 : part;
        int length = (int)strcspn(name, ")/");
        if (length && !find_in(part, slash, "jit("))
            buffer_printf(&scope, "%s%.*s", scope.size ? "." : "", length, name);
    }
    instruction->scope = context_keep(buffer_bytes(&scope));
    buffer_free(&scope);
    return between(part, end);
}

/* "/home/me/model.py:12:4[step] div": the site, if it is the user's; else `caller`. */
static struct site read_frame(const char *line, const char *end, struct site caller)
{
    const char *colon = line;
    while ((colon = find_in(colon, end, ":")) && !isdigit((unsigned char)colon[1]))
        colon++;
    if (!colon || context_is_installed(between(line, colon)) || line[0] == '&')
        return caller;
    return (struct site){.file = context_keep(between(line, colon)),
                         .line = (uint32_t)strtoul(colon + 1, NULL, 10)};
}

static bool ends_with_word(const char *line, const char *end, struct bytes word)
{
    return word.size && (size_t)(end - line) > word.size && strchr(" /", end[-1 - word.size]) &&
           memcmp(end - word.size, word.data, word.size) == 0;
}

/* A fusion has many lines. Its own is that of the primitive that it is named for, or the last. */
static struct site read_site(const struct hlo_texts *texts, struct bytes primitive)
{
    struct site path[MAX_FRAMES] = {0}, site = {0};
    for (const char *line = texts->common_frames; *line; line = next_line(line))
        path[0] = read_frame(line, strchrnul(line, '\n'), path[0]);
    for (const char *line = texts->frames; *line; line = next_line(line)) {
        size_t depth = strspn(line, "-");
        const char *end = strchrnul(line, '\n');
        if (!depth || depth >= MAX_FRAMES || line[depth] != ' ')
            continue;
        site = path[depth] = read_frame(line + depth + 1, end, path[depth - 1]);
        if (ends_with_word(line, end, primitive))
            break;
    }
    return site;
}

struct hlo_instruction *hlo_read(const struct hlo_texts *texts)
{
    struct hlo_instruction *read =
        calloc(1, sizeof *read + MAX_ARGUMENTS * sizeof *read->arguments);
    if (!read)
        return NULL;
    const char *name = texts->instruction + strspn(texts->instruction, " %");
    read->name = context_keep(bytes_of(name, strcspn(name, " ")));
    read->site = read_site(texts, read_scope(find_op_name(texts->instruction), read));
    read->argument_count = read_arguments(texts, read->arguments) % MAX_ARGUMENTS;
    return realloc(read, sizeof *read + read->argument_count * sizeof *read->arguments) ?: read;
}

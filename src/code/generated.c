#include "code/generated.h"

#include <ctype.h>
#include <stdlib.h>

#include "code/demangle.h"
#include "code/lexer.h"

/* An array of Numba's is two handles, two sizes, the pointer, and then its shape and strides. */
#define NUMBA_POINTER 4

/*
 * "cupy_true_divide__float32_float_float32": a word for each operand, with no bits for a scalar.
 * An array is a struct that begins with its pointer. One more parameter counts the elements.
 */
static bool read_cupy(const struct tape_kernel *kernel, struct pool *pool, const char **types)
{
    const char *word = strstr(kernel->symbol, "__");
    uint32_t count = 0;
    for (const char *letter = word ? word + 1 : ""; *letter; letter++)
        count += *letter == '_';
    if (!count || count + 1 != kernel->parameter_count)
        return false;
    word += 2;
    for (uint32_t i = 0; i < count; i++) {
        struct bytes type = bytes_of(word, strcspn(word, "_"));
        word += type.size + (i + 1 < count);
        if (kernel->parameters[i].size >= 2 * sizeof(uint64_t) && type.size &&
            (isdigit(type.data[type.size - 1]) || token_is(type, "bool")))
            types[i] = pool_text(pool, type);
    }
    return true;
}

/* Past "Array<float, 2, C, mutable, aligned>" or a number's type. Gives the next parameter. */
static uint64_t read_numba_argument(const struct tape_kernel *kernel, struct pool *pool,
                                    const char **types, const char **text, uint64_t index)
{
    const char *type = *text;
    size_t length = strcspn(type, "<,)");
    *text += length;
    if (**text != '<')
        return index + (strncmp(type, "complex", 7) == 0 ? 2 : 1);
    bool is_array = length == 5 && strncmp(type, "Array", length) == 0;
    type = *text + 1;
    length = strcspn(type, "<,>");
    *text = strchrnul(type, '>');
    *text += **text != '\0';
    if (!is_array || type[length] != ',' || index + NUMBA_POINTER >= kernel->parameter_count)
        return UINT32_MAX;
    types[index + NUMBA_POINTER] = pool_text(pool, bytes_of(type, length));
    return index + NUMBA_POINTER + 1 + 2 * MIN(strtoul(type + length + 1, NULL, 10), UINT16_MAX);
}

static bool read_numba(const struct tape_kernel *kernel, struct pool *pool, const char **types)
{
    char *name = code_demangle(kernel->symbol);
    const char *text = name && strstr(name, "[abi:") ? strstr(name, "](") : NULL;
    uint64_t index = 0;
    for (text = text ? text + 1 : ""; *text == '(' || *text == ',';) {
        text += strspn(text + 1, " ") + 1;
        index = read_numba_argument(kernel, pool, types, &text, index);
    }
    free(name);
    return index == kernel->parameter_count;
}

bool generated_array_types(const struct tape_kernel *kernel, struct pool *pool, const char **types)
{
    if (strncmp(kernel->symbol, "cupy", strlen("cupy")) == 0)
        return read_cupy(kernel, pool, types);
    return strstr(kernel->symbol, "5ArrayI") && read_numba(kernel, pool, types);
}

#include "code/reading/generated.h"

#include <ctype.h>

#include "code/demangle.h"
#include "code/lexer.h"

/* An array of Numba's is two handles, two sizes, the pointer, and then its shape and strides. */
#define NUMBA_POINTER 4

static struct code_argument pointer_to(struct declared *declared, struct bytes type,
                                       struct code_argument place)
{
    place.type = pool_text(declared->pool, type);
    place.kind = TAPE_PARAMETER_POINTER;
    if (!code_element_parse(place.type, &place.element, NULL))
        place.element = (struct code_element){0};
    place.type = pool_printf(declared->pool, "%s*", place.type);
    return place;
}

/*
 * "cupy_true_divide__float32_float_float32": a word for each operand, with no bits for a scalar.
 * An array is a struct that begins with its pointer. One more parameter counts the elements.
 */
bool cupy_declare(struct declared *declared)
{
    const char *symbol = declared->kernel->symbol;
    const char *word = strncmp(symbol, "cupy", 4) == 0 ? strstr(symbol, "__") : NULL;
    uint32_t count = 0;
    for (const char *letter = word ? word + 1 : ""; *letter; letter++)
        count += *letter == '_';
    if (!count || count + 1 != declared->kernel->parameter_count)
        return false;
    word += 2;
    for (uint32_t i = 0; i < count; i++) {
        struct bytes type = bytes_of(word, strcspn(word, "_"));
        struct code_argument *argument = &declared->arguments[i];
        word += type.size + (i + 1 < count);
        if (argument->size < 2 * sizeof(uint64_t) || !type.size ||
            !(isdigit(type.data[type.size - 1]) || token_is(type, "bool")))
            continue;
        struct code_argument data = {.name = "data", .evidence = argument->evidence};
        declared_add_member(declared, argument, 0, sizeof(uint64_t),
                            pointer_to(declared, type, data));
        declared_end_members(declared, argument);
    }
    return true;
}

/* Past "Array<float, 2, C, mutable, aligned>" or a number's type. Gives the next parameter. */
static uint64_t read_numba_argument(struct declared *declared, const char **text, uint64_t index)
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
    if (!is_array || type[length] != ',' ||
        index + NUMBA_POINTER >= declared->kernel->parameter_count)
        return UINT32_MAX;
    struct code_argument *pointer = &declared->arguments[index + NUMBA_POINTER];
    *pointer = pointer_to(declared, bytes_of(type, length), *pointer);
    return index + NUMBA_POINTER + 1 + 2 * MIN(strtoul(type + length + 1, NULL, 10), UINT16_MAX);
}

bool numba_declare(struct declared *declared)
{
    if (!strstr(declared->kernel->symbol, "5ArrayI"))
        return false;
    char *name = code_demangle(declared->kernel->symbol);
    const char *text = name && strstr(name, "[abi:") ? strstr(name, "](") : NULL;
    uint64_t index = 0;
    for (text = text ? text + 1 : ""; *text == '(' || *text == ',';) {
        text += strspn(text + 1, " ") + 1;
        index = read_numba_argument(declared, &text, index);
    }
    free(name);
    return index == declared->kernel->parameter_count;
}

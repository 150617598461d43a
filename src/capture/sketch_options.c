#include "capture/sketch_options.h"

#include <ctype.h>
#include <stdlib.h>

#include "code/element.h"

static bool take_number(const char **text, uint64_t *number)
{
    char *end;
    *text += strspn(*text, " ");
    if (!isdigit((unsigned char)**text))
        return false;
    *number = strtoull(*text, &end, 10);
    *text = end + strspn(end, " ");
    return *number <= UINT32_MAX;
}

static bool take_mark(const char **text, char mark)
{
    return **text == mark && ++*text;
}

bool sketch_rows_parse(const char *text, struct sketch_rows *rows, struct error *error)
{
    const char *next = text;
    uint64_t first = 0, total = 0;
    bool parsed = take_number(&next, &first);
    uint64_t last = first;
    if (!parsed || (take_mark(&next, '-') && !take_number(&next, &last)) ||
        !take_mark(&next, '/') || !take_number(&next, &total) || *next)
        return error_set(error, "'%s' is not rows and a batch size, such as 0/8 or 4-7/8", text);
    if (first > last || last >= total)
        return error_set(error, "'%s' names no rows of that batch: they count from 0", text);
    *rows = (struct sketch_rows){first, last - first + 1, total};
    return true;
}

bool sketch_type_parse(const char *text, enum sketch_type *type, struct error *error)
{
    struct code_element element = {0};
    code_element_parse(text, &element, NULL);
    *type = sketch_type_named(code_scalar_name(element.scalar));
    return *type || error_set(error,
                              "'%s' is none of f64, f32, f16, bf16, f8e4m3, f8e5m2, i64, i32, i8 "
                              "and u8",
                              text);
}

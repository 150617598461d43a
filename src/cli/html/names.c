#include "cli/html/names.h"

#include "base/text.h"
#include "cli/common/terminal.h"

json_t *json_safe_text(const char *text)
{
    struct buffer safe = {0};
    text_append_safe(&safe, bytes_of_text(text), false);
    json_t *value = json_text((const char *)safe.data);
    buffer_free(&safe);
    return value;
}

uint64_t html_name(struct html_names *names, const char *name)
{
    if (!names->list)
        *names = (struct html_names){json_array(), json_object()};
    const json_t *number = json_object_get(names->numbers, name);
    if (number)
        return json_integer_value(number);
    struct buffer shortened = {0};
    terminal_shorten_name(name, &shortened);
    buffer_string(&shortened, "");
    json_array_append_new(
        names->list,
        json_pack("[oo]", json_safe_text((const char *)shortened.data), json_safe_text(name)));
    buffer_free(&shortened);
    json_object_set_new_nocheck(names->numbers, name, json_count(json_array_size(names->list)));
    return json_array_size(names->list);
}

void html_names_free(struct html_names *names)
{
    json_decref(names->list);
    json_decref(names->numbers);
}

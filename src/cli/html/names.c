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

static json_t *short_name(const char *name)
{
    struct buffer shortened = {0};
    terminal_shorten_name(name, &shortened);
    json_t *value = json_safe_text(shortened.failed ? name : (const char *)shortened.data);
    buffer_free(&shortened);
    return value;
}

json_t *json_safe_copy(const json_t *value)
{
    if (json_is_string(value))
        return json_safe_text(json_string_value(value));
    if (!json_is_array(value) && !json_is_object(value))
        return json_deep_copy(value);
    json_t *copy = json_is_array(value) ? json_array() : json_object(), *part;
    for (size_t i = 0; i < json_array_size(value); i++)
        json_array_append_new(copy, json_safe_copy(json_array_get(value, i)));
    const char *key;
    json_object_foreach ((json_t *)value, key, part) {
        if (json_is_string(part) && strcmp(key, "kernel") == 0)
            json_put(copy, key, short_name(json_string_value(part)));
        else if (strcmp(key, "symbol") != 0)
            json_put(copy, key, json_safe_copy(part));
    }
    return copy;
}

uint64_t html_name(struct html_names *names, const char *name)
{
    if (!names->list)
        *names = (struct html_names){json_array(), json_object()};
    const json_t *number = json_object_get(names->numbers, name);
    if (number)
        return json_integer_value(number);
    json_array_append_new(names->list, json_pack("[oo]", short_name(name), json_safe_text(name)));
    json_object_set_new_nocheck(names->numbers, name, json_count(json_array_size(names->list)));
    return json_array_size(names->list);
}

void html_names_free(struct html_names *names)
{
    json_decref(names->list);
    json_decref(names->numbers);
}

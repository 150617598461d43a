#include "cli/common/json.h"

#include <inttypes.h>
#include <math.h>

#include "base/numbers.h"
#include "base/text.h"

json_t *json_text(const char *text)
{
    json_t *value = json_string(text ?: "");
    if (value)
        return value;
    struct buffer safe = {0};
    text_append_safe(&safe, bytes_of_text(text), true);
    value = json_stringn((const char *)safe.data, safe.size);
    buffer_free(&safe);
    return value;
}

json_t *json_count(uint64_t count)
{
    return count <= INT64_MAX ? json_integer((json_int_t)count) : json_real((double)count);
}

json_t *json_address(uint64_t address)
{
    char text[sizeof "0x" + 2 * sizeof address];
    return json_stringn_nocheck(text, (size_t)snprintf(text, sizeof text, "0x%" PRIx64, address));
}

json_t *json_number(double number)
{
    if (isfinite(number))
        return json_real(number);
    return json_string(isnan(number) ? "nan" : number > 0 ? "inf" : "-inf");
}

void json_put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value);
}

void json_put_text(json_t *object, const char *key, const char *text)
{
    if (text && *text)
        json_put(object, key, json_text(text));
}

static int append(const char *text, size_t size, void *line)
{
    buffer_append(line, text, size);
    return 0;
}

bool json_print_line(json_t *value)
{
    static struct buffer line;
    buffer_clear(&line);
    bool ok = json_dump_callback(value, append, &line, JSON_COMPACT) == 0;
    json_decref(value);
    buffer_append(&line, "\n", 1);
    return ok && !line.failed && fwrite(line.data, 1, line.size, stdout) == line.size;
}

#include "cli/html/quote.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

bool html_quote(bool (*print)(void *context, struct error *error), void *context,
                struct buffer *out, struct error *error)
{
    char *text = NULL;
    size_t size = 0;
    FILE *terminal = stdout, *memory = open_memstream(&text, &size);
    if (!memory)
        return error_no_memory(error);
    stdout = memory;
    bool printed = print(context, error);
    stdout = terminal;
    fclose(memory);
    for (size_t i = 0; i < size; i++) {
        if (text[i] == '\033')
            i += strcspn(text + i, "m");
        else
            buffer_append(out, &text[i], 1);
    }
    free(text);
    buffer_printf(out, "%s", "");
    return printed && (!out->failed || error_no_memory(error));
}

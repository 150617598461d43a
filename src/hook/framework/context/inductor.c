#include "hook/framework/context/inductor.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "base/map.h"
#include "hook/framework/context/shared.h"

#define HASH_LETTERS "abcdefghijklmnopqrstuvwxyz234567"
#define HASH_LENGTH 52
#define OPERATORS_MARK "Original ATen: ["

/* The cache can lie anywhere, but a file in it is named "c" and a hash. */
bool inductor_wrote(const char *path)
{
    const char *name = basename(path);
    return name[0] == 'c' && strspn(name, HASH_LETTERS) == HASH_LENGTH &&
           strcmp(name + HASH_LENGTH, ".py") == 0;
}

/* From "aten.sin, aten.div]". */
static const char *keep_operators(const char *list)
{
    struct buffer text = {0};
    for (; *list && *list != ']'; list++) {
        const char *spelled = *list == '.' ? "::" : *list == ',' ? " +" : NULL;
        buffer_append(&text, spelled ?: list, spelled ? 2 : 1);
    }
    const char *kept = context_keep(buffer_bytes(&text));
    buffer_free(&text);
    return kept;
}

/* A comment holds for the first call of a kernel after it. */
static void read_file(const char *path, struct map *operators)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return;
    char *text = NULL;
    const char *latest = "";
    size_t room = 0;
    for (uint32_t line = 1; getline(&text, &room, file) > 0; line++) {
        const char *mark = strstr(text, OPERATORS_MARK);
        if (mark) {
            latest = text[0] == ' ' ? keep_operators(mark + strlen(OPERATORS_MARK)) : "";
        } else if (*latest && strstr(text, ".run(")) {
            map_put_pointer(operators, map_mix((uintptr_t)path, line), (void *)latest);
            latest = "";
        } else if (strstr(text, "extern_kernels.") || strstr(text, "torch.ops.")) {
            latest = "";
        }
    }
    free(text);
    fclose(file);
}

const char *inductor_operators_at(const char *path, uint32_t line)
{
    static struct map files_read, operators;
    if (!map_get(&files_read, (uintptr_t)path) && map_put(&files_read, (uintptr_t)path, true))
        read_file(path, &operators);
    return map_get_pointer(&operators, map_mix((uintptr_t)path, line));
}

#include "tape/checks.h"

#include <ctype.h>
#include <string.h>

static const char *const names[TAPE_CHECK_KINDS] = {"nondeterministic", "uninitialized",
                                                    "out_of_bounds", "race"};

const char *tape_check_name(enum tape_check_kind kind)
{
    return names[kind];
}

static bool spells(const char *word, size_t length, const char *name)
{
    bool same = length == strlen(name);
    for (size_t i = 0; same && i < length; i++)
        same = (word[i] == '-' ? '_' : tolower((unsigned char)word[i])) == name[i];
    return same;
}

bool tape_checks_parse(const char *text, uint32_t *checks, struct error *error)
{
    *checks = 0;
    for (size_t length; (length = strcspn(text += strspn(text, ", "), ", ")); text += length) {
        uint32_t named = spells(text, length, "all") ? TAPE_ALL_CHECKS : 0;
        for (int kind = 0; kind < TAPE_CHECK_KINDS; kind++)
            named |= (uint32_t)spells(text, length, names[kind]) << kind;
        if (!named)
            return error_set(error, "'%.*s' is none of all, %s, %s, %s and %s",
                             (int)MIN(length, 64), text, names[0], names[1], names[2], names[3]);
        *checks |= named;
    }
    return *checks || error_set(error, "no check is named");
}

#include "code/amd_targets.h"

#include <stdio.h>

#include "base/numbers.h"
#include "code/lexer.h"

static const struct {
    const char *name, *processors;
} families[] = {
    {"gfx9-generic", "gfx900 gfx902 gfx904 gfx906 gfx909 gfx90c"},
    {"gfx9-4-generic", "gfx942 gfx950"},
    {"gfx10-1-generic", "gfx1010 gfx1011 gfx1012 gfx1013"},
    {"gfx10-3-generic", "gfx1030 gfx1031 gfx1032 gfx1033 gfx1034 gfx1035 gfx1036"},
    {"gfx11-generic", "gfx1100 gfx1101 gfx1102 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153"},
    {"gfx12-generic", "gfx1200 gfx1201"},
};

const char *amd_generic_target(const char *device)
{
    for (size_t i = 0; i < COUNT_OF(families); i++)
        if (token_is_one_of(bytes_of(device, strcspn(device, ":")), families[i].processors))
            return families[i].name;
    return NULL;
}

static void add_target(struct amd_targets *targets, struct bytes processor, const char *features,
                       size_t length)
{
    snprintf(targets->names[targets->count++], sizeof *targets->names, "%.*s%.*s",
             (int)processor.size, processor.data, (int)length, features);
}

/* Code that says nothing of a feature runs with it on or off. */
static void add_targets(struct amd_targets *targets, struct bytes processor, const char *features)
{
    const char *second = *features ? strchr(features + 1, ':') : NULL;
    if (*features)
        add_target(targets, processor, features, strlen(features));
    if (second) {
        add_target(targets, processor, features, (size_t)(second - features));
        add_target(targets, processor, second, strlen(second));
    }
    add_target(targets, processor, "", 0);
}

struct amd_targets amd_targets_of(const char *device)
{
    struct amd_targets targets = {0};
    size_t length = strcspn(device, ":");
    const char *family = amd_generic_target(device);
    add_targets(&targets, bytes_of(device, length), device + length);
    if (family)
        add_targets(&targets, bytes_of_text(family), device + length);
    return targets;
}

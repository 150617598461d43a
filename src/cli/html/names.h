/* Text from a traced program on its way into a page. */
#pragma once

#include "cli/common/json.h"

/* With the escapes that it has on a terminal, so that it cannot reorder the text around it. */
json_t *json_safe_text(const char *text);

/* A copy in which all text is so, each "kernel" is shortened, and each "symbol" is left out. */
json_t *json_safe_copy(const json_t *value);

/* Each name is on the page once. Zero is empty. */
struct html_names {
    json_t *list;    /* of [short, whole] */
    json_t *numbers; /* by name */
};

/* The name's place in the list, from 1. */
uint64_t html_name(struct html_names *names, const char *name);
void html_names_free(struct html_names *names);

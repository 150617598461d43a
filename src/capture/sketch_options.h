/* The values of --sketch-rows and --sketch-type. */
#pragma once

#include "base/error.h"
#include "tape/events.h"

/* An array in logical order is cut into `total` rows of one length. Zero is none. */
struct sketch_rows {
    uint32_t first, count, total;
};

/* "0/8", or "4-7/8". */
bool sketch_rows_parse(const char *text, struct sketch_rows *rows, struct error *error);
bool sketch_type_parse(const char *text, enum sketch_type *type, struct error *error);

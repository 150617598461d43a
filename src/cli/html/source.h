/* A kernel's source, where it was compiled at run time. */
#pragma once

#include "analysis/view.h"
#include "cli/common/json.h"

/* {kernel, options, files: [{name, text, cut}]}, or JSON's null where the tape has none. */
json_t *html_source(struct view *view, const struct tape_op *op);

/* What a report prints, as text for a page. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"

/* Appends all that `print` writes to stdout, less a terminal's colours. */
bool html_quote(bool (*print)(void *context, struct error *error), void *context,
                struct buffer *out, struct error *error);

/* `show` with no question: a summary and the operations of one process. */
#pragma once

#include "tape/reader.h"

bool show_list_text(const struct tape *tape, size_t process, bool summary_only,
                    struct error *error);
bool show_list_json(const struct tape *tape, size_t process, bool summary_only,
                    struct error *error);

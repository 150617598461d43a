/* `show` with no question: the operations or the steps of one process, and a summary. */
#pragma once

#include "tape/reader.h"

enum list_contents {
    LIST_DEFAULT, /* as text, the steps of a large run, and not all variables of its modules */
    LIST_ALL,
    LIST_STEPS,
    LIST_ONE_STEP,
    LIST_SUMMARY,
};

struct list_request {
    enum list_contents contents;
    uint64_t step; /* with LIST_ONE_STEP */
};

bool show_list_text(const struct tape *tape, size_t process, struct list_request request,
                    struct error *error);
bool show_list_json(const struct tape *tape, size_t process, struct list_request request,
                    struct error *error);

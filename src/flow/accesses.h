/* An operation's accesses and changes, as far as its own records tell of them. */
#pragma once

#include "flow/step.h"

/* Zero is empty. */
struct access_lists {
    ARRAY(struct access) accesses;
    ARRAY(struct change) changes;
};

/* Replaces both lists. False when memory runs out. */
bool accesses_list(const struct tape_reader *reader, const struct tape_op *op, bool by_value,
                   struct access_lists *lists);

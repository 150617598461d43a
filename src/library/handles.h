/* What lies behind the handles of kerntape.h. */
#pragma once

#include "analysis/steps.h"
#include "analysis/values/buffers.h"
#include "flow/flow.h"
#include "library/kerntape.h"

struct kerntape_tape {
    struct tape *tape;
};

struct kerntape_reader {
    enum kerntape_items items;
    struct view view;
    struct flow *flow;
    struct type_overrides types;
    struct buffer text;

    enum read_status status; /* of the flow, which is not asked again after its end or a failure */
    struct error failure;
    const struct flow_step *latest; /* null before the first operation, and after the last */
    uint64_t last_gap;              /* an operation */

    bool has_item;
    uint64_t number;
    struct step step, next_step;
    const struct tape_mark *mark;
    size_t marks_taken; /* of those just before the latest operation */
};

/* Hands a cause to the caller. */
void library_fail(struct kerntape_error *out, const struct error *error);

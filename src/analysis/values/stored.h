/* Comparing stored values: one operation in two runs, or a buffer before and after it. */
#pragma once

#include "analysis/values/buffers.h"
#include "analysis/values/values.h"

/* One operation in each run. Index 0 is A, and 1 is B. */
struct op_pair {
    struct view *views[2];
    const struct tape_op *ops[2];
};

struct buffer_comparison {
    struct op_buffer buffers[2];
    struct code_element element; /* that both were read as */
    int typed_by;                /* the side whose type that is */
    int64_t begin, end;          /* the bytes compared, from the pointer; may start before it */
    struct value_differences differences; /* indexes count from `begin` */
};

/* Zero is empty. It points into the operations. */
struct stored_comparison {
    ARRAY(struct buffer_comparison) list; /* the buffers that either run wrote */
    bool complete;                        /* every changed byte of both runs was stored */
};

/* Compares what the operations wrote. Elements that neither changed count as equal. */
bool stored_compare(const struct op_pair *pair, const struct type_overrides *types,
                    struct tolerance tolerance, struct stored_comparison *comparison,
                    struct error *error);
/* The first buffer with values beyond the tolerance, or null. */
const struct buffer_comparison *stored_first_beyond(const struct stored_comparison *comparison);
void stored_comparison_free(struct stored_comparison *comparison);

/* A's buffer, with the type that both were read as. */
struct op_buffer buffer_comparison_subject(const struct buffer_comparison *buffer);
/* The element that a sample's index stands for, counted from the pointer, and its lane. */
int64_t buffer_comparison_element(const struct buffer_comparison *buffer, uint64_t index,
                                  uint32_t *lane);

/* Bytes of equal size from both sides, starting at scalar `first_index`. */
typedef void stored_visitor(struct bytes a, struct bytes b, uint64_t first_index, void *context);

/* Visits, in order and in blocks, the values behind one comparison; for a heat map, say. */
bool stored_walk(const struct op_pair *pair, const struct buffer_comparison *buffer,
                 stored_visitor *visit, void *context, struct error *error);

/* What one operation changed in one of its buffers: side A is before, and B after. */
bool stored_changes(struct view *view, const struct tape_op *op, const struct op_buffer *buffer,
                    struct buffer_comparison *changes, struct error *error);
/* Visits those values in place of counting them. `stored` says whether there were any. */
bool stored_changes_walk(struct view *view, const struct tape_op *op,
                         const struct op_buffer *buffer, struct buffer_comparison *changes,
                         stored_visitor *visit, void *context, bool *stored, struct error *error);

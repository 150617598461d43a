/* One operation as text and as JSON: what `show` lists, and what other reports quote. */
#pragma once

#include "analysis/roll.h"
#include "analysis/values/stored.h"
#include "cli/common/json.h"

/* "launch 12", "copy to allocation 3": safe to print. */
struct op_title {
    char text[64];
};

struct op_title op_title(const struct tape_op *op);
/* "relax  <<<(16,12,8), 384>>>  stream 1  in step 3 > forward", with no newline. */
void op_print(struct view *view, const struct tape_op *op);
/* The part of that for a collective, and its keys in JSON. */
void op_print_collective(const struct view *view, const struct tape_op *op);
void op_put_collective(json_t *object, const struct view *view, const struct tape_op *op);
/* The next four print no newline. Each is false, and prints nothing, where nothing is known. */
/* "in step 1, in the backward pass of transformer.h.11.attn". */
bool op_print_whereabouts(const struct view *view, const struct tape_op *op);
/* "aten::mm, from model.py:88". */
bool op_print_source(const struct view *view, const struct tape_op *op);
/* Parts of that: "aten::mm", and "model.py:88". */
bool op_print_operator(const struct view *view, const struct tape_op *op);
bool op_print_line(const struct view *view, const struct tape_op *op);
/* "argument 3 (out) -> allocation 41 + 0x1800000", with a parameter's name first. */
void op_print_buffer(const struct op_buffer *buffer);
/* "f32 (from the mangled name)", or a tensor's "f32[8, 12, 1024, 64]". */
void op_print_type(const struct op_buffer *buffer);
/* "launch 7" or "launches 7 to 12". */
struct op_title window_title(struct launch_window window);
/* "7-12", as the flags of `record` take it. */
struct op_title window_flag(struct launch_window window);
/*
 * What goes between brackets: "17", or "17.2" for a vector's lane. In a tensor it is the index, as
 * in "7, 11, 1023, 63", or "offset 17" for memory that the tensor leaves out.
 */
struct phrase buffer_element_text(const struct op_buffer *buffer, int64_t element, uint32_t lane);
/* The same for a sample's index. */
struct phrase element_text(const struct buffer_comparison *buffer, uint64_t index);
/* The size of the chunks that it changed. */
uint64_t op_bytes_written(const struct tape_op *op);
/* "--process=2" where the tape has several, else "". */
struct short_text process_flag(const struct view *view);
/* "rank 1 (pid 4120 on node3)". */
void process_print(const struct view *view);

/* `type` and the keys that say which operation it is. */
json_t *op_json_identity(struct view *view, const struct tape_op *op);
/* The value of `context`, or null where nothing is known. */
json_t *op_context_json(const struct view *view, const struct tape_op *op);
/* All of it. */
json_t *op_json(struct view *view, const struct tape_op *op);
/* The same, less what a slice says already: its type, name, place and time. */
json_t *op_json_for_timeline(struct view *view, const struct tape_op *op);
void buffer_put_json(json_t *object, const struct op_buffer *buffer);
/* `index`, if the element lies in the buffer's tensor. */
void index_put_json(json_t *object, const struct op_buffer *buffer, int64_t element);
void process_put_json(json_t *object, const struct view *view);
json_t *value_json(enum code_scalar scalar, uint64_t value);
json_t *window_json(struct launch_window window);
/* Counts, errors and the first values. `names` are the keys for the two sides. */
void differences_put_json(json_t *object, const struct buffer_comparison *buffer,
                          const char *const names[2]);

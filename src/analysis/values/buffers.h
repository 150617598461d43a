/*
 * The buffers of an operation, each with the best type known. Spans here are addresses, since a
 * buffer may run on from one mapping into the next.
 */
#pragma once

#include "analysis/values/tensor.h"
#include "analysis/view.h"
#include "base/array.h"

struct type_override {
    char argument[64]; /* its name or index; "" for every buffer */
    struct code_element element;
};

/* What the user said with --type. Zero is empty. */
struct type_overrides {
    ARRAY(struct type_override) list;
};

/* Adds "f16", "x=f16" or "2=i64", or several with commas between. */
bool type_overrides_parse(const char *text, struct type_overrides *types, struct error *error);
void type_overrides_free(struct type_overrides *types);

/* Weakest first. */
enum type_source {
    TYPE_UNKNOWN,
    TYPE_FROM_VALUES,
    TYPE_FROM_KERNEL_NAME,
    TYPE_DECLARED,
    TYPE_FROM_FRAMEWORK,
    TYPE_FROM_USER,
};

#define NO_ARGUMENT (-1)

/* The argument that holds this byte of the parameter block, or NO_ARGUMENT. */
int kernel_argument_at(const struct tape_kernel *kernel, uint32_t position);

bool hints_mention(const struct code_hints *hints, enum code_scalar scalar);

struct op_buffer {
    int argument;     /* from 0; NO_ARGUMENT for a copy's or set's memory, or a module's variable */
    const char *name; /* of the argument, member or variable, or "" */
    const struct tape_pointer *pointer; /* null with NO_ARGUMENT */
    uint32_t allocation;
    uint64_t offset;
    struct span extent; /* from the pointer, which is element 0, to the end of its buffer */
    struct span share;  /* the part that is no other pointer's; empty if another is the same */
    bool read_only;     /* declared so */
    bool written;       /* the write set reaches into its share */
    struct code_element element;
    enum type_source source;
    enum code_evidence evidence;      /* with TYPE_DECLARED */
    const struct tape_tensor *tensor; /* that begins at the pointer, or null */
};

/* Zero is empty. It points into the operation. */
struct op_buffers {
    ARRAY(struct op_buffer) list; /* in the order of the arguments */
};

/*
 * Replaces the list. A copy or set has its destination, and a copy to the host its source. Types
 * come from the user (`types` may be null), the framework, declarations and the kernel's name.
 */
bool op_buffers_find(struct view *view, const struct tape_op *op,
                     const struct type_overrides *types, struct op_buffers *buffers,
                     struct error *error);
/* Where no type is declared and the values are stored, goes by what they look like. */
bool op_buffer_guess_type(struct view *view, const struct tape_op *op, struct op_buffer *buffer,
                          struct error *error);
/*
 * Before the first step, a parameter has no name yet. This takes it from a later use of the same
 * buffer. It reads the tape again, so it is for the few buffers that a report shows.
 */
void op_buffer_find_name(struct view *view, const struct tape_op *op, struct op_buffer *buffer);
void op_buffers_free(struct op_buffers *buffers);
/* Its tensor, unless it is read as another type, for which the shape would not hold. Or null. */
const struct tape_tensor *op_buffer_shaped(const struct op_buffer *buffer);
/* "--type", "framework", "mangled name", "kernel name", "guessed from values", "unknown". */
const char *op_buffer_type_source(const struct op_buffer *buffer);

/* The first stretch of `wanted` that the operation's snapshots hold; empty if none. */
struct span op_stored_span(const struct view *view, const struct tape_op *op,
                           enum tape_moment moment, struct span wanted);
/* Copies a stretch that op_stored_span gave, or part of one. */
bool op_read_memory(struct view *view, const struct tape_op *op, enum tape_moment moment,
                    struct span addresses, void *out, struct error *error);
/* From the first to the last byte of `within` that lies in the write set. */
struct span op_changed_span(const struct view *view, const struct tape_op *op, struct span within);

/* Its tensor then tells the image's format, and comes from no framework. */
static inline bool op_buffer_is_image(const struct op_buffer *buffer)
{
    return buffer->pointer && buffer->pointer->image;
}

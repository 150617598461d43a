/* A pass over one process of a tape, with its kernels' names and signatures at hand. */
#pragma once

#include "base/arena.h"
#include "base/map.h"
#include "code/reading/signature.h"
#include "tape/reader.h"

struct view {
    const struct tape *tape;
    size_t index; /* of the process */
    const struct tape_process *process;
    struct tape_reader *reader;
    struct code_signatures *signatures;
    struct map names;
    struct arena arena; /* for what lasts as long as the view */
};

/* A view that is zero, or failed to open, may be closed. */
bool view_open(struct view *view, const struct tape *tape, size_t index, struct error *error);
void view_close(struct view *view);

/* The next three take a launch, and last until the view closes. */
const char *view_symbol(const struct view *view, const struct tape_op *op);
const char *view_kernel_name(struct view *view, const struct tape_op *op); /* demangled */
const struct code_signature *view_signature(struct view *view, const struct tape_op *op);

/* Never null: where nothing is known of the operation, every text in it is "". */
const struct tape_context *view_context(const struct view *view, const struct tape_op *op);
/* "forward", "backward", "optimizer", or "". */
const char *phase_name(enum tape_phase phase);

/* The outermost range around it, if that is a test's, which has findings of its own. Or 0. */
uint32_t view_test_around(const struct view *view, const struct tape_op *op);
/* Appends the names of the ranges around the operation, outermost first, joined by " > ". */
void view_range_path(const struct view *view, const struct tape_op *op, struct buffer *path);
/* The addresses of part of an allocation. */
struct span view_addresses(const struct view *view, uint32_t allocation, struct span part);
/* Those of one side of a copy or set; empty for ordinary host memory. */
struct span view_place_addresses(const struct view *view, const struct tape_place *place,
                                 struct tape_extent extent);
/* Whether the host can write the allocation with no call. */
bool view_is_host_memory(const struct view *view, uint32_t allocation);

/* Whether one side of a copy is the device's, and not ordinary or pinned memory of the host. */
bool view_is_device_place(const struct view *view, const struct tape_place *place);

/* When it was issued, in nanoseconds since 1970 by its host's clock. */
static inline uint64_t view_date(const struct view *view, const struct tape_op *op)
{
    return view->process->start_date + (op->time - view->process->start_time);
}

/* "launch", "copy", "host_write": the `type` of the JSON. */
const char *op_type_name(enum tape_op_type type);

/* Launches, copies, sets and collectives: what the program asked the device to do. */
static inline bool op_is_work(const struct tape_op *op)
{
    return op->type == TAPE_OP_LAUNCH || op->type == TAPE_OP_COPY || op->type == TAPE_OP_SET ||
           op->type == TAPE_OP_COLLECTIVE;
}

/* What a copy, a set or a collective writes. */
static inline struct tape_extent op_extent(const struct tape_op *op)
{
    if (op->type == TAPE_OP_COLLECTIVE)
        return (struct tape_extent){op->collective.output.size, 1, 1};
    return op->type == TAPE_OP_SET ? op->set.extent : op->copy.extent;
}

/* Launch numbers, both included. Empty if `first` is 0. */
struct launch_window {
    uint64_t first, last;
};

/* One launch, and the earlier operations that last wrote its buffers. */
#pragma once

#include "analysis/values/buffers.h"

struct last_writer {
    struct tape_op *op; /* null if nothing has; an ALLOC if it still has its first contents */
    bool overlapped;    /* an unordered operation may have been the writer instead */
};

struct launch_history {
    struct view view;
    struct tape_op *op;
    struct op_buffers buffers;
    struct last_writer *writers; /* one for each buffer */
};

/* Fails with a clear message if there is no such launch. Free it after a failure too. */
bool launch_history_read(const struct tape *tape, size_t process, uint64_t launch,
                         const struct type_overrides *types, struct launch_history *history,
                         struct error *error);
void launch_history_free(struct launch_history *history);

/* Reads on to the launch. The operation is valid until the view's reader moves. */
bool view_seek_launch(struct view *view, uint64_t launch, const struct tape_op **op,
                      struct error *error);
/* Tensors share chunks. False if what it changed around these addresses is a neighbour. */
bool op_is_aimed_at(const struct view *view, const struct tape_op *op, struct span extent);

/* One launch, and the earlier operations that last wrote its buffers. */
#pragma once

#include "analysis/values/buffers.h"

struct last_writer {
    struct tape_op *op; /* null if nothing has; an ALLOC if it still has its first contents */
    bool overlapped;    /* an unordered operation may have been the writer instead */
    bool fresh;         /* the buffer was handed out since, so those bytes are only leftovers */
    bool before_gap;    /* work that was not observed came after it */
    uint64_t last_user; /* the latest earlier launch that was given its allocation, or 0 */
};

struct launch_history {
    struct view view;
    struct tape_op *op;
    struct op_buffers buffers;
    struct last_writer *writers; /* one for each buffer */
    struct tape_reader *writers_pass;
};

/* Fails with a clear message if there is no such launch. Free it after a failure too. */
bool launch_history_read(const struct tape *tape, size_t process, uint64_t launch,
                         const struct type_overrides *types, struct launch_history *history,
                         struct error *error);
void launch_history_free(struct launch_history *history);

/* Reads on to the launch. The operation is valid until the view's reader moves. */
bool view_seek_launch(struct view *view, uint64_t launch, const struct tape_op **op,
                      struct error *error);

struct wanted_op {
    uint64_t id;
    struct tape_op **copy; /* to free() */
};

/*
 * Copies operations that the view has passed, in one more pass. Sorts the list. Their strings last
 * until the caller closes `*pass`, which is set after a failure too.
 */
bool view_fetch_ops(const struct view *view, struct wanted_op *wanted, size_t count,
                    struct tape_reader **pass, struct error *error);

/* One launch that has a snapshot, and the memory around it, taken from a tape to be run alone. */
#pragma once

#include "analysis/values/buffers.h"

/* An allocation that the launch may reach. */
struct stored_launch_block {
    const struct tape_allocation *allocation;
    struct span needed; /* the part that must exist: its snapshots and a margin */
    bool as_loaded;     /* a variable that nothing has written: loading its module restores it */
    bool is_pointed_to;
    bool is_own_variable; /* of the kernel's module */
};

/* One snapshot. */
struct stored_launch_piece {
    const struct tape_snapshot *snapshot;
    struct span written; /* from the first to the last chunk that the recorded launch changed */
};

struct stored_launch {
    struct view view;
    struct tape_op *op;
    const struct tape_device *device;
    const struct tape_kernel *kernel;
    struct op_buffers buffers;
    ARRAY(struct stored_launch_block) blocks;
    ARRAY(struct stored_launch_piece) pieces;
    bool finished;      /* else it faulted, or its process died in it, and no result is stored */
    bool partly_stored; /* it also wrote outside its snapshots */
    bool overlapped;    /* another stream could write the same memory meanwhile */
};

/* `types` may be null. Close it even if this fails. */
bool stored_launch_open(struct stored_launch *stored, const struct tape *tape, size_t process,
                        uint64_t launch, const struct type_overrides *types, struct error *error);
void stored_launch_close(struct stored_launch *stored);
/* Null if the launch does not need the allocation. */
struct stored_launch_block *stored_launch_block(const struct stored_launch *stored,
                                                uint32_t allocation);

/* Whether it is a recording, and not another tool's trace. */
bool process_can_run_again(const struct tape_process *process, struct error *error);
/* Whether the tape says enough of a launch's arguments. */
bool launch_can_run_again(const struct tape_kernel *kernel, const struct tape_op *op,
                          struct error *error);

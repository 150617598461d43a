/* One launch and the memory around it, taken from a tape to be run alone. */
#pragma once

#include "analysis/values/buffers.h"

/* An allocation that the launch may reach. */
struct specimen_block {
    const struct tape_allocation *allocation;
    struct span needed; /* the part that must exist: its snapshots and a margin */
    bool as_loaded;     /* a variable that nothing has written: loading its module restores it */
    bool is_pointed_to;
};

/* One snapshot. */
struct specimen_piece {
    const struct tape_snapshot *snapshot;
    struct span written; /* from the first to the last chunk that the recorded launch changed */
};

struct specimen {
    struct view view;
    struct tape_op *op;
    const struct tape_device *device;
    const struct tape_kernel *kernel;
    struct op_buffers buffers;
    ARRAY(struct specimen_block) blocks;
    ARRAY(struct specimen_piece) pieces;
    bool finished;      /* else it faulted, or its process died in it, and no result is stored */
    bool partly_stored; /* it also wrote outside its snapshots */
    bool overlapped;    /* another stream could write the same memory meanwhile */
};

/* `types` may be null. Close it even if this fails. */
bool specimen_open(struct specimen *specimen, const struct tape *tape, size_t process,
                   uint64_t launch, const struct type_overrides *types, struct error *error);
void specimen_close(struct specimen *specimen);
/* Null if the launch does not need the allocation. */
struct specimen_block *specimen_block(const struct specimen *specimen, uint32_t allocation);

/* Whether it is a recording, and not another tool's trace. */
bool process_can_run_again(const struct tape_process *process, struct error *error);
/* Whether the tape says enough of a launch's arguments. */
bool launch_can_run_again(const struct tape_kernel *kernel, const struct tape_launch *launch,
                          struct error *error);

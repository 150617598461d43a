/* A process's work, step by step. */
#pragma once

#include "analysis/view.h"

struct step {
    uint64_t number; /* 0 for what came before the first */
    struct launch_window window;
    uint64_t operations[TAPE_OP_TYPES];          /* by type */
    uint64_t launches[TAPE_PHASE_OPTIMIZER + 1]; /* by phase */
    struct span time;                            /* from its first work to its last, as issued */
};

/* Starts from zero. True if the operation begins another step, and then `ended` is the last one. */
bool step_add(struct step *step, const struct view *view, const struct tape_op *op,
              struct step *ended);

static inline bool step_has_work(const struct step *step)
{
    return step->time.end;
}

/* Whether a process has steps, and too many operations to read through. Looks at its start only. */
bool steps_are_many(const struct tape *tape, size_t process, bool *many, struct error *error);

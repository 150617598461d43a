/* The states on a tape of level `step`, one step at a time. */
#pragma once

#include "analysis/values/buffers.h"

/* One tensor or buffer, as a step left it. */
struct state_part {
    struct tape_value value;
    const struct tape_tensor *tensor; /* null where no framework described it */
    bool overlapped;                  /* another stream may have been writing it */
};

struct state {
    uint64_t step;
    uint64_t last_launch;    /* before its last part was read */
    bool may_lack_its_start; /* a ring has dropped what came just before */
    ARRAY(struct state_part) parts;
};

/* Zero but for the view, which must be at its start. */
struct states {
    struct view *view;
    struct state current, next;
    bool has_launches;    /* in a window */
    bool has_dropped;     /* a ring has dropped something before the current state */
    bool drop_is_pending; /* the same, before the next */
    char unobserved[320]; /* the first part of a state that is missing, as a clause; or "" */
};

/* Moves `current` on. */
enum read_status states_next(struct states *states, struct error *error);
void states_free(struct states *states);

/* Whether every process was recorded at level `step`. */
bool tape_is_by_step(const struct tape *tape);

static inline bool state_part_is_loss(const struct state_part *part)
{
    return part->tensor && strcmp(part->tensor->name, TAPE_LOSS_NAME) == 0;
}

/* The first step in which something is wrong with the state. */
struct state_finding {
    struct view views[2]; /* the second where two processes were compared */
    uint64_t step;        /* 0: nothing is */
    uint64_t last_launches[2];
    ARRAY(struct state_fault) faults; /* in the order of reading; none if only one has the step */
    uint64_t part_count;
    bool certain;
    bool loss_is_sound;     /* it was read, and is none of the faults */
    bool may_be_older;      /* a ring has dropped earlier steps */
    bool has_launches;      /* in a window, on every tape */
    bool window_tells_more; /* it shows an operation that is wrong, and no later than this */
    uint64_t sound_steps;   /* before it */
    uint64_t first_step;    /* of those */
    char unobserved[320];   /* why finding nothing does not prove that there is nothing; or "" */
};

struct state_fault {
    struct state_part part;
    uint64_t nans;
    enum code_scalar scalar; /* that they were counted as */
};

/*
 * Keeps the graver of the two in `kept`, which may be zero, and frees the other: the earlier fault,
 * or else one that leaves something unobserved.
 */
void state_finding_keep_graver(struct state_finding *kept, struct state_finding *other);
/* Says which of a job's logs could not be opened, if any. */
void state_note_losses(const struct tape *tape, struct state_finding *finding);
void state_finding_free(struct state_finding *finding);

static inline bool state_finding_is_certain(const struct state_finding *finding)
{
    return finding->step && finding->certain;
}

/* Says why the states that were read are not all of the run's, unless that has been said. */
void states_explain(const struct states *states, bool within_windows,
                    struct state_finding *finding);

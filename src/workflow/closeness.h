/* How closely a hunt records its next runs, and what each kind of sighting adds to that. */
#pragma once

#include "workflow/runner.h"
#include "workflow/sighting.h"

/* It only ever gets closer. */
struct closeness {
    bool two_programs;
    enum tape_level level;
    bool exact, serialize;
    bool fill;                            /* new allocations, whatever the user's --fill says */
    bool own_allocations;                 /* XLA is asked for an allocation for each buffer */
    struct buffer launches[2], sweeps[2]; /* for each program, as ranges */
    unsigned widenings; /* how often the runs have been made to see more than those before */
};

/* False if no recording could tell more than the sighting does. */
bool closeness_increase(struct closeness *closeness, const struct sighting *sighting);
/* Whether the sighting's tapes could not be judged, for a reason that a recording can remove. */
bool closeness_has_way_out(const struct closeness *closeness, const struct sighting *sighting);
/* Appends the ways out that are in use, as the user would type them. */
void closeness_name_ways_out(const struct closeness *closeness, struct buffer *text);

bool closeness_record(const struct closeness *closeness, int program, struct runner *runner,
                      struct run *run, struct error *error);
void closeness_free(struct closeness *closeness);

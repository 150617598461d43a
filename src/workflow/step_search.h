/* A hunt that starts at level `step`, and then records only the first bad step in depth. */
#pragma once

#include "analysis/state/judge.h"
#include "workflow/hunt.h"

struct step_search {
    struct tape *tapes[2];        /* the second only where two were compared */
    struct state_finding finding; /* of the last runs */
    unsigned recordings;
};

/* Free the search after a failure too. */
bool step_search_run(const struct hunt_options *options, struct step_search *search,
                     struct error *error);
/* Hunts in the step that the search found, and if that settles nothing, with the one before it. */
bool step_search_close_in(const struct step_search *search, const struct hunt_options *options,
                          struct hunt *hunt, struct error *error);
void step_search_free(struct step_search *search);

/* Whether the hunt tells more than the search does. */
static inline bool step_search_yields_to(const struct hunt *hunt)
{
    return hunt->sighting && hunt->sighting->kind && hunt->sighting->is_proven;
}

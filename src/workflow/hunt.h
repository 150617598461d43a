/*
 * Records a program until something is wrong, then again and more closely until one launch is
 * certainly to blame and its memory is stored, and writes that launch as a reproducer.
 */
#pragma once

#include "replay/extract.h"
#include "workflow/runner.h"
#include "workflow/sighting.h"

#define HUNT_DEFAULT_RUNS 5
#define HUNT_MAX_RUNS 100000

struct hunt_options {
    struct runner *runner;
    char *const *programs[2]; /* the second is null unless two are compared */
    bool nan;
    unsigned runs; /* of each program in one search */
    struct diff_options diff;
    /* Called for each sighting that leads to a closer look. May be null. */
    void (*sighted)(struct sighting *sighting);
};

/* What the closer looks did for the sighting that is reported. */
enum hunt_ending {
    HUNT_SETTLED,   /* nothing was sighted, or the sighting is certain and as full as it gets */
    HUNT_UNCERTAIN, /* none tied it to one operation */
    HUNT_VANISHED,  /* the last search found nothing */
    HUNT_VANISHED_WHEN_SERIALIZED,
    HUNT_BLURRED, /* the last search found something less certain */
};

struct hunt {
    struct sighting *sighting; /* the best */
    enum hunt_ending ending;
    unsigned recordings;
    uint64_t moved_from; /* the launch that an earlier run showed for certain, if it is another */
    struct buffer ways_out;     /* that the sighting's runs were recorded with; may be empty */
    char *stack, *with_stack;   /* of the suspect, and of the other side of a race; or null */
    char reproducer[PATH_MAX];  /* "" if there is none */
    struct error no_reproducer; /* why not */
    struct extraction extraction;
    struct extract_options extracted;
    const struct tape *extracted_from;
    struct tape *last_tape; /* of the suspect's program */
};

/* Free the hunt after a failure too. */
bool hunt_run(const struct hunt_options *options, struct hunt *hunt, struct error *error);
void hunt_free(struct hunt *hunt);

/* Whether the closer looks saw the sighting again. */
bool hunt_returned(const struct hunt *hunt);
/* A process that dies once with launches in flight may have died of something else. */
bool hunt_fault_is_unconfirmed(const struct hunt *hunt);

/*
 * Records a program until something is wrong, then again and more closely until one launch is
 * certainly to blame and its memory is stored, and writes that launch as a reproducer.
 */
#pragma once

#include <limits.h>

#include "replay/extract.h"
#include "workflow/sighting.h"

#define HUNT_DEFAULT_RUNS 5
#define HUNT_MAX_RUNS 100000

/* One run for the caller to make. The strings are "" where they do not apply. */
struct hunt_recording {
    unsigned number; /* from 1 */
    int program;     /* 0 or 1 */
    const char *tape;
    const char *log; /* for the program's output */
    enum tape_level level;
    bool exact, serialize;
    const char *launches, *sweep_launches;
};

struct hunt_options {
    const char *folder;
    bool two_programs;
    bool nan;
    unsigned runs; /* of each program in one search */
    struct diff_options diff;
    bool (*record)(const struct hunt_recording *recording, void *context, struct error *error);
    /* Called for each sighting but the last. */
    void (*sighted)(struct sighting *sighting, void *context);
    void *context;
};

struct hunt {
    struct sighting *sighting; /* the last that found anything, or else the last */
    unsigned recordings;
    uint64_t moved_from; /* the launch that an earlier run showed for certain, if it is another */
    bool vanished;       /* the last search found nothing */
    bool vanished_when_serialized;
    char reproducer[PATH_MAX];  /* "" if there is none */
    struct error no_reproducer; /* why not */
    struct extraction extraction;
};

/* The folder must exist. Free the hunt after a failure too. */
bool hunt_run(const struct hunt_options *options, struct hunt *hunt, struct error *error);
void hunt_free(struct hunt *hunt);

bool hunt_is_python_frame(struct bytes line);
/* The innermost Python frame of a stack that is not in an installed package; empty if none. */
struct bytes hunt_users_frame(const char *stack);

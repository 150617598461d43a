/* Choosing and claiming the folder that a run is recorded to. */
#pragma once

#include "tape/folder.h"

struct output_tape {
    char path[PATH_MAX]; /* as the user would type it */
    char absolute[PATH_MAX];
    struct tape_run_writer run;
    int in_use; /* the run's file, locked so that no other recorder replaces the tape */
};

/*
 * With no `named` path, takes <program>-<n>.tape with the first free n. An existing tape is refused
 * unless `force` is set, or another rank of this very job has begun it.
 */
bool output_tape_claim(struct output_tape *tape, const char *named, bool force, char *const *words,
                       struct error *error);
/*
 * The tape that `force` replaces is only set aside, in case the command was mistyped. This removes
 * it once the new one has a process, and says whether it is still there.
 */
bool output_tape_holds_earlier(const struct output_tape *tape);

enum output_tape_ending {
    OUTPUT_TAPE_WRITTEN,
    OUTPUT_TAPE_EMPTY,
    OUTPUT_TAPE_UNWRITABLE,   /* no process got as far as a log */
    OUTPUT_TAPE_REMOVED,      /* or moved, during the run */
    OUTPUT_TAPE_NOT_REPLACED, /* the program failed before any GPU call; the earlier tape stays */
};

enum output_tape_ending output_tape_end(struct output_tape *tape, int exit_status);
/* In place of that, for a program that could not start. */
void output_tape_withdraw(struct output_tape *tape);

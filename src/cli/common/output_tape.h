/* Choosing and claiming the folder that a run is recorded to. */
#pragma once

#include "tape/folder.h"

struct output_tape {
    char path[PATH_MAX]; /* as the user would type it */
    char absolute[PATH_MAX];
    struct tape_run_writer run;
};

/*
 * With no `named` path, takes <program>-<n>.tape with the first free n. An existing tape is refused
 * unless `force` is set, or another rank of this very job has begun it.
 */
bool output_tape_claim(struct output_tape *tape, const char *named, bool force, char *const *words,
                       struct error *error);
/* For a program that could not start. */
void output_tape_withdraw(struct output_tape *tape);

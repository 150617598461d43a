/* Records a program, again and again, as DIR/run-N.tape with its output in DIR/run-N.log. */
#pragma once

#include <limits.h>
#include <sys/types.h>

#include "base/buffer.h"
#include "base/error.h"

struct run {
    char *const *program; /* null-ended */
    struct bytes options; /* of `record`, from run_options_add; they outrank the runner's */
    const char *variable; /* NAME=VALUE for the program's environment, or null */
    const char *purpose;  /* for the progress line, such as ", storing launch 7"; or null */

    /* Set by runner_record. */
    unsigned number; /* from 1 */
    char tape[PATH_MAX], log[PATH_MAX];
};

struct runner {
    struct bytes options; /* for every run */
    /* Called now and then during a run, and with a null one after it. May be null. */
    void (*progress)(const struct run *run, unsigned seconds);

    /* Set by runner_open. */
    char folder[PATH_MAX];
    bool chose_folder;
    off_t input_position; /* -1 unless stdin is a file, which every run can read */
    unsigned runs;
};

/* Appends --flag, or --flag=value unless that is null. */
void run_options_add(struct buffer *options, const char *flag, const char *value);

/* The folder must be new or empty. If it is null, the first free `stem`-N is taken. */
bool runner_open(struct runner *runner, const char *folder, const char *stem, struct error *error);
/* Removes a folder that the runner chose, if no run began. */
void runner_close(struct runner *runner);

/* Fails if the program cannot start or is interrupted. Any other status is on the tape. */
bool runner_record(struct runner *runner, struct run *run, struct error *error);

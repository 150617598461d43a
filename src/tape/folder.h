/* The names inside a tape, and the note that `record` leaves there of the command and its end. */
#pragma once

#include <limits.h>

#include "base/array.h"
#include "tape/log.h"

#define TAPE_EVENTS_PATH "%s/events.log"
#define TAPE_DRAFT_PATH "%s/.events.log" /* until it describes its process */
#define TAPE_RUN_PREFIX "run-"
#define TAPE_CODE_FOLDER "shared-code"

enum run_record_type {
    RUN_RECORD_START = 1, /* the command */
    RUN_RECORD_END,       /* the exit status, then the name of each process's folder */
};

/* Names, sorted. */
struct tape_listing {
    ARRAY(char *) runs, processes, drafts, shared;
    size_t other_entries;
};

bool tape_listing_read(struct tape_listing *listing, const char *folder, struct error *error);
void tape_listing_free(struct tape_listing *listing);

/* This machine's name, cut down to what is safe in a file name. */
void tape_host_name(char name[64]);

struct tape_run_writer {
    char path[PATH_MAX];
    const char *folder;
    struct log_file *file;
    struct log_lane lane;
};

/* The label goes into the file's name, after TAPE_RUN_PREFIX. */
bool tape_run_begin(struct tape_run_writer *run, const char *folder, const char *label,
                    const char *command, struct error *error);

enum tape_outcome {
    TAPE_HAS_PROCESSES,
    TAPE_HAS_ONLY_DRAFTS, /* no process got as far as a log */
    TAPE_IS_EMPTY,
};

enum tape_outcome tape_run_end(struct tape_run_writer *run, int exit_status);

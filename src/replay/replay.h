/* Runs a tape, or one of its launches, again without the program, and checks the results. */
#pragma once

#include "analysis/values/buffers.h"
#include "analysis/values/values.h"
#include "code/demangle.h"

#define REPLAY_MAX_REPEAT 1000000
#define REPLAY_MAX_BUFFERS 32

struct replay_options {
    size_t process;
    uint64_t launch; /* 0: the whole tape */
    uint64_t repeat;
    struct bytes module; /* code to use in place of the recorded, if not empty */
    struct tolerance tolerance;
    const struct type_overrides *types;
    void (*progress)(uint64_t done, uint64_t total);
};

enum replay_outcome {
    REPLAY_EQUAL,
    REPLAY_OTHER_RESULT,
    REPLAY_SAME_FAULT,
    REPLAY_NEW_FAULT,
    REPLAY_NO_FAULT, /* the recorded launch faulted */
};

/* An operation of the tape. */
struct replay_place {
    enum tape_op_type type;
    uint64_t id;
    uint64_t launch;             /* its number, or that of the launch before it */
    struct launch_window window; /* of a sweep */
    bool faulted;                /* when it was recorded */
    char symbol[CODE_MAX_MANGLED_LENGTH + 1];
};

/* How a buffer's values differ from the recorded ones: the largest figures of any run. */
struct replay_buffer {
    int argument;
    char name[128];
    struct code_element element;
    struct value_differences differences;
};

/* It holds no pointers, since it comes from another process. */
struct replay_report {
    enum replay_outcome outcome;
    struct error doubt;     /* if not empty, why the outcome proves nothing */
    struct error why_moved; /* if not empty, why memory is not at its recorded addresses */
    struct error fault;
    struct replay_place place; /* the launch, or where a whole tape's replay stopped */
    bool overlapped;           /* an unordered operation could write the same memory */
    bool in_host_memory;       /* so could the host */
    bool guessed;              /* as in a machine */
    bool guessed_handles;
    bool is_running; /* a kernel was, when the replay ended */
    uint64_t runs, equal_runs;

    /* Of a whole tape: what was equal in the last run, and the first write set that was not. */
    uint64_t operations, launches;
    struct tape_scan recorded, replayed;

    /* Of one launch. */
    uint64_t distinct_results;
    uint64_t fastest, median, slowest; /* nanoseconds */
    struct replay_buffer buffers[REPLAY_MAX_BUFFERS];
    uint32_t buffer_count;
    uint64_t other_bytes; /* that differ outside those buffers */
};

/*
 * Works in a child process, which a kernel on a CPU device may kill. False if the replay could not
 * be carried out.
 */
bool replay_run(const struct tape *tape, const struct replay_options *options,
                struct replay_report *report, struct error *error);

/* What the user asked of a recording. It reaches the recorded program in its environment. */
#pragma once

#include "base/buffer.h"
#include "base/error.h"
#include "capture/sketch_options.h"

#define CAPTURE_TAPE_VARIABLE "KERNTAPE_TAPE"

struct capture_options {
    const char *tape; /* null under a bare LD_PRELOAD */
    enum tape_level level;
    bool by_step;   /* --level step; `level` is then that of its windows */
    bool on_demand; /* `kerntape deep` opens a window */
    int fill;
    uint64_t max_size;
    uint64_t keep_last; /* 0 unless the log is a ring */
    bool catches_nan;
    uint64_t catch_room; /* host memory for each device to save launches into */
    bool exact;
    bool serialize;
    const char *sweep_launches; /* all memory is read after each of these */
    const char *only_launches;
    const char *only_range;
    const char *only_steps;
    bool only_profiled;
    bool no_context;
    bool sketch;
    struct sketch_rows sketch_rows;
    enum sketch_type sketch_type; /* of arrays whose own is not known */
    const char *step_range;       /* a step begins at each range whose name begins so */
    uint32_t checks, repeats;     /* of an audit; a bit for each tape_check_kind */
    uint64_t patience;            /* the longest wait for a stream, in nanoseconds */
};

/* An option of `record`, and the variable that carries it. */
struct capture_option {
    const char *flag;
    const char *variable;
    const char *value_name; /* null for a switch */
    const char *help;
};

#define CAPTURE_OPTIONS 22

/* Ends with a null flag. */
extern const struct capture_option capture_option_table[CAPTURE_OPTIONS + 1];

bool capture_options_from_environment(struct capture_options *options, struct error *error);
/* Appends those that choose a window, one a line, as `record` takes them. */
void capture_options_describe_window(struct buffer *text);
const char *capture_level_name(enum tape_level level);

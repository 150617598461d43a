/* A result as one web page that needs nothing else. */
#pragma once

#include "cli/common/report.h"

extern const struct command_option html_options[];

struct html_subject {
    enum exit_status status;
    const struct type_overrides *types;

    /* One of these four: two runs that were compared; */
    struct diff_result *diff;
    /* a search for NaNs; */
    struct nan_result *nan;
    /* a run, and the operation in which it faulted; */
    struct view *view;
    const struct tape_op *op;
    /* or the JSON object of "audit" or "drift", whose findings lie on the first of its tapes. */
    const char *command;
    const json_t *result;
    const struct tape *tapes[2];

    /* Prints the text report on stdout. The page quotes it, so that the two cannot disagree. */
    bool (*print)(void *context, struct error *error);
    void *context;
};

/* Before the work starts: refuses a path that cannot be written, or that holds something else. */
bool html_check_path(const struct arguments *arguments, struct error *error);
/* Does nothing unless --html was given. Reads the tapes again, to their ends. */
bool html_write(const struct arguments *arguments, const struct html_subject *subject,
                struct error *error);

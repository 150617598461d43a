/* A result as one web page that needs nothing else. */
#pragma once

#include "cli/common/report.h"

extern const struct command_option html_options[];

struct html_subject {
    enum exit_status status;
    const struct type_overrides *types;
    /* Two runs that were compared. */
    const struct diff_result *diff;
    /* Or else one run; and in it an operation, and one of its buffers. Each may be null. */
    struct view *view;
    const struct tape_op *op;
    const struct op_buffer *buffer;
    /* Prints the text report on stdout. The page quotes it, so that the two cannot disagree. */
    bool (*print)(void *context, struct error *error);
    void *context;
};

/* Before the work starts: refuses a path that cannot be written, or that holds something else. */
bool html_check_path(const struct arguments *arguments, struct error *error);
/* Does nothing unless --html was given. Reads the tapes again, to their ends. */
bool html_write(const struct arguments *arguments, const struct html_subject *subject,
                struct error *error);

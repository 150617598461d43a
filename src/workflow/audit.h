/* Runs a program once with the checks on, and on request once more for reproducers. */
#pragma once

#include "analysis/audit/audit.h"
#include "workflow/runner.h"

/* Of one finding: its folder, or why it has none. */
struct audit_reproducer {
    bool exists;
    char text[PATH_MAX];
};

struct audit_run {
    struct run run;
    struct tape *tape;
    struct audit_result result;
    struct audit_reproducer *reproducers; /* one for each finding, or null */
};

/* Free it after a failure too. `recording` holds further options of `record`. */
bool audit_program(struct runner *runner, char *const *program, struct bytes recording,
                   const struct audit_options *options, struct audit_run *audit,
                   struct error *error);
/* Records the findings' launches in a second run, and writes each as DIR/repro-N. */
bool audit_reproduce(struct runner *runner, struct audit_run *audit, struct error *error);
void audit_run_free(struct audit_run *audit);

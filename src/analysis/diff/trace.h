/* Carries each operation into the marks, and names the candidates. All set the error if false. */
#pragma once

#include "analysis/diff/growth.h"
#include "analysis/diff/label.h"

/* Zero is empty. It is kept from one pair to the next, for its memory. */
struct tracer {
    struct labels labels;
    struct stored_comparison values;
    struct growth growth;
};

bool trace_pair(struct differ *differ, struct tracer *tracer, const struct step_pair *pair,
                enum step_outcome *outcome);
void tracer_free(struct tracer *tracer);

/* lone.c */

/* Work that only one run has. It `is_last` if the other run's lane has ended. */
bool trace_extra(struct differ *differ, int side, const struct flow_step *step, bool is_last);
/* An allocation, a sweep or a look at the host's memory. */
bool trace_note(struct differ *differ, int side, const struct flow_step *step);
/* Confirms the marks that both recorders have now read, and found unequal at one moment. */
bool trace_reads(struct differ *differ, int side, const struct tape_op *op);

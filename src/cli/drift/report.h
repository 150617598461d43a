/* What `drift` found, as text on stdout and as JSON. */
#pragma once

#include "analysis/drift/drift.h"
#include "cli/command.h"
#include "cli/common/json.h"

/* With `suggest`, it ends with the command to run next. */
void report_drift(struct drift *drift, bool suggest);
json_t *report_drift_json(struct drift *drift);
enum exit_status report_drift_status(const struct drift *drift);
/* Does nothing without --html. The page quotes what `print` prints. */
bool drift_write_page(const struct arguments *arguments, struct drift *drift,
                      bool (*print)(void *context, struct error *error), void *context,
                      struct error *error);
/* For a report of `diff` on runs that launch other kernels. */
void drift_suggest(const struct tape *a, const struct tape *b, bool has_sketches);

/* The error along the run, a line for each module or stretch of launches. */
void drift_print_chart(struct drift *drift);
/* Enough of the operation that made a node to ask a view about it. */
struct tape_op drift_outline(const struct drift *drift, int side, uint32_t number);
/* The index of an element of a finding's output, as in its tensor. Gives the rank. */
uint32_t drift_element_index(const struct drift *drift, const struct drift_finding *finding,
                             const struct element_error *element, uint64_t index[TENSOR_MAX_RANK]);

/* Results as text on stdout, and as JSON, for every command that has one to tell. */
#pragma once

#include "analysis/diff/diff.h"
#include "analysis/history.h"
#include "analysis/nan/nan.h"
#include "cli/command.h"
#include "cli/common/json.h"

/* --rtol and --atol; --type and --full-names; --process and --rank. */
extern const struct command_option tolerance_options[], reading_options[], process_options[];

bool tolerance_from_arguments(const struct arguments *arguments, struct tolerance *tolerance,
                              struct error *error);
/* Also tells the terminal about --full-names. */
bool reading_from_arguments(const struct arguments *arguments, struct type_overrides *types,
                            struct error *error);
/* EVERY_PROCESS if neither option was given. */
bool process_from_arguments(const struct arguments *arguments, const struct tape *tape,
                            size_t *process, struct error *error);

/* With `suggest`, each ends with the command to run next. */
void report_diff(struct diff_result *result, bool suggest);
void report_nan(struct nan_result *result, bool suggest);
bool report_launch(struct launch_history *history, bool suggest, struct error *error);

/* The object of `diff --json`, and that of `show --nan --json`. */
json_t *report_diff_json(struct diff_result *result);
json_t *report_nan_json(struct nan_result *result);

enum exit_status report_diff_status(const struct diff_result *result);
enum exit_status report_nan_status(const struct nan_result *result);

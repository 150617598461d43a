/* What replay, extract and hunt print alike. */
#pragma once

#include "cli/common/report.h"
#include "replay/extract.h"
#include "replay/replay.h"

void report_replay(const struct replay_report *report, const struct replay_options *options);
json_t *report_replay_json(const struct replay_report *report);
enum exit_status report_replay_status(const struct replay_report *report);

/* The files of the user's that a reproducer holds, and how to run it. */
void report_extraction(const struct extraction *extraction, const struct tape *tape,
                       const struct extract_options *options);

/* The option's value, from 1 to `most`. It stays as it is if the option was not given. */
bool count_from_arguments(const struct arguments *arguments, const char *name, uint64_t most,
                          uint64_t *count, struct error *error);
/* The process that --process or --rank chose, or the tape's only one. */
bool one_process_from_arguments(const struct arguments *arguments, const struct tape *tape,
                                size_t *process, struct error *error);

/* One process's findings, from its checks and its flow. */
#pragma once

#include "analysis/audit/audit.h"

/* Adds to the result's findings, counts and reasons. The process's view is at its start. */
bool audit_gather(struct audit_result *result, struct audit_process *process, struct error *error);
/* Once for each text. */
void audit_add_reason(struct audit_result *result, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

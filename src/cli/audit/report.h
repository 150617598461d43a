/* An audit as text on stdout, and as JSON. */
#pragma once

#include "cli/common/report.h"
#include "workflow/audit.h"

void report_audit(struct audit_run *audit);
json_t *report_audit_json(struct audit_run *audit);
enum exit_status report_audit_status(const struct audit_result *result);

/* Appends what is wrong, as one or two sentences with no text of the program's. */
void audit_summarize(const struct audit_finding *finding, struct buffer *text);
/* "padding", "free_block", "tensor" or "allocation". */
const char *audit_victim_name(enum tape_victim victim);

/* What each kind of result found, in the keys of its JSON, for findings.js. */
#pragma once

#include "cli/html/page.h"

/* Adds "kind", "reason", "curve", and "findings" with the one that matters most first. */
bool html_put_findings(json_t *data, const struct html_subject *subject, struct error *error);

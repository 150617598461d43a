/* What a hunt found, as text on stdout and as JSON. */
#pragma once

#include "cli/common/report.h"
#include "workflow/hunt.h"

/* One line on a sighting that the hunt goes on to look into. */
void report_sighting(struct sighting *sighting);
bool report_hunt(struct hunt *hunt, const struct hunt_options *options, struct error *error);
json_t *report_hunt_json(struct hunt *hunt);
enum exit_status report_hunt_status(const struct hunt *hunt);

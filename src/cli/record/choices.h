/* After a recording: whether what the user chose came to pass. */
#pragma once

/* Says on stderr if the environment's window or selector matched none of this host's launches. */
void record_report_unmet_choices(const char *path);

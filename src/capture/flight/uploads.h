/*
 * For an audit: uploads whose source the host must leave alone until it has waited for them. A
 * change counts even if the device had happened to read the source already.
 */
#pragma once

#include "capture/plan/op.h"

/* For all work, once it is issued. */
void uploads_note(const struct capture_op *op, const struct capture_work *work);
/* After a wait of the host's, and before that returns. */
void uploads_check_finished(void);

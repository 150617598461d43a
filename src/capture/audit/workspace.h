/*
 * An operator's workspace may vary harmlessly, as the flags of a scan do, or hold the sums that its
 * next kernel turns into the result. So a second result of it is kept, and the launches that are
 * given it are tried on that too. One is followed at a time.
 */
#pragma once

#include "capture/audit/trial.h"

/* In a trial: keeps what the device holds now, where that is not the program's own result. */
void workspace_keep(struct trial *trial, const struct outcome *outcome);
/* With the lock, for all work once it is issued, unless it is given a trial. */
void workspace_pass(const struct capture_op *op, const struct capture_work *work);
/* With the lock, for a planned launch. It first lets go of a workspace that has been taken back. */
bool workspace_is_given(const struct capture_op *op);
/* In the trial of such a launch, after its repeats. */
void workspace_try(struct trial *trial);
/* With the lock, at the end of any trial. */
void workspace_conclude(struct trial *trial);

/* What the two kinds of replay share. They run in replay_run's child process. */
#pragma once

#include "replay/machine.h"
#include "replay/replay.h"

struct session {
    const struct tape *tape;
    const struct replay_options *options;
    struct replay_report *report;
    struct machine machine;
};

bool session_replay_tape(struct session *session, struct error *error);
bool session_replay_launch(struct session *session, struct error *error);

bool session_open_machine(struct session *session, struct view *view,
                          const struct tape_device *device, const struct address_set *addresses,
                          struct error *error);
void session_close_machine(struct session *session);
/* Makes this the report's place. */
void session_arrive(struct session *session, const struct tape_op *op);
/* A fault, or the lack of a recorded one, sets the outcome and is no failure. */
bool session_launch(struct session *session, const struct tape_op *op, uint64_t *nanoseconds,
                    struct error *error);
/* Keeps the first reason why the outcome proves nothing. */
#define session_inconclusive(session, ...)                                                         \
    error_format((session)->report->doubt.message[0] ? NULL : &(session)->report->doubt,           \
                 __VA_ARGS__)
void session_progress(const struct session *session, uint64_t done, uint64_t total);

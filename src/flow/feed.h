/*
 * A flow that runs ahead on a thread of its own, so that two tapes are read at once. Meanwhile the
 * reader may be asked for definitions and stored bytes, but not for events.
 */
#pragma once

#include "flow/step.h"

struct feed;

/* The arguments are a flow's. Null on failure. */
struct feed *feed_open(struct tape_reader *reader, const struct tape_process *process,
                       bool by_value, struct error *error);
/* All steps must have been given back. */
void feed_close(struct feed *feed);
/* The step is the caller's until it gives it back. */
enum read_status feed_next(struct feed *feed, struct flow_step **step, struct error *error);
void feed_give_back(struct feed *feed, struct flow_step *step);

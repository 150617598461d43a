/*
 * The steps of a training loop. One ends when the weights are updated after a backward pass, or
 * when a loss scaler has decided not to update them. The next begins where the loop turns round.
 */
#pragma once

#include "hook/framework/context/python.h"

/* Each begins a step, unless one is under way. */
void steps_note_forward(void);
void steps_note_backward(void);
/* These take the innermost Python frame. After an update with 0, no loop is watched. */
void steps_note_update(uint64_t frame);
void steps_note_work(uint64_t frame);

/* What level `step` reads of a PyTorch program: the loss, and all that an optimizer updates. */
#pragma once

#include "hook/framework/context/torch_library.h"

/* Each takes the innermost Python frame, and does nothing at other levels. */

/* At the start of an operator that Python has called. */
void torch_state_note_operator(uint64_t frame, const struct torch_event *event);
/* At the end of Optimizer.step. It takes the GIL. */
void torch_state_note_optimizer(uint64_t frame);
/* At the end of an operator that updates these weights with no optimizer. */
void torch_state_note_weights(const struct torch_tensor *weights, size_t count);
/* A step has ended that way, or by a loss scaler's update. */
void torch_state_note_other_update(void);
void torch_state_note_new_tensor(uint64_t frame);

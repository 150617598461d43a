/* The program's named ranges, and the window of the run that the user chose to record. */
#pragma once

#include "capture/process/recorder.h"

bool window_configure(struct error *error);
/* Needs no lock. */
bool window_is_open(void);
/* These launches are next. The window is open if it holds any of them. */
void window_reach_launches(uint64_t first, uint64_t count);
/* The calling thread's innermost range, or 0. */
uint32_t window_current_range(void);
/* Its outermost range, if that is a test, or 0. */
uint32_t window_current_test(void);
/* From 1, or 0 if none has begun. */
uint64_t window_current_step(void);
/* It grows where a step begins, and where the range that stands for one ends. */
uint64_t window_step_boundaries(void);
/* Whether to ask for the context of the calling thread's next work. Needs no lock. */
bool window_wants_context(void);

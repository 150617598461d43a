/* In a trial: exactly which bytes a launch writes, and whether it uses certain others. */
#pragma once

#include "capture/audit/trial.h"

/* What an operation wrote of one buffer. */
struct footprint {
    struct span surely;  /* a sample: it wrote every one of these bytes */
    struct span perhaps; /* it wrote no others */
};

struct footprint questions_measure(struct trial *trial, struct span buffer);
/* Whether the launch reads or writes what another operation wrote. It needs the trial's repeats. */
enum tape_proof questions_answer(struct trial *trial, struct footprint bytes);

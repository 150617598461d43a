/*
 * Evidence on races. The tape tells which operations are unordered and were given the same memory.
 * This finds out whether they use the same bytes, by running a launch with those bytes changed.
 */
#pragma once

#include "capture/audit/questions.h"
#include "capture/audit/sites.h"

/* Whether a launch uses bytes that another operation writes. */
struct question {
    uint64_t with; /* 0: one that is yet to come */
    struct footprint bytes;
    enum tape_proof proof;
};

/* Zero is empty. */
struct rivalry {
    ARRAY(struct question) questions;
    ARRAY(struct footprint) footprints; /* for each pointer; none where they are not known */
    bool wants_footprints;              /* the device has several streams */
    bool has_met_streams;               /* and the program has used them */
};

/* With the lock, for a planned launch. Whether there is a question that only a trial can answer. */
bool rivals_plan(struct rivalry *rivalry, const struct capture_op *op, struct site *site);
/* In a trial, after its repeats. */
void rivals_try(struct rivalry *rivalry, struct trial *trial);
/* With the lock, for all work once it is issued. Whether any rival may share bytes with it. */
bool rivals_note(const struct capture_op *op, const struct capture_work *work, struct site *site,
                 const struct rivalry *rivalry);
void rivals_free(struct rivalry *rivalry);

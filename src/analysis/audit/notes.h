/* The checks on a tape, by operation. They stand after their operations, so they are read first. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/map.h"
#include "tape/reader.h"

struct trial_note {
    uint32_t runs;
    const char *obstacle;
    struct tape_flaw *flaws;
    uint32_t flaw_count;
};

/* Zero is empty. */
struct notes {
    struct map trials, races, workspaces;
    struct arena arena;
};

/* Reads the reader to its end. Strings last as long as it does. */
bool notes_read(struct tape_reader *reader, struct notes *notes, struct error *error);
void notes_free(struct notes *notes);

/* Null where there is none. */
const struct trial_note *notes_trial(const struct notes *notes, uint64_t op);
enum tape_proof notes_race(const struct notes *notes, uint64_t earlier, uint64_t later);
/* Whether a result depends on the workspace that this operation left. */
enum tape_proof notes_workspace(const struct notes *notes, uint64_t op);

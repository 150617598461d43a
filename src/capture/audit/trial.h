/*
 * Runs a launch again from the bytes that it first had, with some of them set otherwise, and at the
 * end puts its own result back. Results are compared by the digests of pieces of memory.
 *
 * The device must be the trial's alone. Unless they say so, these need the recorder's lock let go.
 * After a failure they do nothing and are false.
 */
#pragma once

#include "base/arena.h"
#include "base/spans.h"
#include "capture/audit/parts.h"

/* Of memory that the host compares byte by byte, at a time. */
#define TRIAL_MOST_FETCHED (64 * MIB)

struct piece {
    struct span addresses;
    const struct part *part;
    bool varies;         /* between runs from equal bytes */
    bool is_overwritten; /* the launch is known to write every byte */
};

struct reading {
    uint64_t digest;
    uint32_t nans; /* as 32-bit floats */
};

/* Bytes that a run begins with in place of the saved ones: all alike, or from other memory. */
struct patch {
    struct span addresses;
    uint8_t byte;
    bool is_copy;
    struct device_memory from;
};

struct setting {
    ARRAY(struct patch) patches;
    bool under_load;
};

/* A reading for each piece that is saved. */
struct outcome {
    struct reading *before, *after;
};

enum moment {
    MOMENT_BEFORE, /* the program's own launch */
    MOMENT_AFTER,
    MOMENT_NOW,
};

struct trial {
    struct capture_op *op;
    struct capture_rerun rerun;
    struct parts parts;
    ARRAY(struct piece) pieces; /* the saved ones first */
    size_t saved_pieces;
    struct outcome own; /* of the program's launch, for all pieces */
    uint64_t saved_size;
    struct device_memory copies; /* before, then after */
    uint32_t runs;
    bool disturbed, failed;
    struct error error;
    struct arena arena;

    ARRAY(struct tape_flaw) flaws;
};

/* False. The first reason stays. */
bool trial_fail(struct trial *trial, const char *reason);
/* With the lock. */
bool trial_plan(struct trial *trial, bool far);
/* Before the program's launch. */
bool trial_save(struct trial *trial);
/* After it. False if it has not ended within `limit` nanoseconds. */
bool trial_take_result(struct trial *trial, uint64_t limit);
/* Its readings last as long as the trial. `before` is only read where the setting has patches. */
bool trial_run(struct trial *trial, const struct setting *setting, struct outcome *outcome);
/* Copies addresses of one saved piece to the host. */
bool trial_fetch(struct trial *trial, enum moment moment, const struct piece *piece,
                 struct span addresses, uint8_t *out);
/* The whole piece, to free(); or null. */
uint8_t *trial_fetch_piece(struct trial *trial, enum moment moment, const struct piece *piece);
/* Puts the program's own result back, even after a failure. False if it could not. */
bool trial_restore(struct trial *trial);
/* With the lock. */
void trial_free(struct trial *trial);
/* Frees what trials keep on the device. */
void trial_close(struct capture_device *device, bool device_lives);

static inline bool trial_changed(const struct outcome *outcome, size_t piece)
{
    return outcome->before[piece].digest != outcome->after[piece].digest;
}

/* Where the bytes of a saved piece that the program's launch changed begin, or end. */
uint64_t trial_edge_of_change(struct trial *trial, size_t piece, bool from_end);
/* Adds a flaw of these addresses of the part. Null when memory runs out. */
struct tape_flaw *trial_add_flaw(struct trial *trial, enum tape_flaw_kind kind,
                                 const struct part *part, struct span addresses);

static inline struct device_memory part_memory(const struct part *part, uint64_t address)
{
    return device_memory_at(part->allocation->region.memory,
                            address - part->allocation->tape.address);
}

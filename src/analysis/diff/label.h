/* Two aligned operations' inputs and outputs, each equal, different or unknown. */
#pragma once

#include "analysis/diff/differ.h"

struct step_pair {
    const struct flow_step *steps[2];
    struct op_pair ops;
    uint64_t name;        /* its key */
    uint64_t call_bit;    /* one of 64, for this kernel and shape */
    struct rival swapped; /* as the aligner found it */
};

enum output_label {
    OUTPUT_EQUAL,     /* the areas hold the same afterwards */
    OUTPUT_UNWRITTEN, /* they differ, or their chunks do, but not by this operation's doing */
    OUTPUT_MISMATCH,  /* different, or with unknowns, unknown */
};

struct output {
    enum output_label label;
    unsigned unknowns;
    uint64_t since; /* with UNKNOWN_UNREAD: the first launch of A that may be the writer */
    struct area areas[2];
    struct span changed[2]; /* offsets in the allocations */
    bool by_place;
    struct place_change place; /* its allocations are set in any case */
};

/* One of the two may be null. */
struct access_pair {
    const struct access *sides[2];
};

/* Zero is empty. */
struct labels {
    ARRAY(struct access_pair) pairs;
    ARRAY(bool) taken; /* which of B's accesses have a counterpart */
    struct lineage inputs;
    struct origin_set shrugged_off; /* origins that this very call has read before, to no effect */
    ARRAY(struct output) outputs;
    ARRAY(struct mark *) read; /* valid until the marks change */
    struct misdirection misdirection;
    bool delivers_mismatch;        /* a copy gives the host other bytes */
    bool delivers_unseen;          /* a copy to the host, with no digest of what it got */
    ARRAY(struct area) unmeasured; /* written buffers of A that are left to their chunks */
    ARRAY(uint32_t) balanced;      /* the allocations of A that it changed, if equal until then */
};

/* Replaces the labels, and brings the running digests up to date. False when memory runs out. */
bool label_pair(struct differ *differ, const struct step_pair *pair, struct labels *labels);
void labels_free(struct labels *labels);

/* For the files that label: */

bool labels_add_output(struct labels *labels, struct output output);
/* Adds the marks within the access's reach to the inputs. `found` says whether there were any. */
bool labels_read_marks(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                       const struct access *const accesses[2], bool *found);
void labels_note_misdirection(struct labels *labels, const struct access *const accesses[2],
                              enum diff_detail detail);
/* Notes that an earlier launch may have made the change. `in_b` counts B's launches. */
void output_note_unread(const struct differ *differ, struct output *output, uint64_t in_a,
                        uint64_t in_b);
bool pair_has_habit(const struct differ *differ, const struct step_pair *pair, uint32_t position,
                    enum habit habit);
bool pair_learn_habit(struct differ *differ, const struct step_pair *pair, uint32_t position,
                      enum habit habit);
/* For a pair of launches with equal results. */
bool pair_learn_writes(struct differ *differ, const struct step_pair *pair);
/* Whether memory changed that is declared read-only, or that this kernel has only ever read. */
bool pair_writes_out_of_habit(const struct differ *differ, const struct step_pair *pair);

/* by_value.c: accesses with bounds in both runs. One of the two may be null. */
bool label_buffers(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                   const struct access *const accesses[2]);
/* by_place.c: accesses without; and after all accesses, the changes that no buffer accounts for. */
bool label_allocations(struct differ *differ, const struct step_pair *pair, struct labels *labels,
                       const struct access *const accesses[2]);
bool label_changes(struct differ *differ, const struct step_pair *pair, struct labels *labels);

/* Why some memory differs between the runs: the operations that it goes back to. */
#pragma once

#include "analysis/diff/diff.h"
#include "flow/step.h"

#define LINEAGE_SUSPECTS 6

/* Places in the list of confirmed candidates. The last stands for all that find no room. */
struct origin_set {
    uint64_t words[DIFF_MAX_ORIGINS / 64];
};

struct suspect {
    struct candidate *candidate;
    bool direct; /* no later operation wrote over its bytes on the way here */
};

/* Zero says equal. With an origin it says different, and with unknowns alone, unknown. */
struct lineage {
    struct origin_set origins;
    struct suspect suspects[LINEAGE_SUSPECTS]; /* the earliest ones */
    unsigned suspect_count;
    unsigned unknowns;
    uint64_t since; /* the first launch of A that the unknowns go back to, or 0 */
};

/* The access through which a launch or copy is given another buffer or place. */
struct misdirection {
    bool found;
    bool sure; /* the operation certainly uses that pointer */
    enum diff_detail detail;
    uint32_t position;
    uint64_t offsets[2];
};

/* An operation with an output that differs or may, and no input that is known to. */
struct candidate {
    size_t references;
    struct finding *finding;
    unsigned unknowns;     /* about its own outputs; 0 if one of them is known to differ */
    struct lineage inputs; /* without origins */
    uint64_t reach[2];     /* the last launch of each run that may be the writer in its place */
    uint64_t name;         /* the key of a pair's kernel */
    int place;             /* among the confirmed, or -1 */
    bool has_own_cause;    /* its shape, a declared scalar or the host's bytes differ */
    bool acquitted;        /* its outputs turned out equal */
    bool followed;         /* a known difference was computed from it */
    bool assumed;          /* a copy to the host with no digest: it differs if its source does */
    bool beside_others;    /* it reached the host only along with what is known to differ */
    bool ignored, after_host, follows_table;
    struct misdirection misdirection;
    struct rival rival; /* in run `rival_side` */
    int rival_side;
    bool rival_is_ordered; /* but it comes first in only one of the runs */
    struct map *index;     /* which lists it by its operations, while it lives */
};

static inline bool origin_set_has(const struct origin_set *set, int place)
{
    return set->words[place / 64] >> place % 64 & 1;
}

static inline void origin_set_add(struct origin_set *set, int place)
{
    set->words[place / 64] |= (uint64_t)1 << place % 64;
}

static inline void origin_set_join(struct origin_set *set, const struct origin_set *other)
{
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        set->words[i] |= other->words[i];
}

static inline bool origin_set_includes(const struct origin_set *set, const struct origin_set *other)
{
    uint64_t beyond = 0;
    for (size_t i = 0; i < COUNT_OF(set->words); i++)
        beyond |= other->words[i] & ~set->words[i];
    return !beyond;
}

static inline bool lineage_differs(const struct lineage *lineage)
{
    uint64_t any = 0;
    for (size_t i = 0; i < COUNT_OF(lineage->origins.words); i++)
        any |= lineage->origins.words[i];
    return any;
}

static inline uint64_t candidate_key(int side, uint64_t op)
{
    return op << 1 | (uint64_t)side;
}

/* A confirmed candidate enters as an origin, and an acquitted one not at all. */
void lineage_add(struct lineage *lineage, struct candidate *candidate, bool direct);
void lineage_add_unknowns(struct lineage *lineage, unsigned unknowns, uint64_t since);
/* With `direct` false, none of the other's suspects is. */
void lineage_join(struct lineage *lineage, const struct lineage *other, bool direct);
void lineage_drop_suspects(struct lineage *lineage);
/* Leaves it zero. */
void lineage_free(struct lineage *lineage);
void candidate_release(struct candidate *candidate);

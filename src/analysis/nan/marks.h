/* Origins while their NaNs are still about, and the marks that say where those are. */
#pragma once

#include "analysis/nan/specials.h"
#include "flow/areas.h"

enum proof {
    PROOF_LEFTOVER, /* it left NaN bits that were there before; they matter once they are used */
    PROOF_UNLIKELY, /* these two are for want of a type, as with a belief */
    PROOF_OPEN,
    PROOF_REFUTED,
    PROOF_FOUND,
};

struct origin {
    struct nan_origin told;
    enum proof proof;
    uint64_t site; /* its kernel and context */
    uint32_t test;
    enum tape_phase phase;
    size_t sure_marks, marks;
    bool is_library_data; /* scratch or a table, not worth a mention unless it is found */
    bool in_host_memory;  /* its NaNs were where the host can read them with no copy */
    bool reached_host;
    bool met_gap;     /* its NaNs were about when the tape stopped following them */
    uint64_t held_at; /* the latest work that the program issued before it freed the NaNs */
};

#define LINEAGE_MOST 6

/* The origins that NaNs come from, earliest first. */
struct lineage {
    uint32_t count;
    struct strand {
        struct origin *origin;
        struct nan_path path;
        bool is_guess; /* an operation on its path may never have read these NaNs */
    } strands[LINEAGE_MOST];
};

/* An item of an area map: these bytes hold NaNs, or bits that may be. */
struct mark {
    size_t references;
    bool unset;    /* a fill put them there, and no kernel has written them */
    bool sure;     /* they are NaNs, and still there */
    uint64_t step; /* in scratch, the only step in which they count; else 0 */
    enum code_scalar scalar;
    struct specials specials;
    struct lineage lineage;
};

static inline bool mark_is_found(const struct mark *mark)
{
    return mark->lineage.count && mark->lineage.strands[0].origin->proof == PROOF_FOUND;
}

static inline struct area part_of(struct area area, const struct area_entry *entry)
{
    return (struct area){area.region, span_intersect(area.span, entry->span)};
}

/* Zero but for the first field, and then nan_marks_init. */
struct marks {
    struct nan_process *process;
    struct area_map map;
    ARRAY(struct origin *) open;
    size_t open_limit;
    struct map listed;             /* by site and fate: the place in the process's list, plus 1 */
    struct lineage in_gap;         /* what a gap may have spread, until memory is read again */
    struct nan_finding first_open; /* of those that a type would decide */
};

void nan_marks_init(struct marks *marks);
/* The next six are null or false when memory runs out. */
struct origin *nan_marks_add_origin(struct marks *marks, const struct origin *origin);
bool nan_marks_put(struct marks *marks, struct area area, const struct mark *mark);
/* After a write that was not counted exactly: NaNs that were found there may have stayed. */
bool nan_marks_weaken(struct marks *marks, struct area area);
/* `held` counts all of the area. Ends the marks of a type of which it has no NaN. */
bool nan_marks_keep_held(struct marks *marks, struct area area, const struct specials *held);
/* The program frees the area. `last_work` is its latest launch, copy or set. */
bool nan_marks_release(struct marks *marks, struct area area, uint64_t last_work);
/* The NaNs that are about may go anywhere unseen. The gap counts as a mark of theirs until it ends.
 */
void nan_marks_begin_gap(struct marks *marks);
void nan_marks_end_gap(struct marks *marks);
/*
 * Moves the origins of which no NaN is left into the process's list. Unless `now`, it waits until
 * there are many. `last_work` is 0 until the tape's end, when it moves them all.
 */
bool nan_marks_settle(struct marks *marks, bool now, uint64_t last_work);
void nan_marks_free(struct marks *marks);

void nan_lineage_add(struct lineage *lineage, const struct strand *strand);
void nan_lineage_extend(struct lineage *lineage, uint64_t op_id);

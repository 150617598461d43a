/* The operations that made NaNs, what became of those, and apart from them the first infinity. */
#pragma once

#include "analysis/values/buffers.h"
#include "flow/exchange.h"

enum nan_confidence {
    NAN_POSSIBLE, /* the bytes may as well be integers, or floats of another width */
    NAN_LIKELY,
    NAN_CERTAIN,
};

enum nan_fate {
    NAN_REACHED_HOST,
    NAN_LIVE, /* still in memory after the last operation */
    NAN_DISCARDED,
    NAN_INTENDED,
};

/* Why a NaN may be there on purpose. */
enum nan_purpose {
    NAN_NO_PURPOSE,
    NAN_FILL,         /* of memory that is yet to be written */
    NAN_SKIPPED_STEP, /* an overflow that the loss scaler saw */
};

/* Words of the JSON. No purpose is "". */
const char *nan_confidence_name(enum nan_confidence confidence);
const char *nan_fate_name(enum nan_fate fate);
const char *nan_purpose_name(enum nan_purpose purpose);

struct nan_finding {
    struct tape_op *op; /* null: none was found */
    enum nan_confidence confidence;
    struct op_buffer buffer; /* with the type that it was read as, and that type's source */
    uint64_t count;
    bool has_element; /* the values were stored */
    int64_t element;
    struct launch_window window; /* the launches that may have written it; empty for a copy */
    uint64_t reached_launch;     /* if its type is known only from a later reader: that launch */
    bool over_nan_bits;          /* the bytes were NaNs before, so it may only have left them */
    bool after_drop; /* it may have been handed them, from a part that a ring has dropped */
    bool shows_late; /* it is only the last writer of memory in which NaNs showed later */

    /* Where the search saw it, from which `op` and `buffer` are found afterwards. */
    uint64_t op_id;
    uint64_t address;
};

#define NAN_PATH_KEPT 8

/* The operations that handed a NaN on. Of a long path, the two ends are kept. */
struct nan_path {
    uint64_t length;
    uint64_t op_ids[NAN_PATH_KEPT];
    uint64_t doubted_id; /* the first that may not have been handed the NaN, or 0 */
};

/* An operation that wrote a NaN although none of its inputs was known to hold one. */
struct nan_origin {
    struct nan_finding finding;
    enum nan_fate fate;
    bool fate_is_sure; /* otherwise a write that was not counted may have ended it sooner */
    enum nan_purpose purpose;
    uint64_t repeats; /* later origins with the same kernel, context and fate */
    uint64_t last_step;

    struct nan_path path; /* to the host, or as far as it went */
    struct tape_op *path_ops[NAN_PATH_KEPT], *doubted;
    /* An input that held infinities, or NaN bits that no kernel had computed; and their maker. */
    struct nan_finding operand;
    bool operand_is_unset;
    uint64_t maker_id;
    struct tape_op *maker;

    bool sent;                         /* its NaNs went to another rank */
    const struct nan_process *fate_in; /* the other rank in which they met their fate, or null */
    /* Of a collective: the rank that gave it NaNs, and their origin there if that is listed. */
    const struct nan_process *sender;
    struct nan_origin *source;
};

struct nan_origins {
    ARRAY(struct nan_origin) list; /* in the order of the run */
    uint64_t left_out;             /* for want of room */
};

struct nan_process {
    struct view view;
    struct nan_origins origins;
    const struct nan_origin *lead; /* the one that matters most; null if all are intended */
    struct nan_finding nan;        /* its finding */
    struct nan_finding infinity;
    struct nan_finding possible; /* the first of those passed over before `nan` */
    uint64_t possible_count;
    uint64_t launches, observed_launches;
    char unobserved[320];      /* the first thing before `nan` that the tape cannot tell, or "" */
    bool lacks_type;           /* that thing is the type of `possible` */
    bool lacks_values;         /* it is the values of 8-bit floats */
    struct contributions gave; /* NaNs, to collectives; each tag is their origin's operation */
};

struct nan_result {
    struct nan_process *processes;
    size_t process_count;
    /* The first with a NaN, else one that was not all observed, else the first. Null with none. */
    struct nan_process *decisive;
};

/* The launch or sweep on the path that may have made a NaN of its own, or null. */
static inline const struct tape_op *nan_rival_origin(const struct nan_origin *origin)
{
    const struct tape_op *op = origin->doubted;
    return op && !origin->fate_is_sure && (op->type == TAPE_OP_LAUNCH || op->type == TAPE_OP_SWEEP)
               ? op
               : NULL;
}

#define EVERY_PROCESS SIZE_MAX

/* `types` may be null. The tape must outlive the result. Free it after a failure too. */
bool nan_search(const struct tape *tape, size_t process, const struct type_overrides *types,
                struct nan_result *result, struct error *error);
void nan_result_free(struct nan_result *result);

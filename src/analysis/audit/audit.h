/* The flaws that one tape shows, grouped by kernel and call site, the worst first. */
#pragma once

#include "analysis/audit/suppressions.h"
#include "analysis/values/buffers.h"
#include "analysis/values/values.h"

/* In the order of their gravity. */
enum audit_kind {
    AUDIT_WRITES_OUTSIDE,
    AUDIT_FAULTS,
    AUDIT_RACE,
    AUDIT_SOURCE_CHANGED,
    AUDIT_READS_UNSET,
    AUDIT_FAILS_ON_UNSET,
    AUDIT_READS_OUTSIDE,
    AUDIT_VARIES,
};

enum audit_strength {
    AUDIT_POSSIBLE, /* nothing rules it out */
    AUDIT_LIKELY,
    AUDIT_CERTAIN,
};

/* The operations of one kernel, or kind of transfer, from one source line. */
struct audit_site {
    uint64_t launches, checked;
    const char *stack;         /* of one of them, or null */
    struct tape_op *unchecked; /* the first that could not be checked, or null */
    const char *obstacle;
};

struct audit_process {
    struct view view;
    struct tape_reader *notes, *others; /* strings point into them */
    ARRAY(struct audit_site *) sites;
};

struct audit_finding {
    enum audit_kind kind;
    enum audit_strength strength;
    struct audit_process *process;
    const struct audit_site *site, *with_site;
    struct tape_op *op; /* the first that shows it best */
    uint64_t count, last_op;
    uint32_t runs;
    struct tape_flaw flaw;

    /* The other side of a race, or whoever last wrote the unset bytes or the victim. Or null. */
    struct tape_op *with;
    uint64_t with_id;
    bool writes, with_writes, reuses_block; /* in a race */
    uint64_t dismissals; /* of the same two sites, where they proved to use other bytes */

    bool has_buffer, has_victim; /* the second is the victim as `with` had it */
    struct op_buffer buffer, victim;
    struct value_differences differences; /* between two results, in a sample */
};

struct audit_unchecked {
    struct audit_process *process;
    const struct audit_site *site;
};

enum audit_verdict {
    AUDIT_CLEAN,
    AUDIT_FOUND,
    AUDIT_INCONCLUSIVE,
};

struct audit_options {
    uint32_t checks; /* a bit for each tape_check_kind; 0 for all that the tape allows */
    const struct suppressions *suppressions;
    const struct type_overrides *types;
};

struct audit_result {
    const struct tape *tape;
    enum audit_verdict verdict;
    uint32_t checks; /* that were made */
    bool ran_again;  /* the tape is an audit's */
    uint64_t launches, checked, suppressed;
    ARRAY(struct audit_finding) findings;
    ARRAY(struct audit_unchecked) unchecked;
    ARRAY(char *) reasons; /* for which the absence of findings proves little */
    ARRAY(struct audit_process *) processes;
};

/* Free the result after a failure too. */
bool audit_tape(const struct tape *tape, const struct audit_options *options,
                struct audit_result *result, struct error *error);
void audit_result_free(struct audit_result *result);

enum tape_check_kind audit_check_of(enum audit_kind kind);
/* One line, or null. */
const char *audit_advice(const struct audit_finding *finding);

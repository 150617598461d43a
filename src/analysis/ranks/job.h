/*
 * What the checks of a job share. A first pass sums up each rank's channels in a few numbers. Only
 * channels whose sums disagree are read again, so memory follows the ranks or their length, and
 * never their product.
 */
#pragma once

#include "analysis/ranks/ranks.h"
#include "analysis/ranks/readings.h"
#include "analysis/roll.h"

/* The first reading of a track that is unlike its channel's reference in some way. */
struct departure {
    uint64_t place; /* among the reference's readings, from 1; 0 if there is none */
    struct reading own, reference;
};

/* One rank's part in one channel. */
struct track {
    uint64_t key, channel;
    size_t process;
    uint32_t member;
    struct tape_communicator communicator; /* zero for parameters */
    bool is_message;
    uint32_t peer; /* of a message */
    uint64_t count, sum;
    uint64_t last, last_op;         /* the highest sequence number issued */
    uint64_t finished, finished_op; /* the highest that ended */
    bool needs_all;                 /* that one could not end without every member */
    bool has_unmeasured;
    uint64_t gaps_before; /* the rank's, up to its last collective */

    /* From the second pass. */
    uint64_t reached; /* the last place of the reference's that it has too */
    struct departure in_signature, in_digest, in_step;
    bool has_own_parameters; /* that were made later, and differ from their start */
};

/* A rank may send to itself, and then has both ends of one channel. */
static inline uint64_t track_key(struct exchange exchange, bool sends)
{
    return map_mix(map_mix(exchange.channel, exchange.member), sends);
}

struct first_value {
    uint64_t key, digest, size;
};

struct rank_summary {
    ARRAY(struct track) tracks;
    ARRAY(struct tape_communicator) communicators;
    struct track parameters;
    ARRAY(struct first_value) first_values; /* of the parameters, after the first step seen */
    uint64_t last_step, steps;
    uint64_t unmeasured_parameters; /* after the last step */
    uint64_t collectives;

    uint64_t first_unfinished, last_work; /* operations */
    struct exchange waits_in;             /* if that first one is a collective; else sequence 0 */
    bool ends_unseen;                     /* it may have gone on where the log does not tell */
    uint64_t gaps;
    bool was_killed;
    char unobserved[320];
};

/* Tracks of one channel. */
struct channel {
    struct track **tracks;
    size_t count;
};

struct job {
    const struct tape *tape;
    struct ranks_result *result;
    size_t count;
    struct rank_summary *ranks;
    struct roll roll;
    ARRAY(struct track *) tracks; /* by channel, then by member */
    ARRAY(struct channel) channels;
};

/* survey.c: the first pass. */
bool job_survey(struct job *job, struct error *error);
/* parameters.c: gives ranks that hold the same model one channel for their parameters. */
bool job_find_replicas(struct job *job, struct error *error);
/* And moves a finding to the operation after which its parameter first differs. */
bool job_locate_parameter(const struct job *job, struct ranks_finding *finding,
                          struct error *error);
/* compare.c: the second pass, and the findings of `order` and `replica`. */
bool job_compare(struct job *job, struct error *error);
/* stuck.c */
bool job_find_stuck(struct job *job, struct error *error);

/* Both are false when memory runs out. The first takes over the finding's lists. */
bool job_add_finding(struct job *job, struct ranks_finding finding);
bool job_note_unchecked(struct job *job, const char *reason);
void ranks_finding_free(struct ranks_finding *finding);

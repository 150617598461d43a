/* One process as `drift` sees it: the versions of its buffers, their sketches, and what fed each.
 */
#pragma once

#include "analysis/values/buffers.h"
#include "flow/areas.h"

#define NO_NODE UINT32_MAX

/* A sketch of a node's array, or of chosen rows of it. */
struct reading {
    uint32_t node;
    uint32_t tensor;
    uint64_t launch; /* that it was taken after */
    double norm;
    struct tape_sketch of;
};

/* A version of a buffer. Nodes come in the order of issue, so each follows its inputs. */
struct node {
    uint64_t op; /* that made it; or for given data, that first had it */
    uint64_t launch, step;
    uint32_t kernel, context;
    uint64_t operator_key; /* for its operator's name, or failing that its kernel's */
    uint64_t site;         /* for that with its phase and module */
    struct area area;
    uint32_t first_input, input_count;
    uint32_t first_reading, reading_count;
    uint64_t first_use;    /* the first operation that could read it, or 0 */
    uint64_t spent_at;     /* the operation that wrote over it after it had been used, or 0 */
    uint64_t sent;         /* the digest of what a copy took from it to the host, or 0 */
    bool is_staged;        /* a copy of it went to the host */
    bool is_given;         /* no launch made it: it was uploaded, set, or there from the start */
    bool may_be_leftovers; /* a fresh buffer that its launch did not change */
    bool is_from_unseen;   /* given, by work that was not recorded */
    bool mixes_rows;       /* it depends on the size of the batch, and is not compared */
};

struct drift_run {
    struct view view;
    ARRAY(struct node) nodes;
    ARRAY(uint32_t) inputs;
    ARRAY(struct reading) readings;
    uint64_t launches;
    bool has_rows, has_window;
    char unobserved[512]; /* why the tape may lack something, or "" */
};

/* A tape with no sketches gets them from its stored values. Free the run after a failure too. */
bool drift_run_read(struct drift_run *run, const struct tape *tape, size_t process,
                    const struct type_overrides *types, struct error *error);
void drift_run_free(struct drift_run *run);

/* `input` is declared as a pointer to the number of each node that fed this one. */
#define each_input(input, run, node)                                                               \
    for (const uint32_t *(input) = (node)->input_count ? (run)->inputs.items + (node)->first_input \
                                                       : NULL;                                     \
         (input) && (input) < (run)->inputs.items + (node)->first_input + (node)->input_count;     \
         (input)++)

/* A launch may read a buffer that it writes, but more likely not one whose contents were used. */
static inline bool node_is_read_by(const struct drift_run *run, uint32_t input,
                                   const struct node *node)
{
    return run->nodes.items[input].spent_at != node->op;
}

/* That of its whole array, or null. */
static inline const struct reading *node_reading(const struct drift_run *run,
                                                 const struct node *node)
{
    return node->reading_count ? &run->readings.items[node->first_reading] : NULL;
}

/* Zeros, ones and the like agree with others of their kind by chance. */
bool reading_is_constant(const struct reading *reading);

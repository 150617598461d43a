/* The flow between ranks: which operations of different processes are one exchange. */
#pragma once

#include "base/array.h"
#include "base/map.h"
#include "tape/reader.h"

/*
 * A channel is a communicator's collectives, or the messages from one of its ranks to another.
 * Operations of one job with the same channel and sequence number belong together.
 */
struct exchange {
    uint64_t channel, sequence;
    uint32_t member; /* this operation's rank in the communicator */
};

struct exchange exchange_of(const struct tape_reader *reader, const struct tape_op *op);

static inline bool collective_is_message(const struct tape_collective *collective)
{
    return collective->kind >= TAPE_SEND;
}

/* Equal for calls that fit together, as a send and its receive do. */
uint64_t collective_signature(const struct tape_collective *collective);

/* Whether one rank asked for the same in two runs. */
static inline bool collectives_agree(const struct tape_collective *a,
                                     const struct tape_collective *b)
{
    return a->peer == b->peer && collective_signature(a) == collective_signature(b);
}

/* The value that this part had after the collective, or null. */
const struct tape_value *collective_value(const struct tape_op *op, const struct tape_part *part);

/* What a rank gave to a channel that had something to it, such as a NaN or a difference. */
struct contribution {
    uint64_t channel;
    uint64_t first, last; /* sequence numbers; those between may have had it too */
    uint32_t member;
    uint64_t tag;
};

/* Zero is empty. */
struct contributions {
    ARRAY(struct contribution) list;
    struct map places;
};

/* False when memory runs out. */
bool contributions_add(struct contributions *contributions, struct exchange exchange, uint64_t tag);
/* Of those that take in the exchange and are another member's, the latest to begin. Or null. */
const struct contribution *contributions_find(const struct contributions *contributions,
                                              struct exchange exchange);
void contributions_free(struct contributions *contributions);

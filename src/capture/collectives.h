/* Exchanges between ranks, as a back end describes them. What capture.h says holds here too. */
#pragma once

#include "capture/capture.h"

/* The id is ignored. It lasts as long as the process. */
struct capture_communicator *capture_communicator_add(const struct tape_communicator *description);
/* Collectives of it may run unseen from now on, so later ones get no sequence number. */
void capture_communicator_lose_count(struct capture_communicator *communicator);

/* A collective among those that one call issues. */
struct capture_member {
    struct capture_stream *stream;
    struct capture_collective collective;

    /* The recorder's own. */
    struct capture_op *op;
    bool counted, holds_stream;
};

/* Around the real call, as capture_begin and capture_end are. */
void capture_group_begin(struct capture_member *members, size_t count);
void capture_group_end(struct capture_member *members, size_t count, enum capture_outcome outcome);

/*
 * Launches that this thread has captured into a graph from now on are recorded as this collective,
 * until it is called with null. Gives how many stood for the one before.
 */
uint32_t capture_launches_stand_for(const struct capture_collective *collective);

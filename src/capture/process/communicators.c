#include "capture/process/communicators.h"

#include "capture/process/recorder.h"

struct capture_communicator {
    uint32_t id;
    bool lost_count;
    struct map counts;
};

static ARRAY(struct capture_communicator *) communicators;
FORGET_AT_FORK(communicators)

struct capture_communicator *capture_communicator_add(const struct tape_communicator *description)
{
    if (!recorder_enter())
        return NULL;
    struct capture_communicator *added = calloc(1, sizeof *added);
    if (added && array_push(&communicators, added)) {
        struct tape_communicator numbered = *description;
        numbered.id = added->id = (uint32_t)communicators.count;
        tape_write_communicator(recorder->writer, &numbered);
    } else {
        free(added);
        added = NULL;
        recorder_run_out_of_memory();
    }
    recorder_unlock();
    return added;
}

void capture_communicator_lose_count(struct capture_communicator *communicator)
{
    if (communicator && recorder_enter()) {
        communicator->lost_count = true;
        recorder_unlock();
    }
}

uint32_t communicator_id(const struct capture_communicator *communicator)
{
    return communicator->id;
}

/* A message concerns two ranks alone, so each peer and direction has a count of its own. */
static uint64_t counter_of(const struct tape_collective *call)
{
    return call->kind < TAPE_SEND ? 0 : (uint64_t)call->kind << 32 | call->peer;
}

static uint64_t count(const struct capture_collective *collective, int change)
{
    struct capture_communicator *communicator = collective->communicator;
    uint64_t counter = counter_of(&collective->call);
    uint64_t now = map_remove(&communicator->counts, counter) + (uint64_t)change;
    communicator->lost_count |= now && !map_put(&communicator->counts, counter, now);
    return communicator->lost_count ? 0 : now;
}

uint64_t communicator_take_turn(const struct capture_collective *collective)
{
    return count(collective, 1);
}

void communicator_give_back_turn(const struct capture_collective *collective)
{
    count(collective, -1);
}

#include "hook/collectives/communicators.h"

#include <unistd.h>

#include "base/array.h"
#include "base/clock.h"
#include "hook/collectives/api.h"
#include "hook/collectives/groups.h"
#include "hook/collectives/private.h"
#include "hook/common/registry.h"
#include "hook/journal.h"

/* Making connections waits for the slowest rank. The program gets to look again after this long. */
#define LONGEST_WAIT (60 * SECOND)
#define PAUSE (20 * MICROSECOND)

struct arrival {
    void **handle;
    void *parent; /* of a split or a shrink, whose rank and size are known only afterwards */
    struct tape_communicator description;
};

static struct registry communicators;
static HOOK_THREAD_LOCAL ARRAY(struct arrival) arrivals;

struct communicator *communicator_find(const void *handle)
{
    return handle ? registry_find(&communicators, handle) : NULL;
}

int communicator_await(struct hook_call *call, void *handle)
{
    ncclCommGetAsyncError_fn *ask = hook_find(call->runtime, "ncclCommGetAsyncError");
    int status = NCCL_IN_PROGRESS;
    for (uint64_t start = clock_now(); ask && !ask(handle, &status) && status == NCCL_IN_PROGRESS &&
                                       clock_now() - start < LONGEST_WAIT;)
        clock_sleep(MAX(PAUSE, (clock_now() - start) / 64));
    return status;
}

static bool ask_for_place(struct hook_call *call, struct arrival *arrival)
{
    ncclCommCount_fn *count = hook_find(call->runtime, "ncclCommCount");
    ncclCommUserRank_fn *user_rank = hook_find(call->runtime, "ncclCommUserRank");
    int rank, size;
    if (communicator_await(call, arrival->parent) || !*arrival->handle ||
        communicator_await(call, *arrival->handle) || !count || !user_rank ||
        count(*arrival->handle, &size) || user_rank(*arrival->handle, &rank))
        return false;
    arrival->description.rank = (uint32_t)rank;
    arrival->description.size = (uint32_t)size;
    return true;
}

static void add(struct hook_call *call, struct arrival *arrival)
{
    if ((arrival->parent && !ask_for_place(call, arrival)) || !*arrival->handle ||
        arrival->description.rank >= arrival->description.size)
        return;
    struct communicator *added = calloc(1, sizeof *added);
    if (!added)
        return;
    added->description = arrival->description;
    added->capture = capture_communicator_add(&added->description);
    free(registry_remove(&communicators, *arrival->handle));
    if (!registry_put(&communicators, *arrival->handle, added))
        free(added);
}

void communicators_arrive(struct hook_call *call)
{
    array_each (arrival, &arrivals)
        if (call->status == NCCL_SUCCESS || call->status == NCCL_IN_PROGRESS)
            add(call, arrival);
    array_free(&arrivals);
}

static bool forward(struct hook_call *call)
{
    private_forward(call, false);
    return call->status == NCCL_SUCCESS || call->status == NCCL_IN_PROGRESS;
}

static void expect(struct hook_call *call, struct arrival arrival)
{
    if (arrival.handle)
        array_push(&arrivals, arrival);
    if (!group_is_open())
        communicators_arrive(call);
}

static void expect_rank(struct hook_call *call, void **handle, uint64_t key, int rank, int size)
{
    expect(call, (struct arrival){handle, NULL, {0, key, (uint32_t)rank, (uint32_t)size}});
}

static uint64_t key_of(const struct nccl_id *id)
{
    return tape_blob_of(bytes_of(id, sizeof *id)).key;
}

HOOK_PROBE(ncclCommInitRank)
{
    if (forward(call))
        expect_rank(call, args->comm, key_of(&args->id), args->rank, args->size);
}
HOOK_SAME_PROBE(ncclCommInitRankConfig, ncclCommInitRank);

HOOK_PROBE(ncclCommInitRankScalable)
{
    if (forward(call))
        expect_rank(call, args->comm, key_of(args->ids), args->rank, args->size);
}

HOOK_PROBE(ncclCommInitAll)
{
    uint64_t key = map_mix((uint64_t)getpid(), clock_now());
    for (int count = forward(call) ? args->count : 0, i = 0; i < count; i++)
        expect_rank(call, &args->comms[i], key, i, count);
}

/* All ranks of the parent split it in the same order, also those that join no part. */
HOOK_PROBE(ncclCommSplit)
{
    struct communicator *parent = communicator_find(args->parent);
    if (!forward(call) || !parent)
        return;
    uint64_t key = map_mix(map_mix(parent->description.key, ++parent->splits), args->color);
    if (args->color >= 0)
        expect(call, (struct arrival){args->comm, args->parent, {.key = key}});
}

HOOK_PROBE(ncclCommShrink)
{
    struct communicator *parent = communicator_find(args->parent);
    if (!forward(call) || !parent)
        return;
    uint64_t key = map_mix(~parent->description.key, ++parent->shrinks);
    for (int i = 0; i < args->excluded_count; i++)
        key += map_mix(0, args->excluded[i]);
    expect(call, (struct arrival){args->comm, args->parent, {.key = key}});
}

HOOK_PROBE(ncclCommDestroy)
{
    /* It is not freed, since another thread may be inside a call that this one aborts. */
    registry_remove(&communicators, args->comm);
    private_forward(call, false);
}
HOOK_SAME_PROBE(ncclCommAbort, ncclCommDestroy);

static void keep_private(struct hook_call *call, __attribute__((unused)) void *args)
{
    private_forward(call, false);
}

HOOK_REGISTER(ncclCommGrow, keep_private);
HOOK_REGISTER(ncclCommFinalize, keep_private);
HOOK_REGISTER(ncclCommRevoke, keep_private);
HOOK_REGISTER(ncclCommSuspend, keep_private);
HOOK_REGISTER(ncclCommResume, keep_private);
HOOK_REGISTER(ncclCommRegister, keep_private);
HOOK_REGISTER(ncclCommDeregister, keep_private);
HOOK_REGISTER(ncclCommWindowRegister, keep_private);
HOOK_REGISTER(ncclCommWindowDeregister, keep_private);
HOOK_REGISTER(ncclSignal, keep_private);
HOOK_REGISTER(ncclDevCommDestroy, keep_private);

static void reach_into_peers(struct hook_call *call, __attribute__((unused)) void *args)
{
    if (forward(call))
        capture_gap(NULL, "writes into another rank's memory are not followed (%s)", call->name);
}

HOOK_REGISTER(ncclPutSignal, reach_into_peers);
HOOK_REGISTER(ncclWaitSignal, reach_into_peers);
HOOK_REGISTER(ncclDevCommCreate, reach_into_peers);

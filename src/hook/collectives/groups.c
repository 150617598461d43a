#include "hook/collectives/groups.h"

#include "base/array.h"
#include "hook/collectives/api.h"
#include "hook/collectives/communicators.h"
#include "hook/collectives/private.h"
#include "hook/collectives/streams.h"
#include "hook/journal.h"

static HOOK_THREAD_LOCAL struct {
    unsigned depth;
    ARRAY(struct capture_member) members;
    ARRAY(void *) handles; /* of their communicators */
    size_t accepted;       /* members whose own calls have returned */
    bool captured, incomplete;
} group;

bool group_is_open(void)
{
    return group.depth;
}

void group_add(struct hook_call *call, void *communicator, void *stream,
               const struct capture_collective *collective)
{
    struct collective_target target = collective_target_of(call, stream);
    group.captured |= target.captured;
    if ((!target.stream && !target.captured) || !collective->communicator ||
        !array_reserve(&group.handles, group.members.count + 1) ||
        !array_push(&group.members,
                    (struct capture_member){target.stream, .collective = *collective})) {
        capture_communicator_lose_count(collective->communicator);
        group.incomplete = true;
        return;
    }
    group.handles.items[group.members.count - 1] = communicator;
}

static void forget_group(void)
{
    array_free(&group.members);
    array_free(&group.handles);
    group.accepted = 0;
    group.captured = group.incomplete = false;
}

/* A scan must follow the collective in its stream, so it waits until the library has queued that.
 */
static enum capture_outcome await_outcome(struct hook_call *call)
{
    if (call->status != NCCL_IN_PROGRESS)
        return call->status == NCCL_SUCCESS ? CAPTURE_ACCEPTED : CAPTURE_REFUSED;
    for (size_t i = 0; i < group.members.count; i++)
        if (communicator_await(call, group.handles.items[i]) != NCCL_SUCCESS)
            return CAPTURE_LOST;
    return CAPTURE_ACCEPTED;
}

static void issue_now(struct hook_call *call)
{
    capture_group_begin(group.members.items, group.members.count);
    private_forward(call, false);
    enum capture_outcome outcome = await_outcome(call);
    capture_group_end(group.members.items, group.members.count, outcome);
    if (outcome == CAPTURE_LOST)
        capture_gap(NULL, "a collective was not seen to start (%s)", call->name);
}

/* A node of a graph has one scan, so it can stand for one collective. */
static void issue_captured(struct hook_call *call)
{
    bool is_alone = group.members.count == 1 && !group.incomplete;
    const struct communicator *communicator =
        is_alone ? communicator_find(group.handles.items[0]) : NULL;
    capture_launches_stand_for(is_alone ? &group.members.items[0].collective : NULL);
    int status = private_forward(call, true);
    uint32_t launches = capture_launches_stand_for(NULL);
    /* Among one rank, it is a plain copy or nothing at all. */
    bool is_trivial = communicator && (communicator->description.size == 1 ||
                                       !group.members.items[0].collective.call.count);
    if (launches == 1 || is_trivial || (status != NCCL_SUCCESS && status != NCCL_IN_PROGRESS))
        return;
    array_each (member, &group.members)
        capture_communicator_lose_count(member->collective.communicator);
    capture_gap(NULL, "in a graph, %s is not followed",
                is_alone ? "a collective that is not one kernel, or does not block,"
                         : "a group of several collectives");
}

static void issue(struct hook_call *call)
{
    (group.captured ? issue_captured : issue_now)(call);
    if (group.incomplete && (call->status == NCCL_SUCCESS || call->status == NCCL_IN_PROGRESS))
        capture_gap(NULL, "a collective with an unknown communicator, stream or type is not "
                          "followed");
    forget_group();
}

void group_forward(struct hook_call *call)
{
    if (!group.depth) {
        issue(call);
        return;
    }
    int status = private_forward(call, false);
    if (status == NCCL_SUCCESS || status == NCCL_IN_PROGRESS)
        group.accepted = group.members.count;
    group.members.count = group.accepted;
}

HOOK_PROBE(ncclGroupStart)
{
    group.depth += private_forward(call, false) == NCCL_SUCCESS;
}

HOOK_PROBE(ncclGroupEnd)
{
    group.depth -= group.depth > 0;
    group_forward(call);
    if (!group.depth)
        communicators_arrive(call);
}

/* It only estimates how long the group would take. */
HOOK_PROBE(ncclGroupSimulateEnd)
{
    group.depth -= group.depth > 0;
    private_forward(call, false);
    if (!group.depth)
        forget_group();
}

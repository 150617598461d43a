/* NCCL's communicators. */
#pragma once

#include "capture/collectives.h"
#include "hook/hook.h"

struct communicator {
    struct tape_communicator description;
    struct capture_communicator *capture;
    _Atomic uint64_t splits, shrinks;
};

/* Null if its making was not seen. */
struct communicator *communicator_find(const void *handle);
/*
 * After the call that ends a group, or that stood outside one: adds those that this thread asked
 * for in it. Their handles may be set only now.
 */
void communicators_arrive(struct hook_call *call);
/* Waits while a thread of the library works on a call. Gives the status that it came to. */
int communicator_await(struct hook_call *call, void *handle);

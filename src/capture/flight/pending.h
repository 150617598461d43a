/* Operations in flight: from their place on the tape to their result. */
#pragma once

#include "capture/plan/op.h"

#define PENDING_FOREVER UINT64_MAX

/* An empty operation that the caller holds. Null, after stepping aside, when memory runs out. */
struct capture_op *pending_create(struct capture_stream *stream, enum tape_op_type type);
/* For one that will not be issued. */
void pending_discard(struct capture_op *op);
/* Ends its plan and holds its allocations, so that the lock may be let go before it is issued. */
void pending_hold_ranges(struct capture_op *op);
/* Writes it, and reserves its scan. May wait, if too many results are outstanding. */
void pending_issue(struct capture_op *op, bool stored);
/* May wait. */
void pending_queue_scan(struct capture_op *op);
/* The same without the lock, which is the launch path. */
void pending_queue_scan_unlocked(struct capture_op *op);
/* No scan of it will run. */
void pending_cancel(struct capture_op *op, enum tape_op_status status);
/* The caller is done with it. Needs no lock. */
static inline void pending_let_go(struct capture_op *op)
{
    atomic_store_explicit(&op->held, false, memory_order_release);
}

bool pending_has_arrived(const struct capture_op *op);
/* Write the results that have arrived. */
void pending_collect(struct capture_stream *stream);
void pending_collect_all(void);

/* All may wait. False if one operation outlasted `limit` nanoseconds, or the device failed. */
bool pending_wait(struct capture_stream *stream, uint64_t op, uint64_t limit);
bool pending_wait_for_device(struct capture_device *device, uint64_t limit);
/*
 * Streams may share a hardware queue, so the recorder's own can stand behind a kernel that waits
 * for the host. Ask this, with that stream's lock, before queueing what has to be waited for.
 */
bool pending_own_stream_moves(struct capture_device *device);
/* Keeps the host from queueing many whole reads of an arena that a first result would spare. */
void pending_wait_for_lessons(struct capture_stream *stream);
/* For the operations that reach the allocation, and that the stream `after` may overtake. */
bool pending_wait_for_holders(const struct allocation *allocation, struct capture_stream *after,
                              uint64_t limit);

/* For the work of every device. */
bool pending_wait_for_all(uint64_t limit);
/* If no other stream has work in flight, keeps them from issuing any until the device is left. */
bool pending_take_device(struct capture_stream *stream);
void pending_leave_device(void);
void pending_wait_for_turn(const struct capture_stream *stream);

/* No more results will come from the device. `fault` is the runtime's error, if there was one. */
void pending_give_up(struct capture_device *device, const char *fault);
/* A call of the recorder's own failed. Unless the program's fault caused that, it says so. */
void pending_stop_reading(struct capture_device *device, const struct error *cause);

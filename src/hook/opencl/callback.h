/*
 * The program's callbacks. A runtime holds later commands back until a callback returns, and the
 * recorder may wait for those commands inside a call that the callback makes. So a callback that
 * comes on the runtime's thread runs on one of its own, and the runtime waits for it only as long
 * as that is safe.
 */
#pragma once

#include "device/opencl/library.h"
#include "hook/hook.h"

/* hook_forward, for a call in which the runtime may call the program back on the same thread. */
int opencl_forward_with_callbacks(struct hook_call *call);
/* Before the recorder may wait. If this thread runs a callback, the runtime goes on without it. */
void opencl_callback_detach(void);
/* Stands for clSetEventCallback, but with a fence, calls back only once that has passed. */
void opencl_callback_on_event(struct hook_call *call, struct clSetEventCallback_args *args,
                              const struct opencl_library *cl, cl_event fence);

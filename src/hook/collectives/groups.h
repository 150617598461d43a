/* NCCL issues a thread's collectives when its outermost group ends. A lone call is a group too. */
#pragma once

#include "capture/collectives.h"
#include "hook/hook.h"

bool group_is_open(void);
/* Lists one of the collectives that the present call asks for. */
void group_add(struct hook_call *call, void *communicator, void *stream,
               const struct capture_collective *collective);
/* Then makes that call. Outside a group, it records what was listed. */
void group_forward(struct hook_call *call);

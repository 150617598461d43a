#include "hook/hip/context.h"

#include <stdatomic.h>

#include "hook/common/mappings.h"
#include "hook/graph/twin.h"
#include "hook/hip/modules.h"

#define MOST_DEVICES 256

struct hip_state {
    struct hip_runtime runtime;
    bool usable;
    struct error obstacle;
    _Atomic bool complained;
    struct hip_context contexts[MOST_DEVICES];
};

static struct hip_state *state_of(struct hook_call *call)
{
    void *_Atomic *slot = hook_runtime_state(call->runtime);
    void *known = *slot;
    struct hip_state *state = known ? NULL : calloc(1, sizeof *state);
    if (!state)
        return known;
    state->usable = hip_runtime_init(&state->runtime, hook_find, call->runtime, &state->obstacle);
    for (int i = 0; i < MOST_DEVICES; i++)
        state->contexts[i] = (struct hip_context){&state->runtime, i};
    if (atomic_compare_exchange_strong(slot, &known, state))
        return state;
    free(state);
    return known;
}

const struct hip_runtime *hip_runtime_of(struct hook_call *call)
{
    struct hip_state *state = state_of(call);
    return state && state->usable ? &state->runtime : NULL;
}

struct hip_context *hip_context_of(struct hook_call *call, int ordinal)
{
    struct hip_state *state = state_of(call);
    if (state && !state->usable && !atomic_exchange(&state->complained, true))
        capture_gap(NULL, "%s, so its work is not followed", state->obstacle.message);
    if (!state || !state->usable)
        return NULL;
    hip_modules_store_registered();
    if (ordinal == HIP_CURRENT_DEVICE) {
        HIP_VISIT(&state->runtime, HIP_CURRENT_DEVICE);
        if (state->runtime.hipGetDevice(&ordinal) != hipSuccess)
            return NULL;
    }
    return ordinal >= 0 && ordinal < MOST_DEVICES ? &state->contexts[ordinal] : NULL;
}

struct capture_device *hip_context_device(struct hip_context *context)
{
    struct capture_device *known = capture_device_find(context);
    if (known || !context)
        return known;
    struct tape_device description;
    struct hip_device *device =
        hip_device_create(context->runtime, context->ordinal, &description, NULL);
    known = device ? capture_device_add(context, &device->base, &description) : NULL;
    if (known)
        mappings_adopt(context->ordinal, known);
    return known;
}

void hip_contexts_release(struct hook_call *call)
{
    struct hip_state *state = state_of(call);
    for (int i = 0; state && i < MOST_DEVICES; i++)
        capture_device_release(capture_device_find(&state->contexts[i]));
}

HOOK_PROBE(hipDeviceReset)
{
    struct hip_context *context = hip_context_of(call, HIP_CURRENT_DEVICE);
    struct capture_device *device = capture_device_find(context);
    /* chipStar keeps its memory and streams, and gives variables their first values again. */
    if (device && context->runtime->is_chipstar) {
        hip_modules_unload_registered();
    } else if (device) {
        twin_remove_all(device);
        waits_device_finished(device);
        capture_device_release(device);
        hip_streams_remove(context);
        mappings_orphan(context->ordinal);
    }
    hook_forward(call);
}

HOOK_PROBE(hipGetLastError)
{
    hook_answer(call, hip_program_error(hook_forward(call)));
}
HOOK_SAME_PROBE(hipPeekAtLastError, hipGetLastError);
HOOK_SAME_PROBE(hipExtGetLastError, hipGetLastError);

HOOK_ON_FAILURE(hip)
{
    hip_note_program_failure(call->status);
    hip_modules_store_registered();
    /* A launch that is merely too large fails with this code too. */
    bool failed_later = call->status == hipErrorLaunchFailure && strstr(call->name, "Synchronize");
    struct hip_context *context = hip_is_fault(call->status) || failed_later
                                      ? hip_context_of(call, HIP_CURRENT_DEVICE)
                                      : NULL;
    if (context)
        capture_device_fault(capture_device_find(context),
                             context->runtime->hipGetErrorName(call->status));
}

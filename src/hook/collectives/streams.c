#include "hook/collectives/streams.h"

#include "hook/binding.h"
#include "hook/cuda/streams.h"
#include "hook/hip/context.h"

/* The look-up takes in the libraries that this one needs. */
static enum hook_api api_under(struct hook_runtime *library)
{
    static enum hook_api apis[] = {HOOK_CUDA, HOOK_HIP};
    void *_Atomic *state = hook_runtime_state(library);
    if (!*state)
        *state = &apis[hook_find(library, "hipStreamCreate") != NULL];
    return *(const enum hook_api *)*state;
}

struct collective_target collective_target_of(const struct hook_call *call, void *stream)
{
    enum hook_api api = api_under(call->runtime);
    struct hook_call beneath = {.runtime = runtime_latest(api), .name = call->name};
    if (!beneath.runtime)
        return (struct collective_target){0};
    if (api == HOOK_HIP) {
        struct hip_target target = hip_target_of(&beneath, stream);
        return (struct collective_target){target.stream, target.captured};
    }
    struct cuda_target target = cuda_target_of(&beneath, stream);
    return (struct collective_target){target.stream ? target.stream->capture : NULL,
                                      target.context && !target.stream};
}

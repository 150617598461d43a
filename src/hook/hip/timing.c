#include "hook/hip/timing.h"

#define ROCM_5_6 50600000

static bool find_on_device(uint64_t address, struct tape_allocation *allocation)
{
    return capture_find_memory(address, allocation) && allocation->kind != TAPE_MEMORY_PINNED &&
           allocation->kind != TAPE_MEMORY_MANAGED;
}

/* ROCm still waits for a set that does not begin where its allocation does. */
static bool stays_on_device(const struct capture_work *work)
{
    struct tape_allocation to, from;
    if (work->type == TAPE_OP_SET)
        return find_on_device(work->set.to.address, &to) && to.address == work->set.to.address;
    return find_on_device(work->copy.to.address, &to) &&
           find_on_device(work->copy.from.address, &from) && to.device == from.device;
}

static bool waits(const struct hip_runtime *runtime, enum hip_timing timing,
                  const struct capture_work *work)
{
    if (timing == HIP_QUEUED || timing == HIP_WAITS)
        return timing == HIP_WAITS;
    if (runtime->is_chipstar || (timing == HIP_WAITS_OFF_DEVICE && !stays_on_device(work)))
        return true;
    if (runtime->has_rocm6_layouts)
        return false;
    HIP_VISIT(runtime, HIP_CURRENT_DEVICE);
    return hip_runtime_version(runtime) < ROCM_5_6;
}

/* ROCm finishes a copy to pageable memory before it returns, and reads pinned memory only later. */
void hip_time_transfer(const struct hip_runtime *runtime, enum hip_timing timing,
                       struct capture_work *work)
{
    struct tape_allocation from;
    work->blocking = waits(runtime, timing, work);
    if (work->blocking || work->type != TAPE_OP_COPY ||
        !capture_find_memory(work->copy.from.address, &from))
        return;
    if (capture_find_memory(work->copy.to.address, NULL))
        work->reads_host_later = from.kind == TAPE_MEMORY_PINNED;
    else
        work->blocking = !runtime->is_chipstar && work->copy.extent.width;
}

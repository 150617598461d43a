#include "device/hip/sketch.h"

#include <stdio.h>

#include "device/hip/compile.h"
#include "device/hip/device.h"
#include "device/sketcher.h"

static uint32_t threads_of(const struct hip_device *device)
{
    return device->scan_threads > 1 ? SKETCH_LANES : 1;
}

bool hip_sketch_prepare(struct device *base, struct error *error)
{
    HIP_ENTER(base);
    char threads[32];
    snprintf(threads, sizeof threads, "-DSCAN_THREADS=%u", threads_of(device));
    return hip_compile_cached(runtime, device->architecture, sketch_address_source, threads,
                              &device->sketch_code, error) &&
           HIP_CALL(runtime, error, hipModuleLoadData, &device->sketch_module,
                    device->sketch_code.data) &&
           HIP_CALL(runtime, error, hipModuleGetFunction, &device->sketch_entry,
                    device->sketch_module, SKETCH_ENTRY_NAME);
}

/* It runs alone where a scan does; see mirrored_ranges. */
bool hip_sketch_enqueue(struct device *base, void *queue, const struct device_sketch *job,
                        struct error *error)
{
    HIP_ENTER(base);
    struct sketch_batch batch;
    uint32_t blocks = sketch_pack(&batch, job);
    void *arguments[] = {&batch};
    return (!device->mirrored_ranges || HIP_CALL(runtime, error, hipDeviceSynchronize)) &&
           HIP_CALL(runtime, error, hipModuleLaunchKernel, device->sketch_entry, blocks, 1, 1,
                    threads_of(device), 1, 1, 0, queue, arguments, NULL);
}

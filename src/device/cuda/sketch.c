#include "device/cuda/sketch.h"

#include "device/cuda/device.h"
#include "device/sketcher.h"

bool cuda_sketch_prepare(struct device *base, struct error *error)
{
    CUDA_ENTER(base);
    void *module = NULL;
    int blocks;
    if (!cuda_load_own(device, sketch_ptx, &module, error) ||
        !CUDA_TRY(driver, error, cuModuleGetFunction, &device->sketch_entry, module,
                  SKETCH_ENTRY_NAME))
        return false;
    /* Drivers from before cuFuncLoad load a function when asked for its occupancy. */
    driver->cuFuncLoad(device->sketch_entry);
    driver->cuOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, device->sketch_entry, SKETCH_LANES,
                                                        0);
    return true;
}

bool cuda_sketch_enqueue(struct device *base, void *queue, const struct device_sketch *job,
                         struct error *error)
{
    const struct cuda_device *device = (struct cuda_device *)base;
    struct sketch_batch batch;
    uint32_t blocks = sketch_pack(&batch, job);
    return cuda_launch_own(
        device, queue,
        (struct cuda_own_launch){device->sketch_entry, blocks, SKETCH_LANES, .parameter = &batch},
        error);
}

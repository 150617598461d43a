/* The device interface over HIP. A queue is a hipStream_t. */
#pragma once

#include "base/array.h"
#include "base/buffer.h"
#include "device/hip/runtime.h"
#include "device/reservation.h"
#include "device/scan_launch.h"

struct hip_loaded;

struct hip_device {
    struct device base;
    struct hip_runtime runtime;
    int ordinal;
    char name[256], architecture[256];

    uint32_t scan_threads;
    struct buffer scan_code, sketch_code; /* chipStar goes on reading them */
    hipModule_t scan_module, sketch_module;
    hipFunction_t scan_entries[SCAN_ENTRIES], sketch_entry;
    /*
     * chipStar copies registered host memory to the device and back around every kernel, ours too.
     * While there is any, a scan runs alone, so that those copies undo no one's writes.
     */
    _Atomic int mirrored_ranges;

    /* What a replay has made. */
    ARRAY(struct hip_loaded *) loaded;
    struct reservations reservations;
};

extern const struct device_api hip_device_api;
extern const struct device_image_api hip_image_api;

/* The description's strings belong to the device. */
struct hip_device *hip_device_create(const struct hip_runtime *runtime, int ordinal,
                                     struct tape_device *description, struct error *error);

/* Declares `device` and `runtime` from an interface call's first parameter, and visits them. */
#define HIP_ENTER(base)                                                                            \
    struct hip_device *device = (struct hip_device *)(base);                                       \
    const struct hip_runtime *runtime = &device->runtime;                                          \
    HIP_VISIT(runtime, device->ordinal)

static inline void *hip_pointer(struct device_memory memory)
{
    return (void *)(uintptr_t)memory.address;
}

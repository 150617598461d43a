/* The device interface over one context of the CUDA driver. */
#pragma once

#include "base/array.h"
#include "device/cuda/driver.h"
#include "device/scan_launch.h"

#define CUDA_MOST_GREEN_CONTEXTS 256

struct cuda_device {
    struct device base;
    const struct cuda_driver *driver;
    CUcontext context;
    CUdevice ordinal;
    char name[256], architecture[32];
    /* These share the context's memory and modules. A free entry is null. */
    _Atomic CUcontext green_contexts[CUDA_MOST_GREEN_CONTEXTS];
    CUfunction scan_entries[SCAN_ENTRIES], sketch_entry;

    /* What a replay has made. */
    bool owns_context;
    ARRAY(struct span) reserved, mapped;
};

extern const struct device_api cuda_device_api;
extern const struct device_image_api cuda_image_api;

/* The driver must outlive the device. The description's strings belong to the device. */
struct cuda_device *cuda_device_create(const struct cuda_driver *driver, CUcontext context,
                                       struct tape_device *description, struct error *error);
void cuda_device_describe(struct cuda_device *device, struct tape_device *description);

/* Makes the context current, and lets this thread's calls leave others' captures whole. */
struct cuda_visit {
    const struct cuda_driver *driver;
    CUstreamCaptureMode mode;
    bool pushed;
};

struct cuda_visit cuda_visit_begin(const struct cuda_device *device);
void cuda_visit_end(struct cuda_visit *visit);

/* Visits the device to the end of the block. */
#define CUDA_VISIT(device)                                                                         \
    struct cuda_visit visit __attribute__((cleanup(cuda_visit_end), unused)) =                     \
        cuda_visit_begin(device)

/* Declares `device` and `driver` from an interface call's first parameter, and visits them. */
#define CUDA_ENTER(base)                                                                           \
    struct cuda_device *device = (struct cuda_device *)(base);                                     \
    const struct cuda_driver *driver = device->driver;                                             \
    CUDA_VISIT(device)

/* Loads the scan or the sketch, with the instructions for an early start if the device has them. */
bool cuda_load_own(struct cuda_device *device, const char *ptx, void **module, struct error *error);

struct cuda_own_launch {
    CUfunction entry;
    uint32_t blocks, threads;
    void *parameter;
    bool starts_early; /* as soon as the kernel before it allows */
};

/* It makes no visit: a launch disturbs no capture, and this follows each of the program's. */
bool cuda_launch_own(const struct cuda_device *device, void *queue, struct cuda_own_launch launch,
                     struct error *error);

/* The sketch kernel on HIP. */
#pragma once

#include "device/device.h"

bool hip_sketch_prepare(struct device *, struct error *);
bool hip_sketch_enqueue(struct device *, void *queue, const struct device_sketch *, struct error *);

/* The sketch kernel on the CUDA driver. */
#pragma once

#include "device/device.h"

bool cuda_sketch_prepare(struct device *, struct error *);
bool cuda_sketch_enqueue(struct device *, void *queue, const struct device_sketch *,
                         struct error *);

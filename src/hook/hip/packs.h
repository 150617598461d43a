/* The code behind a registered wrapper, which may lie in a kernel pack. */
#pragma once

#include "code/image.h"
#include "hook/hip/context.h"

/* Only a pack needs the device. After a failure the image is empty. */
bool hip_registered_image(const void *wrapper, struct capture_device *device,
                          struct code_image *image, struct error *error);

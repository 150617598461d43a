/* A few steps on the CUDA double, with the kernels of tests/cuda, for programs that have no GPU. */
#pragma once

#include <stddef.h>

#define EXPORTED __attribute__((visibility("default")))

EXPORTED void *device_allocate(size_t size);
/* Lets kernels reach the program's own memory, and ends that. */
EXPORTED void device_share(void *address, size_t size);
EXPORTED void device_unshare(void *address);
/* Runs one block of the kernel and waits. `arguments` is as cuLaunchKernel takes it. */
EXPORTED void device_launch(const char *symbol, unsigned threads, void **arguments);
EXPORTED void device_copy(void *to, const void *from, size_t size);

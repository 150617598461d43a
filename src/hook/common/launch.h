/* The parts of a launch that CUDA and HIP spell alike. */
#pragma once

#include "capture/capture.h"
#include "hook/hook.h"

#define LAUNCH_KERNEL_ATTRIBUTES 16
#define LAUNCH_MOST_ATTRIBUTES 32

/* The attributes that the program has set on a kernel. Zero is none. Safe from any thread. */
struct kernel_attributes {
    _Atomic uint32_t given;
    _Atomic int values[LAUNCH_KERNEL_ATTRIBUTES];
};

void kernel_attributes_set(struct kernel_attributes *attributes, unsigned id, int value);
/* Gives their count. */
uint32_t kernel_attributes_list(const struct kernel_attributes *attributes,
                                struct tape_attribute list[LAUNCH_KERNEL_ATTRIBUTES]);

/* Makes the call once more. */
struct capture_rerun launch_rerun(struct hook_call *call);

/* The block in an `extra` list, which ends at any key but those of the pointer and the size. */
struct bytes launch_unpack_extra(void *const *extra);

/* An `extra` list for a block. It points into itself, so it must stay where it is. */
struct launch_extra {
    size_t size;
    void *list[5];
};

void **launch_pack_extra(struct launch_extra *extra, struct bytes block, void *end_key);

static inline struct tape_shape launch_shape(uint32_t grid_x, uint32_t grid_y, uint32_t grid_z,
                                             uint32_t block_x, uint32_t block_y, uint32_t block_z,
                                             uint64_t shared_bytes)
{
    return (struct tape_shape){.grid = {grid_x, grid_y, grid_z},
                               .block = {block_x, block_y, block_z},
                               .dimensions = 3,
                               .shared_bytes = shared_bytes};
}

/* The shape in any struct whose members have the driver API's names. */
#define LAUNCH_SHAPE_OF(fields)                                                                    \
    launch_shape((fields)->gridDimX, (fields)->gridDimY, (fields)->gridDimZ, (fields)->blockDimX,  \
                 (fields)->blockDimY, (fields)->blockDimZ, (fields)->sharedMemBytes)

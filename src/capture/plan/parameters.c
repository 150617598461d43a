#include "capture/plan/parameters.h"

struct bytes parameters_value(const struct capture_launch *launch, uint32_t index)
{
    const struct tape_parameter *parameter = &launch->kernel->layout.parameters[index];
    if (launch->arguments && launch->arguments[index])
        return bytes_of(launch->arguments[index], parameter->size);
    if (!launch->arguments && parameter->offset < launch->packed.size)
        return bytes_of(launch->packed.data + parameter->offset,
                        MIN(parameter->size, launch->packed.size - parameter->offset));
    return (struct bytes){0};
}

void parameters_pack(struct buffer *block, const struct capture_launch *launch)
{
    const struct tape_kernel *layout = &launch->kernel->layout;
    buffer_clear(block);
    if (!layout->layout_known) {
        buffer_append(block, launch->packed.data, launch->arguments ? 0 : launch->packed.size);
        return;
    }
    if (!buffer_reserve(block, launch->kernel->block_size))
        return;
    block->size = launch->kernel->block_size;
    memset(block->data, 0, block->size);
    for (uint32_t i = 0; i < layout->parameter_count; i++) {
        struct bytes value = parameters_value(launch, i);
        if (value.data)
            memcpy(block->data + layout->parameters[i].offset, value.data, value.size);
    }
    tensor_lists_clear_unused(&launch->kernel->tensor_lists, launch->shape.grid[0], block->data);
}
